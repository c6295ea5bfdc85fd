use std::time::Duration;

use dataflow_ops::ErrorKind;
use dataflow_ops::keyed::Departure::{self, Displaced, Ended, Idle};
use dataflow_ops::keyed::Scanned::Item;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use proptest::prelude::*;
use tokio::time::{Instant, sleep};

use crate::{between_probes, collected};

const THREE: Capacity = capacity!(3);
const SECOND: Duration = Duration::from_secs(1);

type Counted = Scanned<char, u32, (char, u32)>;

fn counts<P: Publisher<Item = char>>(
    keys: P,
) -> impl Publisher<Item = Counted, Receipt = P::Receipt> {
    let count = |count: &mut u32, key| {
        *count += 1;
        (key, *count)
    };
    keys.scan_by_key(THREE, DropOldest, 10 * SECOND, |&key| key, |_| 0, count)
}

fn left(key: char, state: u32, why: Departure) -> Counted {
    Scanned::Left { key, state, why }
}

/// Takes `key` out of a list that has the quietest first.
fn take<V>(list: &mut Vec<(char, V)>, key: char) -> Option<V> {
    let position = list.iter().position(|entry| entry.0 == key)?;
    Some(list.remove(position).1)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn scan_by_key_agrees_with_a_list(keys in "[a-e]{0,40}") {
        let (mut list, mut expected) = (Vec::new(), Vec::new());
        for key in keys.chars() {
            let count = take(&mut list, key).unwrap_or(0) + 1;
            if list.len() == 3 {
                let (key, count) = list.remove(0);
                expected.push(left(key, count, Displaced));
            }
            list.push((key, count));
            expected.push(Item((key, count)));
        }
        expected.extend(list.into_iter().map(|(key, count)| left(key, count, Ended)));
        prop_assert_eq!(collected(counts(from_iter(keys.chars()))), Ok(expected));
    }

    #[test]
    fn drop_stale_agrees_with_a_list(
        quotes in prop::collection::vec((prop::char::range('a', 'e'), 0..9_u8), 0..40),
    ) {
        let (mut list, mut expected) = (Vec::new(), quotes.clone());
        expected.retain(|&(key, time)| {
            let last = take(&mut list, key);
            list.drain(..list.len() / 3);
            list.push((key, time.max(last.unwrap_or(0))));
            Some(time) > last
        });
        let fresh = from_iter(quotes).drop_stale(THREE, DropOldest, |&quote| quote);
        prop_assert_eq!(collected(fresh), Ok(expected));
    }
}

#[test]
fn a_key_beyond_the_bound_can_fail_the_stream() {
    let scan = from_iter(0..4).scan_by_key(THREE, Fail, SECOND, |&n| n, |_| (), |(), _| ());
    let error = collected(scan).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Overflow);
    assert_eq!(error.cause().to_string(), "it was given more than 3 keys");

    let error = collected(from_iter(0..4).drop_stale(THREE, Fail, |&n| (n, n))).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`drop_stale` failed: it was given more than 3 keys"
    );
}

#[tokio::test(start_paused = true)]
async fn a_key_leaves_when_it_has_been_idle_and_then_starts_afresh() {
    let (upstream, downstream, _running) = between_probes(counts);
    upstream.push("aba".chars());
    assert_eq!(downstream.pull(99).await.len(), 3);
    assert_eq!(upstream.settled(), [0, 1, 2]);
    sleep(6 * SECOND).await;
    upstream.push(['b']);
    sleep(3 * SECOND).await;
    assert_eq!(downstream.take(), [Item(('b', 2))]);
    sleep(2 * SECOND).await;
    assert_eq!(downstream.take(), [left('a', 2, Idle)]);

    upstream.push(['a']);
    sleep(6 * SECOND).await;
    assert_eq!(downstream.take(), [Item(('a', 1)), left('b', 2, Idle)]);
}

#[tokio::test(start_paused = true)]
async fn a_stall_downstream_makes_no_key_idle_whose_items_were_waiting() {
    let (upstream, downstream, _running) = between_probes(counts);
    upstream.push("abc".chars().chain(['a'; 20]).chain(['b']));
    downstream.pull(3).await;
    sleep(60 * SECOND).await;
    for _ in 0..20 {
        assert!(matches!(downstream.pull(1).await[..], [Item(('a', _))]));
    }
    downstream.request(9);
    idle().await;
    assert_eq!(downstream.take(), [Item(('b', 2)), left('c', 1, Idle)]);
}

#[tokio::test(start_paused = true)]
async fn an_input_that_is_never_dry_hides_no_idle_key() {
    let (upstream, downstream, _running) = between_probes(counts);
    let start = Instant::now();
    upstream.push(std::iter::once('a').chain(['b'; 100]));
    while downstream.pull(1).await != [left('a', 1, Idle)] {
        assert!(start.elapsed() < 23 * SECOND);
        sleep(SECOND).await;
    }
    assert!(start.elapsed() >= 10 * SECOND);
}
