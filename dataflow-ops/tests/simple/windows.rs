use dataflow_ops::policy::Suits;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, Upstream, idle, probe_publisher};
use dataflow_ops::time::Tumbling;
use dataflow_ops::{ErrorKind, Running, kind};

use crate::{SECOND, discarded, probe};

/// A key and a time in seconds.
type Event = (char, u32);
/// A window's key, its start in seconds, its number of events, and whether it is partial.
type Tally = (char, u64, u8, bool);

/// Counts events in at most two open windows of ten seconds.
fn counting(
    policy: impl Suits<kind::Decoupled>,
    lateness: u32,
) -> (Upstream<Event>, Running, Downstream<Tally>) {
    let (source, upstream) = probe_publisher();
    let shape = Tumbling::new(10 * SECOND).with_lateness(lateness * SECOND);
    let stamp = |&(key, time): &Event| (key, time * SECOND);
    let tallies = source
        .tumbling_windows(capacity!(2), policy, shape, stamp, |_| 1, |n, _| *n += 1)
        .named("count")
        .map(|w| (w.key, w.span.start.as_secs(), w.value, w.is_partial));
    let (running, downstream) = probe(tallies);
    (upstream, running, downstream)
}

#[tokio::test(start_paused = true)]
async fn a_window_takes_stragglers_until_its_lateness_is_used_up() {
    let (upstream, running, downstream) = counting(Fail, 5);
    upstream.push([('a', 0), ('a', 14), ('a', 9)]);
    assert_eq!(downstream.pull(9).await, []);
    upstream.push([('a', 15), ('a', 9)]);
    idle().await;
    assert_eq!(downstream.take(), [('a', 0, 2, false)]);
    assert_eq!(discarded(&running, "count", Reason::Expired), 1);
    assert_eq!(upstream.outstanding(), [1, 3]);

    upstream.complete();
    idle().await;
    assert_eq!(downstream.take(), [('a', 10, 2, true)]);
    assert_eq!(downstream.outcome(), Some(Ok(())));
}

#[tokio::test(start_paused = true)]
async fn closed_windows_do_not_count_against_the_bound() {
    let (upstream, _running, downstream) = counting(Fail, 0);
    upstream.push([('b', 0), ('a', 1), ('a', 10), ('b', 11)]);
    assert_eq!(downstream.pull(1).await, [('b', 0, 1, false)]);
    assert_eq!(downstream.pull(9).await, [('a', 0, 1, false)]);
    assert_eq!((upstream.emitted(), downstream.outcome()), (4, None));
}

const THREE_KEYS: [Event; 4] = [('a', 0), ('a', 1), ('b', 2), ('c', 3)];

#[tokio::test(start_paused = true)]
async fn one_window_too_many_fails_with_the_name_of_the_stage() {
    let (upstream, running, downstream) = counting(Fail, 0);
    upstream.push(THREE_KEYS);
    assert_eq!(
        downstream.pull(9).await,
        [('a', 0, 2, true), ('b', 0, 1, true)]
    );
    let error = downstream.outcome().unwrap().unwrap_err();
    assert_eq!(
        (error.stage(), error.kind()),
        ("count", ErrorKind::Overflow)
    );
    assert_eq!(discarded(&running, "count", Reason::Failed), 1);
    assert_eq!(upstream.abandoned(), [3]);
}

#[tokio::test(start_paused = true)]
async fn a_dropping_policy_counts_every_item_that_it_gives_up() {
    let cases = [
        (counting(DropNewest, 0), ['a', 'b'], 1),
        (counting(DropOldest, 0), ['b', 'c'], 2),
    ];
    for ((upstream, running, downstream), kept, lost) in cases {
        upstream.push(THREE_KEYS);
        upstream.complete();
        let keys: Vec<_> = downstream.pull(9).await.iter().map(|w| w.0).collect();
        assert_eq!(keys, kept);
        assert_eq!(discarded(&running, "count", Reason::Overflow), lost);
    }
}
