use std::sync::Arc;

use super::outlet::{Outlet, Outlets};
use super::writer::Writer;
use crate::pump::Pump;
use crate::sync::Mutex;
use crate::{Accept, Name, NodeId, Plan, Publisher, Scope, Stage, Unbounded};

/// The tasks that feed one or more edges. They start with the first of those edges.
#[derive(Clone)]
pub(crate) struct Upstream(Arc<Mutex<Tasks>>);

#[derive(Default)]
struct Tasks {
    tasks: Vec<Box<dyn Task>>,
    on_own_threads: bool,
}

impl Upstream {
    /// A task for each publisher, ending in its outlets. A panic in those is blamed on `name`.
    pub(crate) fn new<P, O>(name: Name, tasks: impl IntoIterator<Item = (P, O)>) -> Self
    where
        P: Publisher + Send + 'static,
        O: Outlets + Accept<P::Item, P::Receipt> + Send + 'static,
    {
        let task = |(publisher, outlets)| {
            Box::new((publisher, outlets, Stage::new(name.clone()))) as Box<dyn Task>
        };
        Self(Arc::new(Mutex::new(Tasks {
            tasks: tasks.into_iter().map(task).collect(),
            on_own_threads: false,
        })))
    }

    pub(super) fn dedicate(&self) {
        self.0.lock().on_own_threads = true;
    }

    pub(super) fn describe(&self, plan: &mut Plan) -> Vec<NodeId> {
        let (address, edges) = (Arc::as_ptr(&self.0).addr(), Arc::strong_count(&self.0));
        plan.once(address, edges, |plan| {
            self.0
                .lock()
                .tasks
                .iter()
                .map(|task| task.describe(plan))
                .collect()
        })
    }

    pub(super) fn start(self, scope: &Scope) {
        let Tasks {
            tasks,
            on_own_threads,
        } = std::mem::take(&mut *self.0.lock());
        for task in tasks {
            task.spawn(scope, on_own_threads);
        }
    }
}

/// An edge for each of `names`, all fed by one task that ends in `arrange`'s outlets.
pub(crate) fn outputs<P, O, K>(
    input: P,
    names: impl IntoIterator<Item: Into<Name>>,
    arrange: impl FnOnce(Vec<Outlet<P::Item, P::Receipt>>) -> O,
) -> Vec<Unbounded<P::Item, P::Receipt, K>>
where
    P: Publisher + Send + 'static,
    O: Outlets + Accept<P::Item, P::Receipt> + Send + 'static,
{
    let names: Vec<Name> = names.into_iter().map(Into::into).collect();
    let (outlets, sockets): (_, Vec<_>) = names.iter().map(|_| Outlet::new()).unzip();
    let upstream = Upstream::new(names.join(", ").into(), [(input, arrange(outlets))]);
    let edge = |(name, socket)| Unbounded::new(name, Some(upstream.clone()), vec![socket]);
    names.into_iter().zip(sockets).map(edge).collect()
}

trait Task: Send {
    fn describe(&self, plan: &mut Plan) -> NodeId;
    fn spawn(self: Box<Self>, scope: &Scope, on_own_thread: bool);
}

impl<P, O> Task for (P, O, Stage)
where
    P: Publisher + Send + 'static,
    O: Outlets + Accept<P::Item, P::Receipt> + Send + 'static,
{
    fn describe(&self, plan: &mut Plan) -> NodeId {
        self.0.describe(plan)
    }

    fn spawn(self: Box<Self>, scope: &Scope, on_own_thread: bool) {
        let (publisher, outlets, stage) = *self;
        // Its outcome travels down its edges.
        let writer = Writer::new(outlets, stage.clone());
        Pump::start(publisher, writer, stage, scope).spawn(on_own_thread, drop);
    }
}
