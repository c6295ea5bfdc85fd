use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::Path;
use axum::http::request::Parts;
use axum::http::{Request, StatusCode};
use axum::response::Response;
use axum::routing::post;
use dataflow_io::tower::{Admission, Cause, Rejection, TowerExt};
use dataflow_ops::overload::Priority::{Critical, Low, Normal};
use dataflow_ops::overload::{KeyedBuckets, RateLimiter, Refusal, Shortfall};
use dataflow_ops::prelude::*;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all, lazy};
use prometheus_client::registry::Registry;
use serde_json::json;
use tokio::time::{advance, sleep, timeout};
use tower::ServiceExt;

const SECOND: Duration = Duration::from_secs(1);

/// `/STATUS/MILLISECONDS` reads its body, and answers so after that long.
fn app() -> Router {
    let answer = async |Path((status, ms)): Path<(u16, u64)>, _: Bytes| {
        if ms > 0 {
            sleep(Duration::from_millis(ms)).await;
        }
        StatusCode::from_u16(status).unwrap()
    };
    Router::new().route("/{status}/{ms}", post(answer))
}

async fn call(app: &Router, path: &str, priority: Priority) -> Response {
    let request = Request::post(path).extension(priority).body(Body::empty());
    app.clone().oneshot(request.unwrap()).await.unwrap()
}

async fn status(app: &Router, priority: Priority) -> u16 {
    call(app, "/202/0", priority).await.status().as_u16()
}

fn header(response: &Response, name: &str) -> Option<u64> {
    let value = response.headers().get(name)?;
    Some(value.to_str().unwrap().parse().unwrap())
}

fn bucket(per_second: usize, burst: usize) -> TokenBucket {
    let (tokens, burst) = (per_second.try_into().unwrap(), burst.try_into().unwrap());
    TokenBucket::new(Rate::per_second(tokens, burst))
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_never_early_and_late_by_less_than_its_unit() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let period = Duration::from_micros(rng.u64(2_000..5_000_000));
        let bucket = TokenBucket::new(Rate::new(Capacity::ONE, period, Capacity::ONE));
        let app = app().layer(Admission::new().rate_limit(bucket));
        assert_eq!(status(&app, Normal).await, 202);

        let refused = call(&app, "/202/0", Normal).await;
        assert_eq!(refused.status(), 429);
        let ms = header(&refused, "retry-after-ms").unwrap();
        assert_eq!(header(&refused, "retry-after"), Some(ms.div_ceil(1000)));
        advance(Duration::from_millis(ms - 1)).await;
        assert_eq!(status(&app, Normal).await, 429);
        advance(Duration::from_millis(1)).await;
        assert_eq!(status(&app, Normal).await, 202);
    }
}

#[tokio::test(start_paused = true)]
async fn at_ten_times_the_rate_it_admits_the_rate_and_the_burst_and_counts_the_rest() {
    let admission = Admission::new();
    let app = app().layer(admission.rate_limit(bucket(100, 20)));
    let mut admitted = 0;
    for _ in 0..3000 {
        advance(Duration::from_millis(1)).await;
        admitted += u64::from(status(&app, Normal).await == 202);
    }
    assert_eq!(admitted, 319);
    let rejections = admission.rejections();
    assert_eq!(rejections.count(Cause::RateLimit, Normal), 3000 - admitted);
    assert_eq!(rejections.total(), 3000 - admitted);
}

#[tokio::test(start_paused = true)]
async fn each_key_has_a_bucket_and_each_refusal_a_cause() {
    let charge = |head: &Parts| {
        let (key, cost) = head.uri.query().unwrap().split_once('=').unwrap();
        (key.to_owned(), cost.parse().unwrap())
    };
    let buckets = KeyedBuckets::new(capacity!(2), Rate::per_second(capacity!(1), capacity!(3)));
    let app = app().layer(Admission::new().rate_limit_by(buckets, charge));
    for (query, cause, retry_after) in [
        ("a=3", None, None),
        ("a=2", Some(Cause::RateLimit), Some(2)),
        ("b=1", None, None),
        ("b=4", Some(Cause::AboveBurst), None),
        ("c=1", Some(Cause::TooManyKeys), Some(1)),
    ] {
        let response = call(&app, &format!("/202/0?{query}"), Normal).await;
        let rejection = response.extensions().get::<Rejection>();
        assert_eq!(rejection.map(|it| it.cause), cause, "{query}");
        assert_eq!(response.status(), cause.map_or(202, |_| 429), "{query}");
        assert_eq!(header(&response, "retry-after"), retry_after, "{query}");
    }
}

/// A bucket in another process.
struct Distant(TokenBucket);

impl RateLimiter for Distant {
    type Answer = BoxFuture<'static, Result<Duration, Refusal>>;

    fn take(&self, (): (), cost: u32, shortfall: Shortfall) -> Self::Answer {
        let answer = self.0.take((), cost, shortfall);
        sleep(SECOND).then(|()| answer).boxed()
    }
}

#[tokio::test(start_paused = true)]
async fn a_limiter_may_answer_later() {
    let app = app().layer(Admission::new().rate_limit(Distant(bucket(1, 2))));
    let statuses = join_all([Normal; 3].map(|priority| status(&app, priority))).await;
    assert_eq!(statuses, [202, 202, 429]);
}

#[tokio::test(start_paused = true)]
async fn a_filling_edge_sheds_low_then_normal_and_never_critical() {
    // By items, and then by bytes.
    for (items, bytes) in [(capacity!(10), 1000), (capacity!(1000), 10)] {
        let (admission, depth) = (Admission::new(), Depth::new());
        let edge = hot("work").report_depth(&depth).weighed(bytes, |()| 1);
        let (work, _stalled) = edge.bounded(items, Reject);
        let app = app().layer(admission.shed(depth, Shedding::new(0.5, 0.8)));
        for queued in 0..=10 {
            let statuses = join_all(Priority::ALL.map(|priority| status(&app, priority))).await;
            let expected = [5, 8, 11].map(|from| if queued < from { 202 } else { 503 });
            assert_eq!(statuses, expected, "at {queued}");
            work.offer(());
        }
        let shed = call(&app, "/202/0", Low).await;
        assert_eq!(header(&shed, "retry-after"), Some(1));
        let counts = json!({"shed": {"low": 7, "normal": 3}});
        assert_eq!(json!(admission.rejections()), counts);
    }
}

#[tokio::test(start_paused = true)]
async fn shedding_on_the_bucket_keeps_a_flood_of_low_requests_from_starving_the_rest() {
    let (admission, bucket) = (Admission::new(), Arc::new(bucket(100, 20)));
    let app = app().layer(admission.rate_limit(bucket.clone()));
    let app = app.layer(admission.shed(bucket, Shedding::new(0.5, 1.0)));
    let mut low = 0;
    for ms in 0..3000 {
        advance(Duration::from_millis(1)).await;
        low += u64::from(status(&app, Low).await == 202);
        if ms % 25 == 0 {
            assert_eq!(status(&app, Normal).await, 202);
        }
    }
    assert_eq!(low + 120, 310);
}

#[tokio::test(start_paused = true)]
async fn the_concurrency_limit_refuses_at_once_and_a_dropped_request_frees_its_place() {
    let (admission, limiter) = (Admission::new(), Limiter::bulkhead(capacity!(2)));
    let app = app().layer(admission.concurrency_limit(limiter.clone()));
    let responses = join_all([Critical; 3].map(|it| call(&app, "/202/50", it))).await;
    let statuses: Vec<_> = responses.iter().map(Response::status).collect();
    assert_eq!(statuses, [202, 202, 503]);
    assert_eq!(header(&responses[2], "retry-after"), Some(1));
    let counts = json!({"concurrency_limit": {"critical": 1}});
    assert_eq!(json!(admission.rejections()), counts);

    let abandoned = timeout(SECOND, call(&app, "/202/5000", Normal)).await;
    assert!(abandoned.is_err());
    assert_eq!(limiter.in_flight(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_adaptive_limit_hears_how_requests_went() {
    for (path, limit) in [
        ("/200/0", 3),
        ("/200/2000", 1),
        ("/503/0", 1),
        ("/504/0", 1),
        ("/500/0", 2),
        ("/408/2000", 2),
    ] {
        let limiter = Limiter::aimd(Aimd::new(capacity!(9), SECOND).with_initial(capacity!(2)));
        let app = app().layer(Admission::new().concurrency_limit(limiter.clone()));
        call(&app, path, Normal).await;
        call(&app, path, Normal).await;
        assert_eq!(limiter.limit(), limit, "{path}");
    }
}

#[tokio::test(start_paused = true)]
async fn every_layer_rejects_without_reading_the_body_and_says_why() {
    let (admission, empty) = (Admission::by_priority(|_| Low), bucket(1, 1));
    empty.try_take(1).unwrap();
    let busy = Limiter::bulkhead(Capacity::ONE);
    let _taken = busy.try_acquire();
    let always = Shedding::new(0.0, 0.0);
    for (app, words) in [
        (app().layer(admission.rate_limit(empty)), "rate limit"),
        (app().layer(admission.shed(Depth::new(), always)), "shed"),
        (app().layer(admission.concurrency_limit(busy)), "under way"),
    ] {
        let read = lazy(|_| -> Result<Bytes, Infallible> { panic!("the body was read") });
        let request = Request::post("/202/0").body(Body::from_stream(read.into_stream()));
        let response = app.oneshot(request.unwrap()).await.unwrap();
        let text = to_bytes(response.into_body(), 1000).await.unwrap();
        assert!(str::from_utf8(&text).unwrap().contains(words));
    }

    let mut registry = Registry::default();
    registry.register_collector(Box::new(admission));
    let mut metrics = String::new();
    prometheus_client::encoding::text::encode(&mut metrics, &registry).unwrap();
    for (reason, class, count) in [
        ("rate_limit", "low", 1),
        ("shed", "low", 1),
        ("concurrency_limit", "low", 1),
        ("shed", "critical", 0),
    ] {
        let labels = format!(r#"reason="{reason}",class="{class}""#);
        let line = format!("dataflow_http_rejected_total{{{labels}}} {count}\n");
        assert!(metrics.contains(&line), "{metrics}");
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_shed_shows_in_the_graphs_ledger_and_what_is_over_the_rate_does_not() {
    let (admission, mut graph) = (Admission::new(), Graph::new());
    graph.sink("work", once(()).admitted_by(&admission).count().lossless());
    let running = graph.run().unwrap();
    let app = app().layer(admission.rate_limit(bucket(1, 1)));
    let app = app.layer(admission.shed(Depth::new(), Shedding::new(0.0, 1.0)));
    let statuses = join_all([Low, Low, Normal, Normal].map(|it| status(&app, it))).await;
    assert_eq!(statuses, [503, 503, 202, 429]);

    let ledger = running.snapshot();
    let discarded = |line| ledger.stage(line).unwrap().discarded;
    assert_eq!(discarded("admission/low")[Reason::Shed], 2);
    assert_eq!(discarded("admission/normal").total(), 0);
}
