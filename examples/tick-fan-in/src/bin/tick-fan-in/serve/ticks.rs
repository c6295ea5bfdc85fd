//! `POST /ticks/FORMAT`: what is checked, in what order, and what the client is told.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Json, Router};
use dataflow_io::tower::{Admission, Cause, Rejection};
use dataflow_ops::prelude::*;
use futures::StreamExt;
use humantime::format_duration;
use tick_fan_in::feed::Format;
use tokio::time::timeout;

use super::Options;
use super::answers::Answers;
use super::intake::{Fate, Intake, formats};
use super::rate::Bucket;
use crate::http::{refuse, unavailable};

const PRIORITY: &str = "x-priority";
const WHEN_FILLING: Shedding = Shedding::new(0.5, 0.8);

struct Endpoint {
    intake: Intake,
    admission: Admission,
    answers: Answers,
    max_body: usize,
    body_timeout: Duration,
}

pub fn routes(
    options: &Options,
    intake: Intake,
    bucket: Bucket,
    admission: &Admission,
    answers: &Answers,
) -> Router {
    let depth = intake.depth.clone();
    let endpoint = Arc::new(Endpoint {
        intake,
        admission: admission.clone(),
        answers: answers.clone(),
        max_body: options.max_body,
        body_timeout: options.limits.request_timeout,
    });
    let under_way = Limiter::bulkhead(options.max_requests);
    // A post meets these from the last to the first, so only one that passes all else spends a token.
    let ticks = bucket
        .guard(post(take).with_state(endpoint.clone()), admission)
        .route_layer(admission.concurrency_limit(under_way.clone()))
        .route_layer(admission.shed(under_way, WHEN_FILLING))
        .route_layer(admission.shed(depth, WHEN_FILLING))
        .route_layer(from_fn_with_state(endpoint, screen));
    Router::new().route("/ticks/{format}", ticks)
}

/// Refuses a post whose head is wrong, and counts every answer.
async fn screen(
    State(endpoint): State<Arc<Endpoint>>,
    Path(format): Path<String>,
    mut request: Request,
    next: Next,
) -> Response {
    let response = match endpoint.read_head(&format, &mut request) {
        Ok(()) => next.run(request).await,
        Err(flaw) => flaw.into_response(),
    };
    endpoint.answers.count(response.status());
    response
}

async fn take(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(format): Extension<Format>,
    Extension(priority): Extension<Priority>,
    body: Body,
) -> Result<Response, Flaw> {
    let limit = endpoint.body_timeout;
    let body = timeout(limit, endpoint.read_body(body)).await;
    let body = body.map_err(|_| Flaw::Slow(limit))??;
    Ok(match endpoint.intake.take(format, &body).await {
        Fate::Accepted(tally) => (StatusCode::ACCEPTED, Json(tally)).into_response(),
        Fate::Unreadable(tally) => (StatusCode::BAD_REQUEST, Json(tally)).into_response(),
        Fate::Refused(tally) => (StatusCode::UNPROCESSABLE_ENTITY, Json(tally)).into_response(),
        Fate::QueueFull => {
            let full = Rejection::new(Cause::Overflow, Duration::from_secs(1));
            endpoint.admission.reject(full, priority)
        }
        Fate::Closed => unavailable("the server is stopping"),
    })
}

impl Endpoint {
    /// Gives the request its format and its priority, as extensions.
    fn read_head(&self, format: &str, request: &mut Request) -> Result<(), Flaw> {
        let format = formats().find(|it| it.name().eq_ignore_ascii_case(format));
        let format = format.ok_or(Flaw::Format)?;
        let priority = match request.headers().get(PRIORITY).map(|it| it.as_bytes()) {
            None => Priority::Normal,
            Some(name) if name.eq_ignore_ascii_case(b"high") => Priority::Critical,
            Some(name) => (Priority::ALL.into_iter())
                .find(|it| name.eq_ignore_ascii_case(it.as_str().as_bytes()))
                .ok_or(Flaw::Priority)?,
        };
        if request.body().size_hint().lower() > self.max_body as u64 {
            return Err(Flaw::TooLong(self.max_body));
        }
        request.extensions_mut().insert(format);
        request.extensions_mut().insert(priority);
        Ok(())
    }

    async fn read_body(&self, body: Body) -> Result<Vec<u8>, Flaw> {
        let (mut chunks, mut all) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await.transpose()? {
            if all.len() + chunk.len() > self.max_body {
                return Err(Flaw::TooLong(self.max_body));
            }
            all.extend_from_slice(&chunk);
        }
        Ok(all)
    }
}

/// What is wrong with a post, short of its frames.
#[derive(Debug, thiserror::Error)]
enum Flaw {
    #[error("no such format; there are {}", Vec::from_iter(formats().map(Format::name)).join(", "))]
    Format,
    #[error("X-Priority is low, normal or critical")]
    Priority,
    #[error("the body is over {0} bytes (--max-body)")]
    TooLong(usize),
    #[error("the body took over {} (--request-timeout)", format_duration(*.0))]
    Slow(Duration),
    #[error("the body cannot be read: {0}")]
    Broken(#[from] axum::Error),
}

impl IntoResponse for Flaw {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Format => StatusCode::NOT_FOUND,
            Self::Priority | Self::Broken(_) => StatusCode::BAD_REQUEST,
            Self::TooLong(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Slow(_) => StatusCode::REQUEST_TIMEOUT,
        };
        refuse(status, self)
    }
}
