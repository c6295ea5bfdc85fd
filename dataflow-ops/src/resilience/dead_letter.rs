use std::sync::{Arc, OnceLock};
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Name, Node, NodeId, Plan, Progress, Publisher, Reason, Scope, Stage, Unbounded,
    fan_in,
};
use futures::future::Either;

/// An item that was given up, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize)]
#[error("gave up after attempt {attempts}: {error}")]
pub struct DeadLetter<T, E> {
    /// The item, as it came.
    pub item: T,
    /// The error of its last attempt.
    pub error: E,
    /// How many attempts were made.
    pub attempts: usize,
}

/// The edge of the results, and the edge of the dead letters.
pub(super) type Outputs<U, T, E, R> = (Unbounded<U, R>, Unbounded<DeadLetter<T, E>, R>);

pub(super) fn divert<P, U, T, E>(input: P, names: [Name; 2]) -> Outputs<U, T, E, P::Receipt>
where
    P: Publisher<Item = Result<U, DeadLetter<T, E>>, Receipt: Send + 'static> + Send + 'static,
    U: Send + 'static,
    T: Send + 'static,
    E: Send + 'static,
{
    let started = Arc::new(OnceLock::new());
    let input = LedgerLine {
        input,
        stage: Stage::new(names[1].clone()),
        started: started.clone(),
    };
    fan_in([input]).split(names, move |result| match result {
        Ok(output) => Either::Left(output),
        Err(letter) => {
            let stage = started.get().expect("items follow the start");
            stage.count(Reason::DeadLettered, 1);
            Either::Right(letter)
        }
    })
}

/// Passes its input on, and opens the line of the ledger in which the route counts. A `Step` will
/// not do: it settles the receipts of what it counts, and a dead letter's has to travel on.
struct LedgerLine<P> {
    input: P,
    stage: Stage,
    started: Arc<OnceLock<Stage>>,
}

impl<P: Publisher> Publisher for LedgerLine<P> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    #[inline(always)]
    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        self.input.poll_emit(cx, out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        // A dead letter is delivered, to its own sink, so it is no loss.
        let node = Node::of(&self.stage).after([self.input.describe(plan)]);
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.stage.start(scope);
        self.started.get_or_init(|| self.stage.clone());
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
