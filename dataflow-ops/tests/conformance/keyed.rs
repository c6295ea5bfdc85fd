use std::collections::HashMap;
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Conformance, Token};

use crate::{is_subsequence, unary, unchanged};

const THREE: Capacity = capacity!(3);
const SOON: Duration = Duration::from_millis(4);
const NEVER: Duration = Duration::MAX;

/// The values that are above all before them with the same remainder by five.
fn records(values: &[u64]) -> Vec<u64> {
    let is_record = |&(index, value): &(usize, &u64)| {
        let mut before = values[..index].iter();
        before.all(|other| other % 5 != value % 5 || other < value)
    };
    let records = values.iter().enumerate().filter(is_record);
    records.map(|(_, &value)| value).collect()
}

fn counted(keys: Capacity, idle: Duration) -> Conformance<Scanned<u64, u64, Token>, Option<u64>> {
    Conformance::new(
        move |s| {
            let count = |count: &mut u64, token| {
                *count += 1;
                token
            };
            (s.add()).scan_by_key(keys, DropOldest, idle, |t| t.value() % 5, |_| 0, count)
        },
        |scanned| match scanned {
            Scanned::Left { state, .. } => Some(*state),
            Scanned::Item(_) => None,
        },
    )
}

/// Each item has its result, and is counted in the state of a key that has left.
fn counts_every_item(inputs: &[Vec<u64>], outputs: &[Option<u64>], whole: bool) -> bool {
    let results = outputs.iter().filter(|output| output.is_none()).count();
    let counted = outputs.iter().flatten().sum::<u64>() as usize;
    counted <= results && (!whole || (counted, results) == (inputs[0].len(), counted))
}

type Ordered = Sequenced<u64, u64, (usize, Token)>;

/// Two keys, whose numbers creep up and jitter.
fn place(position: usize, value: u64) -> (u64, u64) {
    (value % 2, position as u64 / 3 + value / 4 + 1)
}

/// Observes the key, and the positions that an output lies between.
fn ordered(window: Capacity, patience: Duration) -> Conformance<Ordered, (u64, u64, u64)> {
    Conformance::new(
        move |s| {
            (s.add().enumerate()).resequence(THREE, Fail, window, patience, |(position, t)| {
                let (key, number) = place(*position, t.value());
                (key, Sequence::nth(number))
            })
        },
        |ordered| match ordered {
            Sequenced::Item((position, token)) => {
                let (key, number) = place(*position, token.value());
                (key, number - 1, number)
            }
            &Sequenced::Gap {
                key,
                after,
                through,
            } => (key, after, through),
        },
    )
}

/// Each key's outputs join up, and reach its highest number.
fn join_up(inputs: &[Vec<u64>], outputs: &[(u64, u64, u64)], whole: bool) -> bool {
    let mut reached = HashMap::new();
    let mut places = inputs[0].iter().enumerate().map(|(n, &v)| place(n, v));
    outputs.iter().all(|&(key, after, through)| {
        after < through
            && reached
                .insert(key, through)
                .is_none_or(|last| last == after)
    }) && (!whole || places.all(|(key, number)| reached[&key] >= number))
}

table! {
    drop_stale: unary(|s| s.drop_stale(capacity!(5), Fail, |t| (t.value() % 5, t.value())))
        .emits(|i| records(&i[0]));
    drop_stale_of_too_many_keys: unary(|s| {
        s.drop_stale(THREE, DropOldest, |t| (t.value() % 5, t.value()))
    }).satisfies(|i, o, whole| {
        is_subsequence(i, o, whole) && (!whole || records(o) == records(&i[0]))
    });
    scan_by_key: unary(|s| {
        s.scan_by_key(THREE, DropOldest, SOON, |t| t.value() % 5, |_| (), |(), t| t)
            .filter_map(Scanned::into_item)
    }).emits(unchanged);
    scan_by_key_with_idle_keys: counted(capacity!(5), SOON).satisfies(counts_every_item);
    scan_by_key_with_displaced_keys: counted(THREE, NEVER).satisfies(counts_every_item);
    resequence_with_timeouts: ordered(capacity!(64), SOON).satisfies(join_up);
    resequence_in_a_small_window: ordered(THREE, NEVER).satisfies(join_up);
}
