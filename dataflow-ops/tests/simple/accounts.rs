//! What operators tell the plan, and their discard hooks.

use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use dataflow_ops::Plan;
use dataflow_ops::overload::{InFlight, Stamped};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};

use crate::{SECOND, discarded, pass_millis, probe};

fn hook<T: Send>() -> (impl FnMut(T, Reason) + Send, Receiver<(T, Reason)>) {
    let (report, reports) = sync_channel(16);
    (
        move |item, reason| report.send((item, reason)).unwrap(),
        reports,
    )
}

#[tokio::test(start_paused = true)]
async fn debounce_shows_what_it_replaces_and_what_it_holds_when_cancelled() {
    let ((source, upstream), (hook, seen)) = (probe_publisher(), hook());
    let (mut running, _downstream) = probe(source.debounce(SECOND).on_discard(hook));
    upstream.push([1, 2]);
    idle().await;
    running.cancel();
    running.wait().await.unwrap_err();
    assert_eq!(
        Vec::from_iter(seen),
        [(1, Reason::Superseded), (2, Reason::Cancelled)]
    );
    assert_eq!(
        (upstream.settled(), upstream.abandoned()),
        (vec![0], vec![1])
    );
    assert_eq!(discarded(&running, "debounce", Reason::Cancelled), 1);
}

#[tokio::test(start_paused = true)]
async fn windows_show_late_items_and_those_that_find_no_place() {
    let (hook, seen) = hook();
    let windows = from_iter([('a', 5), ('a', 1), ('b', 5)]).tumbling_windows(
        Capacity::ONE,
        DropNewest,
        Tumbling::new(SECOND),
        |&(key, second)| (key, Duration::from_secs(second)),
        drop,
        |(), _| (),
    );
    let (running, downstream) = probe(windows.on_discard(hook).named("bars"));
    assert_eq!(downstream.pull(9).await.len(), 1);
    assert_eq!(
        Vec::from_iter(seen),
        [(('a', 1), Reason::Expired), (('b', 5), Reason::Overflow)]
    );
    let counts = [Reason::Expired, Reason::Overflow].map(|why| discarded(&running, "bars", why));
    assert_eq!(counts, [1, 1]);
}

#[tokio::test]
async fn shed_shows_what_it_gives_up() {
    let (hook, seen) = hook();
    let classes = from_iter([Priority::Low, Priority::Critical]);
    let gate = classes.shed(
        InFlight::new(Capacity::ONE),
        Shedding::new(0.0, 0.0),
        |&class| class,
    );
    assert_eq!(gate.on_discard(hook).count().await, Ok(1));
    assert_eq!(Vec::from_iter(seen), [(Priority::Low, Reason::Shed)]);
}

#[tokio::test(start_paused = true)]
async fn expire_shows_what_is_too_old() {
    let ((hook, seen), old) = (hook(), Stamped::now(1));
    pass_millis(2000).await;
    let fresh = from_iter([old, Stamped::now(2)]).expire(SECOND);
    assert_eq!(fresh.on_discard(hook).count().await, Ok(1));
    assert_eq!(Vec::from_iter(seen), [(old, Reason::Expired)]);
}

#[test]
fn a_table_of_keys_is_sized_by_its_entries_and_not_by_the_items() {
    let mut plan = Plan::default();
    let changes = once(0_u8).distinct_until_changed_by(capacity!(10), |_| ([0_u64; 8], 0_u64));
    changes.describe(&mut plan);
    let node = plan.nodes().last().unwrap();
    assert_eq!(node.bytes, 10 * (72 + size_of::<usize>() as u64));
}
