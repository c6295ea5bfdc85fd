//! Everything that the page needs has the page's own path, and differs only in its query. That is
//! what lets it be mounted anywhere, with or without a slash at the end.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderName, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use dataflow_ops::Monitor;
use serde::Deserialize;

use super::hosts::Hosts;
use super::picture::Picture;
use super::recorder::{Recording, json_line};
use crate::prometheus::{self, Registry};

const PAGE: &str = include_str!("page/index.html");
const STYLE: &str = concat!(
    include_str!("vendor/uPlot.min.css"),
    include_str!("page/style.css")
);
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("page/text.js"),
    include_str!("page/verdict.js"),
    include_str!("page/graph.js"),
    include_str!("page/charts.js"),
    include_str!("page/table.js"),
    include_str!("page/main.js"),
);

/// With trusted types required and none allowed, no script can turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(HeaderName, &str); 3] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

struct Site {
    picture: Bytes,
    recording: Arc<Recording>,
    registry: Registry,
    hosts: Hosts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    part: Part,
    /// The time of the last frame that the page has.
    since: u64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    #[default]
    Page,
    Style,
    Script,
    Dagre,
    Uplot,
    Picture,
    News,
}

pub(super) fn router<S: Clone + Send + Sync + 'static>(
    graph: &Monitor,
    registry: Registry,
    hosts: Hosts,
) -> Router<S> {
    let site = Arc::new(Site {
        picture: json_line(&Picture::of(graph.plan())),
        recording: Recording::start(graph.observe()),
        registry,
        hosts,
    });
    Router::new()
        .route("/", get(part))
        .route("/metrics", get(metrics))
        .route_layer(from_fn_with_state(site.clone(), guard))
        .with_state(site)
}

async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    if !site.hosts.allow(&request) {
        let refusal = "this dashboard listens on loopback, and answers only to localhost: \
                       name another host with `Dashboard::with_host`\n";
        return (StatusCode::FORBIDDEN, refusal).into_response();
    }
    (HEADERS, next.run(request).await).into_response()
}

async fn part(State(site): State<Arc<Site>>, Query(wanted): Query<Wanted>) -> impl IntoResponse {
    const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
    let (kind, body): (_, Body) = match wanted.part {
        Part::Page => ("text/html; charset=utf-8", PAGE.into()),
        Part::Style => ("text/css; charset=utf-8", STYLE.into()),
        Part::Script => (JAVASCRIPT, SCRIPT.into()),
        Part::Dagre => (JAVASCRIPT, include_str!("vendor/dagre.min.js").into()),
        Part::Uplot => (JAVASCRIPT, include_str!("vendor/uPlot.iife.min.js").into()),
        Part::Picture => ("application/json", site.picture.clone().into()),
        Part::News => {
            let lines = site.recording.since(wanted.since).into_iter();
            let lines = futures::stream::iter(lines.map(Ok::<_, Infallible>));
            ("application/x-ndjson", Body::from_stream(lines))
        }
    };
    ([(header::CONTENT_TYPE, kind)], body)
}

async fn metrics(State(site): State<Arc<Site>>) -> impl IntoResponse {
    match prometheus::encode(&site.registry) {
        Ok(body) => Ok(([(header::CONTENT_TYPE, prometheus::CONTENT_TYPE)], body)),
        Err(_) => Err((StatusCode::INTERNAL_SERVER_ERROR, "a collector failed\n")),
    }
}
