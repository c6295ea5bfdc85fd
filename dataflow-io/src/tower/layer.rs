//! One layer for every gate: ask, and then answer or call.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use dataflow_ops::overload::Priority;
use dataflow_ops::resilience::CallPermit;
use futures::FutureExt;
use http::{Request, Response, StatusCode};
use pin_project_lite::pin_project;
use tower::{Layer, Service};

use super::{Admission, Gate};

/// Puts a [`Gate`] in front of a service. Every service that it wraps, and every clone of those,
/// shares the one gate.
#[derive(Debug)]
pub struct AdmitLayer<G> {
    admission: Admission,
    gate: Arc<G>,
}

impl<G> AdmitLayer<G> {
    /// A layer over a `gate` of your own, whose rejections `admission` counts.
    pub fn new(admission: Admission, gate: G) -> Self {
        let gate = Arc::new(gate);
        Self { admission, gate }
    }
}

impl<G> Clone for AdmitLayer<G> {
    fn clone(&self) -> Self {
        Self {
            admission: self.admission.clone(),
            gate: self.gate.clone(),
        }
    }
}

impl<S, G> Layer<S> for AdmitLayer<G> {
    type Service = Admit<S, G>;

    fn layer(&self, inner: S) -> Admit<S, G> {
        let layer = self.clone();
        Admit { inner, layer }
    }
}

/// A service behind an [`AdmitLayer`]. It is ready when the inner one is.
#[derive(Debug)]
pub struct Admit<S, G> {
    inner: S,
    layer: AdmitLayer<G>,
}

impl<S: Clone, G> Clone for Admit<S, G> {
    fn clone(&self) -> Self {
        self.layer.layer(self.inner.clone())
    }
}

impl<S, G, In, Out> Service<Request<In>> for Admit<S, G>
where
    S: Service<Request<In>, Response = Response<Out>> + Clone,
    G: Gate,
    Out: From<&'static str>,
{
    type Response = Response<Out>;
    type Error = S::Error;
    type Future = Answer<S, G::Verdict, In>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        let (head, body) = request.into_parts();
        let admission = self.layer.admission.clone();
        let priority = admission.priority(&head);
        let verdict = self.layer.gate.ask(&head, priority);
        // The request takes the service that was found ready. Its clone may not be.
        let unready = self.inner.clone();
        let waiting = Waiting {
            verdict,
            admission,
            priority,
            service: std::mem::replace(&mut self.inner, unready),
            request: Request::from_parts(head, body),
        };
        Answer {
            waiting: Some(waiting),
            call: None,
            permit: None,
        }
    }
}

/// A request that has no verdict yet.
struct Waiting<S, V, In> {
    verdict: V,
    admission: Admission,
    priority: Priority,
    service: S,
    request: Request<In>,
}

pin_project! {
    /// The response of an [`Admit`]. Dropping it gives back the request's permit.
    pub struct Answer<S, V, In>
    where
        S: Service<Request<In>>,
    {
        waiting: Option<Waiting<S, V, In>>,
        #[pin]
        call: Option<S::Future>,
        permit: Option<CallPermit>,
    }
}

impl<S, V, In, Out> Future for Answer<S, V, In>
where
    S: Service<Request<In>, Response = Response<Out>>,
    V: Future<Output = Result<Option<CallPermit>, super::Rejection>> + Unpin,
    Out: From<&'static str>,
{
    type Output = Result<Response<Out>, S::Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        if let Some(waiting) = this.waiting {
            let verdict = ready!(waiting.verdict.poll_unpin(cx));
            let mut waiting = this.waiting.take().expect("it was just polled");
            match verdict {
                Ok(permit) => *this.permit = permit,
                Err(rejection) => {
                    return Poll::Ready(Ok(waiting.admission.reject(rejection, waiting.priority)));
                }
            }
            this.call.set(Some(waiting.service.call(waiting.request)));
        }
        let call = this.call.as_pin_mut().expect("polled after its end");
        let response = ready!(call.poll(cx));
        if let Some(permit) = this.permit.take() {
            report(permit, response.as_ref().ok().map(Response::status));
        }
        Poll::Ready(response)
    }
}

fn report(permit: CallPermit, status: Option<StatusCode>) {
    match status {
        Some(StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT) => permit.overload(),
        Some(status) if status.is_client_error() => drop(permit),
        Some(status) if !status.is_server_error() => permit.success(),
        _ => permit.failure(),
    }
}
