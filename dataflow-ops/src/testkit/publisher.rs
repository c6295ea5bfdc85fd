use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Waker};

use dataflow_core::{
    Accept, BoxError, Demand, Node, NodeId, Plan, Progress, Publisher, Scope, Signals, Stage,
};
use parking_lot::Mutex;

use super::claim::{Claim, Records};

/// A source that a test feeds by hand, and the handle that feeds and watches it.
pub fn probe_publisher<T>() -> (ProbePublisher<T>, Upstream<T>) {
    let script = Script {
        items: VecDeque::new(),
        end: None,
        task: None,
        demand: 0,
        ended: false,
        failed: false,
        dropped: false,
    };
    let upstream = Upstream {
        script: Arc::new(Mutex::new(script)),
        records: Records::default(),
    };
    let publisher = ProbePublisher {
        upstream: upstream.clone(),
        stage: Stage::new("probe"),
        signals: None,
    };
    (publisher, upstream)
}

struct Script<T> {
    /// Each is made only when there is demand for it.
    items: VecDeque<Box<dyn Iterator<Item = T> + Send>>,
    end: Option<Result<(), BoxError>>,
    task: Option<Waker>,
    demand: usize,
    ended: bool,
    failed: bool,
    dropped: bool,
}

/// See [`probe_publisher`]. It panics if it is polled before its start or after its end.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct ProbePublisher<T> {
    upstream: Upstream<T>,
    stage: Stage,
    signals: Option<Signals>,
}

/// Feeds and watches a [`ProbePublisher`]. Receipts are known by the position of their items.
pub struct Upstream<T> {
    script: Arc<Mutex<Script<T>>>,
    records: Records,
}

impl<T> Upstream<T> {
    /// Makes `items` available, to be emitted as there is demand.
    pub fn push(&self, items: impl IntoIterator<Item = T, IntoIter: Send + 'static>) {
        self.edit(|script| script.items.push_back(Box::new(items.into_iter())));
    }

    /// Completes the source once it has emitted what was pushed.
    pub fn complete(&self) {
        self.edit(|script| script.end = Some(Ok(())));
    }

    /// Fails the source once it has emitted what was pushed.
    pub fn fail(&self, cause: impl Into<BoxError>) {
        self.edit(|script| script.end = Some(Err(cause.into())));
    }

    /// How many items it has emitted.
    pub fn emitted(&self) -> usize {
        self.records.len()
    }

    /// The demand that was left after its latest poll.
    pub fn demand(&self) -> usize {
        self.script.lock().demand
    }

    /// Whether it was dropped before it had ended.
    pub fn is_cancelled(&self) -> bool {
        let script = self.script.lock();
        script.dropped && !script.ended
    }

    /// The items of which every share of the receipt has been settled.
    pub fn settled(&self) -> Vec<usize> {
        self.records
            .positions(|record| record.open_shares == 0 && !record.abandoned)
    }

    /// The items of which a share of the receipt was dropped unsettled.
    pub fn abandoned(&self) -> Vec<usize> {
        self.records.positions(|record| record.abandoned)
    }

    /// The items of which a share of the receipt is still under way.
    pub fn outstanding(&self) -> Vec<usize> {
        self.records.positions(|record| record.open_shares > 0)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.script.lock().failed
    }

    pub(super) fn is_dropped(&self) -> bool {
        self.script.lock().dropped
    }

    fn edit(&self, edit: impl FnOnce(&mut Script<T>)) {
        let mut script = self.script.lock();
        edit(&mut script);
        let task = script.task.take();
        drop(script);
        if let Some(task) = task {
            task.wake();
        }
    }
}

impl<T> Clone for Upstream<T> {
    fn clone(&self) -> Self {
        Self {
            script: self.script.clone(),
            records: self.records.clone(),
        }
    }
}

impl<T> Script<T> {
    fn next(&mut self) -> Option<T> {
        while let Some(items) = self.items.front_mut() {
            match items.next() {
                Some(item) => return Some(item),
                None => drop(self.items.pop_front()),
            }
        }
        None
    }
}

impl<T> Publisher for ProbePublisher<T> {
    type Item = T;
    type Receipt = Claim;

    fn poll_emit<S: Accept<T, Claim>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let signals = self.signals.as_ref().expect("polled before it was started");
        let Upstream { script, records } = &self.upstream;
        assert!(!script.lock().ended, "polled after it had ended");
        if let Some(outcome) = signals.stop() {
            script.lock().ended = true;
            return Progress::Done(outcome);
        }
        while let Some(permit) = out.permit() {
            let Some(item) = script.lock().next() else {
                break;
            };
            permit.emit(item, records.open());
        }
        let mut script = script.lock();
        script.demand = out.room();
        script.items.retain(|items| items.size_hint().1 != Some(0));
        if !script.items.is_empty() {
            if out.permit().is_some() {
                // Another thread has pushed since the loop found nothing.
                cx.waker().wake_by_ref();
            }
            return Progress::Full;
        }
        let Some(end) = script.end.take() else {
            script.task = Some(cx.waker().clone());
            return Progress::Pending;
        };
        (script.ended, script.failed) = (true, end.is_err());
        Progress::Done(end.map_err(|cause| self.stage.error(cause)))
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        plan.add(Node::of(&self.stage))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.stage.start(scope);
        assert!(
            self.signals.replace(scope.signals()).is_none(),
            "started twice"
        );
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<T> Drop for ProbePublisher<T> {
    fn drop(&mut self) {
        self.upstream.script.lock().dropped = true;
    }
}
