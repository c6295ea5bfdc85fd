use std::mem::take;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Reason, Receipt, Scope, Stage,
};

use super::{Load, Pressure, Priority, Shedding};
use crate::combine::inbox::{BURST, Inbox};

/// See [`shed`](super::OverloadExt::shed).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Shed<P: Publisher, G, F> {
    inbox: Inbox<P>,
    gauge: Gauge<G>,
    shedding: Shedding,
    priority: F,
    /// The ledger's lines for low and normal work, once it has started.
    classes: Vec<Class>,
    stage: Stage,
}

struct Class {
    line: Stage,
    /// Not yet in the graph's ledger.
    shed: u64,
}

/// Follows a pressure from item to item, though an edge is read only once a burst.
///
/// An edge does not see what this task has staged for it. But each staged item costs the task one
/// place of room, even behind a filter, so the room lost since the last publication counts them.
struct Gauge<G> {
    pressure: G,
    offered: Option<u64>,
    room_when_published: usize,
}

impl<G: Pressure> Gauge<G> {
    fn begin_burst(&mut self, room: usize) -> Load {
        let reading = self.pressure.load();
        if reading.offered != self.offered || room > self.room_when_published {
            (self.offered, self.room_when_published) = (reading.offered, room);
        }
        reading
    }

    #[inline]
    fn load(&self, mut reading: Load, room: usize) -> Load {
        if reading.offered.is_none() {
            return self.pressure.load();
        }
        reading.used += self.room_when_published.saturating_sub(room);
        reading
    }
}

impl<P: Publisher, G, F> Shed<P, G, F> {
    pub(super) fn new(input: P, pressure: G, shedding: Shedding, priority: F) -> Self {
        Self {
            inbox: Inbox::new(input, BURST),
            gauge: Gauge {
                pressure,
                offered: None,
                room_when_published: 0,
            },
            shedding,
            priority,
            classes: Vec::new(),
            stage: Stage::new("shed"),
        }
    }

    fn record(&mut self) {
        for class in &mut self.classes {
            class.line.count(Reason::Shed, take(&mut class.shed));
        }
    }
}

impl<P: Publisher, G: Pressure, F: FnMut(&P::Item) -> Priority> Publisher for Shed<P, G, F> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        while self.inbox.fill(cx, out) {
            let reading = self.gauge.begin_burst(out.room());
            while let room = out.room()
                && let Some(permit) = out.permit()
                && let Some((item, receipt)) = self.inbox.pop()
            {
                let priority = self.stage.guard_item(|| (self.priority)(&item));
                let load = self.gauge.load(reading, room);
                if self.shedding.admits(priority, load) {
                    permit.emit(item, receipt);
                } else {
                    self.classes[priority as usize].shed += 1;
                    drop(item);
                    receipt.settle();
                }
            }
        }
        self.record();
        self.inbox.progress(out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.inbox.describe(plan, Node::of(&self.stage));
        plan.add(node.losing(Reason::Shed))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.inbox.start(scope);
        for class in ["low", "normal"] {
            let mut line = Stage::new(format!("{}/{class}", self.stage.name()));
            line.start(scope);
            self.classes.push(Class { line, shed: 0 });
        }
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, G, F> Drop for Shed<P, G, F> {
    fn drop(&mut self) {
        self.record();
        self.stage.count(Reason::Cancelled, self.inbox.held());
    }
}
