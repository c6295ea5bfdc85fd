use dataflow_core::{BoxError, Error, ErrorKind, Outcome};

use crate::transform::Watcher;

/// See [`map_err`](super::ErrorExt::map_err).
#[derive(Debug)]
pub struct MapErr<F>(pub(super) Option<F>);

impl<E: Into<BoxError>, F: FnOnce(Error) -> E> Watcher for MapErr<F> {
    fn ended(&mut self, outcome: Outcome) -> Outcome {
        let f = self.0.take().expect("a stream ends once");
        outcome.map_err(|error| Error::new(error.stage(), error.kind(), f(error.clone())))
    }
}

/// How a stream ended, for [`on_terminate`](super::ErrorExt::on_terminate).
#[derive(Clone, Debug, PartialEq)]
pub enum Termination {
    /// Its input completed.
    Completed,
    /// Its input failed.
    Failed(Error),
    /// It was dropped before either: downstream wanted no more, the graph was cancelled, or a
    /// stage of the same task panicked.
    Cancelled,
}

/// See [`on_terminate`](super::ErrorExt::on_terminate).
#[derive(Debug)]
pub struct OnTerminate<F: FnOnce(Termination)>(pub(super) Option<F>);

impl<F: FnOnce(Termination)> OnTerminate<F> {
    fn report(&mut self, termination: Termination) {
        if let Some(f) = self.0.take() {
            f(termination);
        }
    }
}

impl<F: FnOnce(Termination)> Watcher for OnTerminate<F> {
    fn ended(&mut self, outcome: Outcome) -> Outcome {
        self.report(match &outcome {
            Ok(()) => Termination::Completed,
            Err(error) if error.kind() == ErrorKind::Cancelled => Termination::Cancelled,
            Err(error) => Termination::Failed(error.clone()),
        });
        outcome
    }
}

impl<F: FnOnce(Termination)> Drop for OnTerminate<F> {
    fn drop(&mut self) {
        self.report(Termination::Cancelled);
    }
}
