//! Random operators with one input and one output, and the faults that they meet.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use dataflow_ops::prelude::*;
use tokio::time::sleep;

use crate::item::{Item, KEYS};
use crate::maker::{Maker, Stream};
use crate::model::Order;

pub const PLANNED_PANIC: &str = "a planned panic";

/// Unwinds without the message, which would bury a real failure.
fn quiet_panic() -> ! {
    std::panic::resume_unwind(Box::new(PLANNED_PANIC))
}

/// Gives most items back soon, and a few late.
async fn delay(item: Item, tick: Duration) -> Item {
    match item.id.number % 29 {
        3 => sleep(tick).await,
        10..20 => tokio::task::yield_now().await,
        _ => {}
    }
    item
}

impl Maker {
    pub fn stage(&mut self, stream: Stream) -> Stream {
        match self.rng.u8(..12) {
            0..3 => self.bridge(stream),
            3..5 => self.async_calls(stream),
            5..7 => self.inner_streams(stream),
            7 => self.survived_fault(stream),
            8 if self.rng.bool() => {
                self.quits_early = true;
                (
                    stream.0.take(self.rng.usize(..50)).boxed(),
                    stream.1.lossy(),
                )
            }
            _ => {
                let (fault, panics) = (self.fault(), self.rng.u8(..4) == 0);
                let checked = stream.0.try_map(move |item| match fault(&item) {
                    true if panics => quiet_panic(),
                    true => Err("a planned fault"),
                    false => Ok(item),
                });
                (checked.boxed(), stream.1)
            }
        }
    }

    /// True of one item now and then, if the graph is faulty.
    fn fault(&mut self) -> impl Fn(&Item) -> bool + use<> {
        let at = self.is_faulty.then(|| self.rng.u64(..25));
        let fired = self.fault_fired.clone();
        move |item| {
            let fires = Some(item.id.number) == at;
            fired.fetch_or(fires, SeqCst);
            fires
        }
    }

    fn bridge(&mut self, (input, model): Stream) -> Stream {
        let fault = self.fault();
        let call = move |item| if fault(&item) { quiet_panic() } else { item };
        let bridge = input.bounded_elastic(self.name(), capacity!(3), self.capacity(), call);
        match self.rng.bool() {
            true => (bridge.boxed(), model),
            false => (bridge.unordered().boxed(), model.reordered(Order::Any)),
        }
    }

    fn async_calls(&mut self, (input, model): Stream) -> Stream {
        let (fault, tick) = (self.fault(), self.setting.tick);
        let call = move |item| {
            let fails = fault(&item);
            async move {
                let item = delay(item, tick).await;
                if fails { quiet_panic() } else { item }
            }
        };
        let calls = match self.rng.bool() {
            true => input.map_async(self.capacity(), call),
            false => input.map_async(Limiter::bulkhead(self.capacity()), call),
        };
        match self.rng.u8(..3) {
            0 => (calls.boxed(), model),
            1 => (calls.unordered().boxed(), model.reordered(Order::Any)),
            _ => (
                calls.ordered_by_key(Item::key).boxed(),
                model.reordered(Order::ByKey),
            ),
        }
    }

    fn inner_streams(&mut self, (input, model): Stream) -> Stream {
        let (bound, tick) = (self.capacity(), self.setting.tick);
        let later = move |item| from_stream(futures::stream::once(delay(item, tick)));
        self.wraps_items = true;
        match self.rng.u8(..4) {
            0 => (input.concat_map(later).boxed(), model),
            1 => (
                input.flat_map_merge(bound, later).boxed(),
                model.reordered(Order::Any),
            ),
            2 => {
                let groups = Capacity::try_from(KEYS as usize).unwrap();
                let grouped = input.group_by(groups, bound, Item::symbol, |_, group| group);
                (grouped.boxed(), model.reordered(Order::ByKey))
            }
            _ => {
                self.unplanned += bound.get();
                (
                    input
                        .chunks_timeout(bound, tick)
                        .flat_map(|batch| batch)
                        .boxed(),
                    model,
                )
            }
        }
    }

    /// A panic that costs its item, and no more.
    fn survived_fault(&mut self, (input, model): Stream) -> Stream {
        let at = self.rng.u64(..40);
        let call = move |item: Item| {
            if item.id.number == at {
                quiet_panic()
            } else {
                item
            }
        };
        let tick = self.setting.tick;
        let survivors = match self.rng.u8(..3) {
            0 => input.map(call).skip_panics().boxed(),
            1 => {
                let bridge =
                    input.bounded_elastic(self.name(), capacity!(2), self.capacity(), call);
                bridge.skip_panics().boxed()
            }
            _ => {
                self.restarts = true;
                let retry = Retry::new(capacity!(10_000), tick, tick).with_seed(at);
                input
                    .restarting(retry, move |input| input.map(call))
                    .boxed()
            }
        };
        (survivors, model.without(at))
    }
}
