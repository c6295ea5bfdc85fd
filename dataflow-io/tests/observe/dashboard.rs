use std::net::{Ipv4Addr, SocketAddr};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, Response, StatusCode};
use dataflow_io::dashboard::{self, Dashboard};
use dataflow_ops::prelude::*;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

use crate::{millis, overloaded};

const LOOPBACK: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 80);

async fn request(router: &Router, host: &str, uri: &str) -> Response<Body> {
    let request = Request::get(uri).header("host", host).body(Body::empty());
    router.clone().oneshot(request.unwrap()).await.unwrap()
}

async fn text(router: &Router, uri: &str) -> String {
    let response = request(router, "localhost", uri).await;
    assert_eq!(response.status(), StatusCode::OK, "{uri}");
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    String::from_utf8(body.into()).unwrap()
}

async fn lines(router: &Router, uri: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    text(router, uri).await.lines().map(parse).collect()
}

#[tokio::test(start_paused = true)]
async fn a_page_opened_late_gets_the_last_five_minutes() {
    let running = overloaded("ticks");
    let router = Dashboard::new(&running).router(LOOPBACK);
    sleep(millis(320_500)).await;

    let news = lines(&router, "/?part=news").await;
    let (verdict, frames) = news.split_first().unwrap();
    assert_eq!(verdict["headline"], "Falling behind");
    assert_eq!(
        verdict["findings"][0]["bottleneck"]["stages"],
        json!(["check", "save"])
    );
    assert_eq!(verdict["losses"][0]["at"], "ticks");
    assert_eq!(frames.len(), 300);
    let ticks = &frames[299]["queues"][1];
    assert_eq!(ticks["name"], "ticks");
    for (rate, expected) in [("offered", 100.0), ("delivered", 40.0), ("lost", 60.0)] {
        assert!(
            (ticks[rate].as_f64().unwrap() - expected).abs() < 2.0,
            "{ticks}"
        );
    }

    let newer = lines(
        &router,
        &format!("/?part=news&since={}", frames[297]["time"]),
    )
    .await;
    assert_eq!(newer[1..], frames[298..]);
}

#[tokio::test(start_paused = true)]
async fn it_works_at_any_path() {
    let running = overloaded("ticks");
    let dashboard = Dashboard::new(&running).router(LOOPBACK);
    let app = Router::new().nest("/ops/flow", dashboard);

    let page = text(&app, "/ops/flow").await;
    let parts: Vec<_> = page.split('"').filter(|url| url.starts_with('?')).collect();
    assert_eq!(parts.len(), 4);
    for part in parts {
        assert!(text(&app, &format!("/ops/flow{part}")).await.len() > 1000);
    }
    assert!(
        text(&app, "/ops/flow/metrics")
            .await
            .contains("dataflow_graph_up 1")
    );
    let response = request(&app, "localhost", "/ops/flow").await;
    let policy = response.headers()["content-security-policy"]
        .to_str()
        .unwrap();
    assert!(policy.starts_with("default-src 'none'; script-src 'self';"));
    let unknown = request(&app, "localhost", "/ops/flow?part=other").await;
    assert_eq!(unknown.status(), StatusCode::BAD_REQUEST);
}

#[tokio::test(start_paused = true)]
async fn on_loopback_it_answers_only_to_its_own_names() {
    let running = overloaded("ticks");
    let local = Dashboard::new(&running)
        .with_host("ops.example")
        .router(LOOPBACK);
    let public = Dashboard::new(&running).router((Ipv4Addr::UNSPECIFIED, 80).into());
    for path in ["/", "/?part=news", "/metrics"] {
        for host in [
            "localhost",
            "LOCALHOST:9000",
            "127.0.0.1:80",
            "[::1]:80",
            "ops.example:443",
        ] {
            assert_eq!(request(&local, host, path).await.status(), 200, "{host}");
        }
        for host in [
            "other.example",
            "localhost.other.example",
            "127.0.0.1.other.example",
            "",
        ] {
            assert_eq!(request(&local, host, path).await.status(), 403, "{host}");
            assert_eq!(request(&public, host, path).await.status(), 200, "{host}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn forty_like_feeds_are_drawn_as_one() {
    let feed = |number| {
        let socket = interval(format!("socket-{number}"), millis(100));
        let frames = socket.bounded(capacity!(8), DropOldest);
        frames.map(drop).named(format!("decode-{number}"))
    };
    let cards_of = async |feeds: usize| {
        let merged = fan_in((0..feeds).map(feed)).edge("merged");
        let mut graph = Graph::new();
        graph.sink("book", merged.bounded(capacity!(8), Wait).map(drop).count());
        let router = Dashboard::new(&graph.run().unwrap()).router(LOOPBACK);
        let picture = lines(&router, "/?part=picture").await.remove(0);
        let size = |row: &Value| row["names"].as_array().unwrap().len();
        let rows = |card: &Value| card["rows"].as_array().unwrap().iter().map(size).collect();
        let cards = picture["cards"].as_array().unwrap().iter();
        cards.map(rows).collect::<Vec<Vec<_>>>()
    };
    assert_eq!(cards_of(40).await, [&[40][..], &[40], &[40], &[1], &[1, 1]]);
    assert_eq!(cards_of(2).await.len(), 8);
}

#[tokio::test(start_paused = true)]
async fn it_tells_how_the_graph_ended_and_leaves_no_task() {
    let mut graph = Graph::new();
    let ticks = interval("ticks", millis(1000)).on_backpressure_latest();
    graph.sink("few", ticks.collect(capacity!(3)));
    let mut running = graph.run().unwrap();
    let router = Dashboard::new(&running).router(LOOPBACK);
    let error = running.wait().await.unwrap_err();
    sleep(millis(2000)).await;

    let verdict = lines(&router, "/?part=news").await.remove(0);
    assert_eq!(verdict["headline"], "Failed");
    assert_eq!(verdict["error"], error.to_string());
    assert_eq!(
        tokio::runtime::Handle::current()
            .metrics()
            .num_alive_tasks(),
        0
    );
}

/// On one thread, where a server that blocked would stop the pipeline too.
#[tokio::test]
async fn a_stalled_client_holds_up_neither_the_pipeline_nor_other_pages() {
    let running = overloaded("ticks");
    let serving = dashboard::serve(&running, 0).await.unwrap();
    let address = serving.address();
    assert!(address.ip().is_loopback());

    // It asks for 50 MB, which no socket buffers, and reads none of it.
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let mut stalled = socket.connect(address).await.unwrap();
    let ask = "GET /?part=dagre HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(1000);
    stalled.write_all(ask.as_bytes()).await.unwrap();

    let frames = async || {
        let mut page = TcpStream::connect(address).await.unwrap();
        let ask = b"GET /?part=news HTTP/1.0\r\nhost: localhost\r\n\r\n";
        page.write_all(ask).await.unwrap();
        let mut answer = String::new();
        page.read_to_string(&mut answer).await.unwrap();
        answer.matches("{\"time\":").count()
    };
    let delivered = || running.snapshot().edge("ticks").unwrap().delivered;
    let goes_on = async {
        while frames().await < 1 {
            sleep(millis(50)).await;
        }
        let before = delivered();
        while frames().await < 2 || delivered() < before + 10 {
            sleep(millis(50)).await;
        }
        drop(serving);
        while TcpStream::connect(address).await.is_ok() {
            sleep(millis(50)).await;
        }
    };
    timeout(millis(120_000), goes_on).await.unwrap();
}

#[tokio::test]
async fn a_port_that_is_taken_is_named() {
    let running = overloaded("ticks");
    let first = dashboard::serve(&running, 0).await.unwrap();
    let second = dashboard::serve(&running, first.address().port()).await;
    let expected = format!("the dashboard cannot listen on {}", first.address());
    assert!(second.unwrap_err().to_string().starts_with(&expected));
}
