//! A tower service as a stage.

use std::convert::identity;
use std::ops::ControlFlow;
use std::task::{Context, Poll};

use dataflow_ops::concurrent::MapAsync;
use dataflow_ops::prelude::*;
use dataflow_ops::transform::Watched;
use dataflow_ops::{Accept, BoxError, Demand, Input, Node, NodeId, Plan, Progress, Scope, Stage};
use tower::Service;

use super::{Admission, Admitted};

/// See [`call_service`](TowerExt::call_service). `F` is the service's future.
pub type CallService<P, S, F> = MapAsync<Requests<P, S>, fn(F) -> F>;

/// Operators that join a stream to tower.
pub trait TowerExt: Publisher + Sized {
    /// Calls `service` with each item, with at most `limit` calls in flight. Its `poll_ready` is
    /// the demand: an item stays upstream, and so stays fresh in a conflating edge, until the
    /// service is ready for it.
    ///
    /// - **Emits** each call's `Result`, in the order of the items unless it is made
    ///   [`unordered`](MapAsync::unordered).
    /// - **Backpressures** while the service is not ready, and at `limit`.
    /// - **Completes** after its input and its calls. It fails, after the calls in flight, if
    ///   `poll_ready` does.
    /// - **Cancels** by dropping the calls.
    /// - **Holds** at most `limit` calls, in flight or finished, and **discards** nothing.
    ///
    /// It asks for readiness only when its input may have an item. Behind one that cannot tell,
    /// such as `from_stream`, it keeps the service ready for one call, with whatever that reserves.
    ///
    /// ```
    /// use dataflow_io::tower::TowerExt;
    /// use dataflow_ops::prelude::*;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let parse = tower::service_fn(async |text: &str| text.parse::<u32>());
    /// let numbers = from_iter(["1", "two", "3"]).call_service(capacity!(8), parse);
    /// assert_eq!(numbers.filter_map(Result::ok).collect(capacity!(3)).await?, [1, 3]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "call_all")]
    fn call_service<S>(self, limit: Capacity, service: S) -> CallService<Self, S, S::Future>
    where
        S: Service<Self::Item, Error: Into<BoxError>>,
    {
        let requests = Requests {
            input: Input::new(self),
            service,
            is_ready: false,
            stage: Stage::new("poll_ready"),
        };
        let calls = requests.map_async(limit, identity as fn(_) -> _);
        calls.named("call_service")
    }

    /// Passes every item on, and puts the requests that `admission` sheds or finds no permit for in
    /// this graph's ledger, so that its dashboard and alerts show them. They count as `Shed`, under
    /// the stage names `admission/low`, `admission/normal` and `admission/critical`.
    ///
    /// An admission reports to the graph that started last.
    ///
    /// ```
    /// use dataflow_io::tower::{Admission, TowerExt};
    /// use dataflow_ops::prelude::*;
    ///
    /// let (admission, mut graph) = (Admission::new(), Graph::new());
    /// let (inlet, orders) = hot::<String>("orders").bounded(capacity!(1024), Reject);
    /// graph.sink("book", orders.admitted_by(&admission).for_each(drop));
    /// ```
    fn admitted_by(self, admission: &Admission) -> Watched<Self, Admitted> {
        Watched::new("admission", self, Admitted(admission.clone()))
    }
}

impl<P: Publisher> TowerExt for P {}

/// The first half of [`call_service`](TowerExt::call_service): the future of each item's call.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Requests<P, S> {
    input: Input<P>,
    service: S,
    is_ready: bool,
    stage: Stage,
}

impl<P, S> Publisher for Requests<P, S>
where
    P: Publisher,
    S: Service<P::Item, Error: Into<BoxError>>,
{
    type Item = S::Future;
    type Receipt = P::Receipt;

    fn poll_emit<A: Accept<S::Future, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<A>,
    ) -> Progress {
        loop {
            if !self.is_ready {
                // Readiness may take a place that other users of the service are waiting for.
                let upstream = self.input.attend(cx, out);
                if upstream != Progress::Full || out.permit().is_none() {
                    return upstream;
                }
                match self.stage.guard(|| self.service.poll_ready(cx)) {
                    Poll::Ready(Ok(())) => self.is_ready = true,
                    Poll::Ready(Err(cause)) => return Progress::Done(Err(self.stage.error(cause))),
                    Poll::Pending => return Progress::Pending,
                }
            }
            let upstream = self.input.relay(cx, out, |item, receipt, permit| {
                self.is_ready = false;
                permit.emit(self.stage.guard_item(|| self.service.call(item)), receipt);
                ControlFlow::Break(())
            });
            if self.is_ready || upstream != Progress::Full {
                return upstream;
            }
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = Node::of(&self.stage).after(self.input.describe(plan));
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
