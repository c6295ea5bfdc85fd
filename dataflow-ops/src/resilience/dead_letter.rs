use std::sync::{Arc, OnceLock};

use dataflow_core::{Name, Publisher, Reason, Scope, Stage, Unbounded, fan_in};
use futures::future::Either;

use crate::transform::{Watched, Watcher};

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
    let input = Watched::new(names[1].clone(), input, LedgerLine(started.clone()));
    fan_in([input]).split(names, move |result| match result {
        Ok(output) => Either::Left(output),
        Err(letter) => {
            let stage = started.get().expect("items follow the start");
            stage.count(Reason::DeadLettered, 1);
            Either::Right(letter)
        }
    })
}

/// Opens the line of the ledger in which the route counts. A `Step` will not do: it settles the
/// receipts of what it counts, and a dead letter's has to travel on.
struct LedgerLine(Arc<OnceLock<Stage>>);

impl Watcher for LedgerLine {
    fn start(&mut self, stage: &Stage, scope: &mut Scope, start_input: impl FnOnce(&mut Scope)) {
        start_input(scope);
        let mut line = stage.clone();
        line.start(scope);
        self.0.get_or_init(|| line);
    }
}
