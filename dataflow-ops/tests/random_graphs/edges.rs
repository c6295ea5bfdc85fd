//! Random bounds and policies, and the shapes that edges make.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use dataflow_ops::kind::Kind;
use dataflow_ops::policy::Suits;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::Claim;
use dataflow_ops::{Boxed, Unbounded};
use tokio::time::sleep;

use crate::item::{Id, Item};
use crate::maker::{Maker, Stream};
use crate::model::{Keeps, Model, Order};

fn replace(older: &mut Item, newer: Item) {
    *older = newer;
}

impl Maker {
    pub fn any_bound<K: Kind>(
        &mut self,
        mut edge: Unbounded<Item, Claim, K>,
        name: String,
        model: Model,
    ) -> (K::Bounded<Item, Claim>, Model)
    where
        Wait: Suits<K>,
        WaitThenShed: Suits<K>,
        DropNewest: Suits<K>,
        DropOldest: Suits<K>,
        Fail: Suits<K>,
    {
        let (bound, patience) = (self.capacity(), WaitThenShed(self.setting.tick));
        let choice = self.rng.u8(..34);
        // A merge function consumes what a hook would get.
        if choice > 1 && self.rng.bool() {
            let calls = Arc::<AtomicU64>::default();
            self.hooks.push((name, calls.clone()));
            edge = edge.on_discard(move |_, _| _ = calls.fetch_add(1, SeqCst));
        }
        let keyed = (Keeps::LastOfKey, Order::ByKey);
        let (thinned, lossy) = ((Keeps::Any, Order::ByKey), (Keeps::Any, Order::Total));
        let whole = (Keeps::All, Order::Total);
        let (edge, (keeps, order)) = match choice {
            0 => (edge.conflate_by(bound, Wait, Item::key, replace), keyed),
            1 => (
                edge.conflate_by(bound, DropNewest, Item::key, replace),
                thinned,
            ),
            2..10 => (
                edge.on_backpressure_latest_by(bound, Wait, Item::key),
                keyed,
            ),
            10 => (
                edge.on_backpressure_latest_by(bound, DropOldest, Item::symbol),
                thinned,
            ),
            11 => (
                edge.on_backpressure_latest_by(bound, patience, Item::symbol),
                thinned,
            ),
            12 => (edge.on_backpressure_latest(), lossy),
            13 => (edge.bounded(bound, DropNewest), lossy),
            14 => (edge.bounded(bound, DropOldest), lossy),
            15 => (edge.bounded(bound, patience), lossy),
            16 => (
                edge.weighed(8, Item::weight).bounded(bound, DropOldest),
                lossy,
            ),
            17..19 if self.is_faulty => (edge.bounded(bound, Fail), whole),
            19 if self.is_faulty => (
                edge.on_backpressure_latest_by(bound, Fail, Item::key),
                keyed,
            ),
            20..23 => (edge.weighed(12, Item::weight).bounded(bound, Wait), whole),
            _ => (edge.bounded(bound, Wait), whole),
        };
        (edge, model.through(keeps, order))
    }

    pub fn bound(
        &mut self,
        mut edge: Unbounded<Item, Claim>,
        name: String,
        model: Model,
    ) -> Stream {
        if self.wants_a_thread() {
            edge = edge.on_own_thread();
        }
        let (edge, model) = self.any_bound(edge, name, model);
        (edge.boxed(), model)
    }

    /// Replaces one or more of `open` with what a random operator makes of them.
    pub fn grow(&mut self, open: &mut Vec<Stream>) {
        let (input, model) = open.swap_remove(self.rng.usize(..open.len()));
        let (name, names) = (self.name(), [self.name(), self.name()]);
        match self.rng.u8(..18) {
            0 | 1 => open.push(self.bound(input.edge(name.clone()), name, model)),
            choice @ 2..6 => {
                let others = open.split_off(open.len().saturating_sub(self.rng.usize(1..4)));
                let (inputs, model) = join(others.into_iter().chain([(input, model)]));
                open.push(match choice {
                    2 => (merge(inputs).boxed(), model),
                    _ => self.bound(fan_in(inputs).edge(name.clone()), name, model),
                });
            }
            6 | 7 => open.extend(self.fan_out((input, model), names)),
            8..10 => open.extend(self.route((input, model), names)),
            10 => open.push((self.diamond(input, names), model)),
            11 => {
                let (lanes, bound) = (capacity!(3), self.capacity());
                let edge =
                    input.partition_by_key(name.clone(), lanes, bound, Item::symbol, |lane| lane);
                open.push(self.bound(edge, name, model.reordered(Order::ByKey)));
            }
            _ => open.push(self.stage((input, model))),
        }
    }

    fn fan_out(&mut self, (input, model): Stream, names: [String; 2]) -> [Stream; 2] {
        input.fan_out(names).map(|branch| {
            let (bound, model) = (self.capacity(), model.clone());
            let (edge, model) = match self.rng.u8(..8) {
                0 => (branch.decoupled().bounded(bound, DropOldest), model.lossy()),
                1 => (branch.decoupled().on_backpressure_latest(), model.lossy()),
                2 => {
                    // With a place for every key, a keyed edge need not wait to keep their last values.
                    let keys = Capacity::try_from(model.ids.len() + 1).unwrap();
                    let edge = branch
                        .decoupled()
                        .on_backpressure_latest_by(keys, Fail, Item::key);
                    (edge, model.through(Keeps::LastOfKey, Order::ByKey))
                }
                3 => (branch.weighed(2, |_| 1).coupled(bound), model),
                _ => (branch.coupled(bound), model),
            };
            (edge.boxed(), model)
        })
    }

    fn route(&mut self, (input, model): Stream, names: [String; 2]) -> Vec<Stream> {
        let (edges, models) = match self.rng.u8(..3) {
            0 => {
                let side = |item: Item| match item.id.is_even() {
                    true => Either::Left(item),
                    false => Either::Right(item),
                };
                (
                    fan_in([input]).split(names.clone(), side).into(),
                    model.halves(),
                )
            }
            1 => {
                let side = |item: &Item| usize::from(!item.id.is_even());
                (input.partition(names.clone(), side), model.halves())
            }
            _ => (
                input.balance(names.clone()),
                [model.clone().lossy(), model.lossy()],
            ),
        };
        let routes = edges.into_iter().zip(names).zip(models);
        routes
            .map(|((edge, name), model)| self.bound(edge, name, model))
            .collect()
    }

    /// Two branches that meet again, which looks like a ring for as long as a timer runs.
    fn diamond(&mut self, input: Boxed<Item, Claim>, names: [String; 2]) -> Boxed<Item, Claim> {
        let [quick, slow] = input
            .fan_out(names)
            .map(|branch| branch.coupled(self.capacity()));
        let tick = self.setting.tick;
        let slow = slow.map_async(capacity!(2), move |item| async move {
            if item.id.number.is_multiple_of(32) {
                sleep(3 * tick).await;
            }
            item
        });
        let first = |(item, twin): (Item, Item)| {
            assert_eq!(item.id, twin.consume());
            item
        };
        quick.zip(slow).map(first).boxed()
    }
}

/// The inputs of a fan-in, each of which marks its items, and the model of them all.
fn join(streams: impl Iterator<Item = Stream>) -> (Vec<Boxed<Item, Claim>>, Model) {
    let mut all = Model::of([]);
    let inputs = streams.zip(1..).map(|((input, model), lane)| {
        let mark = move |id: Id| Id {
            path: id.path * 5 + lane,
            ..id
        };
        all.ids.extend(model.ids.into_iter().map(mark));
        (all.keeps, all.order) = (all.keeps.min(model.keeps), all.order.min(model.order));
        let marked = input.map(move |mut item| {
            item.id = mark(item.id);
            item
        });
        marked.boxed()
    });
    (inputs.collect(), all)
}
