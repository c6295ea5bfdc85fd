use std::task::Context;

use crate::{Accept, Demand, NodeId, Plan, Progress, Publisher, Receipt, Scope, Stage};

/// A publisher with its type erased. It costs one virtual call for each item and holds nothing.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Boxed<T, R = ()>(Box<dyn DynPublisher<T, R> + Send>);

impl<T, R> Boxed<T, R> {
    /// Erases the type of `publisher`.
    pub fn new(publisher: impl Publisher<Item = T, Receipt = R> + Send + 'static) -> Self {
        Self(Box::new(publisher))
    }
}

impl<T, R: Receipt> Publisher for Boxed<T, R> {
    type Item = T;
    type Receipt = R;

    #[inline]
    fn poll_emit<S: Accept<T, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let erased = Erased {
            room: out.sink.room(),
            sink: &mut out.sink,
        };
        let mut upstream = Demand::within(erased, out.budget);
        let progress = self.0.dyn_poll_emit(cx, &mut upstream);
        out.budget = upstream.budget;
        progress
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        self.0.dyn_describe(plan)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.0.dyn_start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        self.0.dyn_stage()
    }
}

trait DynPublisher<T, R> {
    fn dyn_poll_emit(&mut self, cx: &mut Context<'_>, out: &mut Demand<Erased<T, R>>) -> Progress;
    fn dyn_describe(&self, plan: &mut Plan) -> NodeId;
    fn dyn_start(&mut self, scope: &mut Scope);
    fn dyn_stage(&mut self) -> &mut Stage;
}

impl<P: Publisher> DynPublisher<P::Item, P::Receipt> for P {
    fn dyn_poll_emit(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<Erased<P::Item, P::Receipt>>,
    ) -> Progress {
        self.poll_emit(cx, out)
    }

    fn dyn_describe(&self, plan: &mut Plan) -> NodeId {
        self.describe(plan)
    }

    fn dyn_start(&mut self, scope: &mut Scope) {
        self.start(scope);
    }

    fn dyn_stage(&mut self) -> &mut Stage {
        self.stage()
    }
}

trait DynAccept<T, R> {
    /// Accepts an item and gives the room that is left, to save a second virtual call.
    fn accept_and_room(&mut self, item: T, receipt: R) -> usize;
}

impl<T, R, S: Accept<T, R>> DynAccept<T, R> for S {
    fn accept_and_room(&mut self, item: T, receipt: R) -> usize {
        self.accept(item, receipt);
        self.room()
    }
}

struct Erased<'a, T, R> {
    sink: &'a mut dyn DynAccept<T, R>,
    room: usize,
}

impl<T, R> Accept<T, R> for Erased<'_, T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.room
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.room = self.sink.accept_and_room(item, receipt);
    }
}
