use std::collections::HashMap;
use std::time::Duration;

use dataflow_ops::keyed::Sequence::{Follows, Reset, Snapshot};
use dataflow_ops::keyed::Sequenced::Item;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use proptest::prelude::*;
use tokio::time::sleep;

use crate::{between_probes, collected};

const SECOND: Duration = Duration::from_secs(1);

type Message = (char, Sequence<u64>);
type Ordered = Sequenced<char, u64, Message>;

fn ordered<P: Publisher<Item = Message>>(
    window: usize,
    messages: P,
) -> impl Publisher<Item = Ordered, Receipt = P::Receipt> {
    let window = window.try_into().unwrap();
    messages.resequence(capacity!(2), DropOldest, window, 10 * SECOND, |&m| m)
}

fn nth(key: char, number: u64) -> Message {
    (key, Sequence::nth(number))
}

fn gap(key: char, after: u64, through: u64) -> Ordered {
    Sequenced::Gap {
        key,
        after,
        through,
    }
}

/// Searches a list of the early messages, in their order of arrival.
#[derive(Default)]
struct Model {
    reached: HashMap<char, u64>,
    early: Vec<(char, u64, u64)>,
    emitted: Vec<Ordered>,
}

impl Model {
    fn first_early(&self, key: char) -> Option<(char, u64, u64)> {
        self.early.iter().copied().filter(|m| m.0 == key).min()
    }

    fn emit_if_new(&mut self, message: Message, through: u64) {
        if self.reached.get(&message.0) < Some(&through) {
            self.reached.insert(message.0, through);
            self.emitted.push(Item(message));
        }
    }

    fn release(&mut self, key: char) {
        while let Some(first @ (_, after, through)) = self.first_early(key)
            && after <= self.reached[&key]
        {
            self.early.retain(|&other| other != first);
            self.emit_if_new((key, Follows { after, through }), through);
        }
    }

    fn skip_gap(&mut self, key: char) {
        let (_, through, _) = self.first_early(key).unwrap();
        let after = self.reached.insert(key, through).unwrap();
        self.emitted.push(gap(key, after, through));
        self.release(key);
    }

    fn run(mut self, window: usize, messages: &[Message]) -> Vec<Ordered> {
        for &message @ (key, place) in messages {
            match place {
                Follows { after, through }
                    if self.reached.get(&key).is_some_and(|&n| n < after) =>
                {
                    if !self.early.contains(&(key, after, through)) {
                        self.early.push((key, after, through));
                    }
                }
                Follows { through, .. } | Snapshot(through) => self.emit_if_new(message, through),
                Reset(position) => {
                    while self.first_early(key).is_some() {
                        self.skip_gap(key);
                    }
                    self.reached.remove(&key);
                    self.emit_if_new(message, position);
                }
            }
            self.release(key);
            if self.early.len() > window {
                self.skip_gap(self.early[0].0);
            }
        }
        while let Some(&(key, ..)) = self.early.first() {
            self.skip_gap(key);
        }
        self.emitted
    }
}

fn message() -> impl Strategy<Value = Message> {
    let place = prop_oneof![
        12 => (0..20_u64, 0..4_u64).prop_map(|(after, n)| Follows { after, through: after + n }),
        1 => (0..20_u64).prop_map(Snapshot),
        2 => (0..3_u64).prop_map(Reset),
    ];
    (prop::char::range('a', 'b'), place)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn it_agrees_with_a_list(
        window in 1..9_usize,
        messages in prop::collection::vec(message(), 0..60),
    ) {
        let expected = Model::default().run(window, &messages);
        prop_assert_eq!(collected(ordered(window, from_iter(messages))), Ok(expected));
    }

    #[test]
    fn two_shuffled_copies_of_a_feed_give_it_back(
        arrivals in Just(Vec::from_iter((1..30_u64).chain(1..30))).prop_shuffle(),
    ) {
        let message = |n: u64| ('a', Follows { after: n * n, through: (n + 1) * (n + 1) });
        let feed = from_iter(std::iter::once(0).chain(arrivals).map(message));
        let expected = Vec::from_iter((0..30).map(message).map(Item));
        prop_assert_eq!(collected(ordered(28, feed)), Ok(expected));
    }
}

#[tokio::test(start_paused = true)]
async fn each_early_item_waits_its_own_time_and_holds_up_no_other_key() {
    let (upstream, downstream, running) = between_probes(|source| ordered(8, source));
    upstream.push([nth('a', 1), nth('a', 3), nth('b', 1), nth('b', 2)]);
    let passed = [nth('a', 1), nth('b', 1), nth('b', 2)];
    assert_eq!(downstream.pull(99).await, passed.map(Item));
    assert_eq!(upstream.outstanding(), [1]);
    sleep(6 * SECOND).await;
    upstream.push([nth('a', 6)]);
    sleep(3 * SECOND).await;
    assert_eq!(downstream.take(), []);
    sleep(2 * SECOND).await;
    assert_eq!(downstream.take(), [gap('a', 1, 2), Item(nth('a', 3))]);

    upstream.push([nth('a', 2), nth('a', 3), nth('a', 6)]);
    sleep(6 * SECOND).await;
    assert_eq!(downstream.take(), [gap('a', 3, 5), Item(nth('a', 6))]);
    assert_eq!(upstream.settled(), Vec::from_iter(0..8));
    let discarded = running.snapshot().stage("resequence").unwrap().discarded;
    let expected = [(Reason::Expired, 1), (Reason::Filtered, 2)];
    assert_eq!(Vec::from_iter(discarded.iter()), expected);
}

#[tokio::test(start_paused = true)]
async fn a_stall_downstream_makes_no_gap_of_an_item_that_was_waiting() {
    let (upstream, downstream, _running) = between_probes(|source| ordered(8, source));
    upstream.push([
        nth('a', 1),
        nth('a', 3),
        nth('b', 1),
        nth('b', 2),
        nth('a', 2),
    ]);
    downstream.pull(2).await;
    sleep(60 * SECOND).await;
    for expected in [nth('b', 2), nth('a', 2), nth('a', 3)] {
        assert_eq!(downstream.pull(1).await, [Item(expected)]);
    }
}

#[test]
fn a_key_that_is_displaced_emits_what_it_held() {
    let messages = [nth('a', 1), nth('a', 3), nth('b', 1), nth('c', 1)];
    let [a1, a3, b1, c1] = messages.map(Item);
    let expected = vec![a1, b1, gap('a', 1, 2), a3, c1];
    assert_eq!(collected(ordered(8, from_iter(messages))), Ok(expected));
}

#[tokio::test(start_paused = true)]
async fn what_it_holds_when_it_is_cancelled_is_counted_and_stays_unsettled() {
    let (upstream, downstream, running) = between_probes(|source| ordered(8, source));
    upstream.push([1, 3, 4, 9, 2].map(|number| nth('a', number)));
    downstream.pull(2).await;
    running.cancel();
    idle().await;
    let discarded = running.snapshot().stage("resequence").unwrap().discarded;
    assert_eq!(discarded[Reason::Cancelled], 3);
    assert_eq!(upstream.abandoned(), [1, 2, 3]);
}
