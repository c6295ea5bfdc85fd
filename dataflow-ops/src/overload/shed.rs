use std::ops::ControlFlow;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Reason, Scope, Stage,
};

use super::{Load, Pressure, Priority, Shedding};
use crate::transform::{Books, Hook};

/// See [`shed`](super::OverloadExt::shed).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Shed<P: Publisher, G, F> {
    input: P,
    gauge: Gauge<G>,
    shedding: Shedding,
    priority: F,
    /// The ledger's lines for low and normal work, once it has started.
    classes: Vec<Books>,
    hook: Option<Hook<P::Item>>,
    stage: Stage,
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
            input,
            gauge: Gauge {
                pressure,
                offered: None,
                room_when_published: 0,
            },
            shedding,
            priority,
            classes: Vec::new(),
            hook: None,
            stage: Stage::new("shed"),
        }
    }

    /// Gives `hook` each item that is shed.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::overload::InFlight;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let (refuse, refused) = std::sync::mpsc::sync_channel(1);
    /// let calls = InFlight::new(capacity!(1));
    /// let _busy = calls.enter();
    /// let admitted = once("report").shed(calls, Shedding::new(0.8, 0.95), |_| Priority::Low);
    /// admitted.on_discard(move |job, _| refuse.send(job).unwrap()).count().await?;
    /// assert_eq!(refused.recv(), Ok("report"));
    /// # Ok(()) }
    /// ```
    pub fn on_discard(mut self, hook: impl FnMut(P::Item, Reason) + Send + 'static) -> Self {
        self.hook = Some(Box::new(hook));
        self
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
        let mut reading = None;
        let progress = out.relay(&mut self.input, cx, |item, receipt, permit| {
            let room = permit.room();
            let reading = *reading.get_or_insert_with(|| self.gauge.begin_burst(room));
            let priority = self.stage.guard_item(|| (self.priority)(&item));
            if self
                .shedding
                .admits(priority, self.gauge.load(reading, room))
            {
                permit.emit(item, receipt);
            } else {
                let class = &mut self.classes[priority as usize];
                class.give_up(item, receipt, Reason::Shed, &mut self.hook);
            }
            ControlFlow::Continue(())
        });
        self.classes.iter_mut().for_each(Books::post);
        progress
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = Node::of(&self.stage).after([self.input.describe(plan)]);
        plan.add(node.losing(Reason::Shed))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        for class in ["low", "normal"] {
            let mut books = Books::new(format!("{}/{class}", self.stage.name()));
            books.stage.start(scope);
            self.classes.push(books);
        }
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
