use std::sync::Arc;

use dataflow_core::sync::Mutex;
use dataflow_core::{BoxError, Error, ErrorKind, Outcome, Scope, Stage};

use crate::transform::Watcher;

/// See [`map_err`](super::ErrorExt::map_err). The graph may hear of an error before the stream
/// does, and both get the same one.
#[derive(Debug)]
pub struct MapErr<F>(Arc<Mutex<Mapping<F>>>);

#[derive(Debug)]
struct Mapping<F> {
    f: Option<F>,
    mapped: Option<Error>,
}

impl<F> MapErr<F> {
    pub(super) fn new(f: F) -> Self {
        let (f, mapped) = (Some(f), None);
        Self(Arc::new(Mutex::new(Mapping { f, mapped })))
    }
}

impl<E: Into<BoxError>, F: FnOnce(Error) -> E> Mapping<F> {
    fn apply(&mut self, error: &Error, stage: &Stage) -> Error {
        if let Some(f) = self.f.take() {
            let map = || Error::new(error.stage(), error.kind(), f(error.clone()));
            self.mapped = Some(stage.catch(map).unwrap_or_else(|panic| panic));
        }
        self.mapped.clone().expect("`f` has been called")
    }
}

impl<E: Into<BoxError>, F: FnOnce(Error) -> E + Send + 'static> Watcher for MapErr<F> {
    fn start(&mut self, stage: &Stage, scope: &mut Scope, start_input: impl FnOnce(&mut Scope)) {
        let (mapping, stage) = (self.0.clone(), stage.clone());
        scope.rewriting_errors(
            move |error| mapping.lock().apply(error, &stage),
            start_input,
        );
    }

    fn ended(&mut self, outcome: Outcome, stage: &Stage) -> Outcome {
        outcome.map_err(|error| self.0.lock().apply(&error, stage))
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
    fn ended(&mut self, outcome: Outcome, _: &Stage) -> Outcome {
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
