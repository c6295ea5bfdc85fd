use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use dataflow_ops::prelude::*;
use dataflow_ops::sink::InletSink;
use dataflow_ops::testkit::{Tokens, idle, probe_publisher};
use dataflow_ops::{ErrorKind, SendError};
use futures::{Sink, SinkExt as _};
use parking_lot::Mutex;
use tokio::sync::mpsc::channel;

use crate::{SECOND, discarded, launch, live_tasks, pass_millis, probe};

/// A sink that takes any number of items, and flushes only when the test says how.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<DiskState>>);

#[derive(Default)]
struct DiskState {
    written: Vec<u8>,
    next_flush: Option<Flushed>,
    task: Option<Waker>,
    is_closed: bool,
}

type Flushed = Result<(), &'static str>;

impl Disk {
    async fn end_flush(&self, result: Flushed) {
        self.0.lock().next_flush = Some(result);
        self.0
            .lock()
            .task
            .take()
            .expect("a flush is pending")
            .wake();
        idle().await;
    }
}

impl Sink<u8> for Disk {
    type Error = &'static str;

    fn poll_ready(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Flushed> {
        Poll::Ready(Ok(()))
    }

    fn start_send(self: Pin<&mut Self>, item: u8) -> Flushed {
        self.0.lock().written.push(item);
        Ok(())
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Flushed> {
        let mut disk = self.0.lock();
        disk.task = Some(cx.waker().clone());
        disk.next_flush.take().map_or(Poll::Pending, Poll::Ready)
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Flushed> {
        self.0.lock().is_closed = true;
        Poll::Ready(Ok(()))
    }
}

#[tokio::test(start_paused = true)]
async fn forward_settles_only_what_is_flushed_and_bounds_the_rest() {
    let ((source, upstream), disk) = (probe_publisher(), Disk::default());
    let (mut running, _) = launch(source.forward(capacity!(3), disk.clone()));
    upstream.push(0..5);
    upstream.complete();
    idle().await;
    assert_eq!((upstream.emitted(), upstream.settled()), (3, vec![]));
    disk.end_flush(Ok(())).await;
    assert_eq!((upstream.emitted(), upstream.settled()), (5, vec![0, 1, 2]));
    assert!(!disk.0.lock().is_closed);
    disk.end_flush(Ok(())).await;
    assert_eq!(running.wait().await, Ok(()));
    assert_eq!(disk.0.lock().written, [0, 1, 2, 3, 4]);
    assert_eq!((upstream.settled().len(), live_tasks()), (5, 0));
    assert!(disk.0.lock().is_closed);
}

#[tokio::test(start_paused = true)]
async fn a_failed_flush_settles_nothing() {
    let ((source, upstream), disk) = (probe_publisher(), Disk::default());
    let (mut running, _) = launch(source.forward(capacity!(3), disk.clone()));
    upstream.push(0..2);
    idle().await;
    disk.end_flush(Err("disk full")).await;
    assert_eq!(
        running.wait().await.unwrap_err().to_string(),
        "`sink` failed: disk full"
    );
    assert_eq!(discarded(&running, "sink", Reason::Failed), 2);
    assert_eq!(upstream.abandoned(), [0, 1]);
    assert!(upstream.is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn a_failed_input_is_flushed_but_does_not_look_complete() {
    let ((source, upstream), disk) = (probe_publisher(), Disk::default());
    let (mut running, _) = launch(source.forward(capacity!(3), disk.clone()));
    upstream.push([1]);
    upstream.fail("broken");
    idle().await;
    disk.end_flush(Ok(())).await;
    assert_eq!(running.wait().await.unwrap_err().stage(), "probe");
    assert_eq!(upstream.settled(), [0]);
    assert!(!disk.0.lock().is_closed);
}

#[tokio::test(start_paused = true)]
async fn a_full_channel_slows_the_source_and_a_closed_one_ends_it() {
    let ((source, upstream), (sender, mut receiver)) = (probe_publisher(), channel(2));
    let (mut running, _) = launch(source.into_sender(sender));
    upstream.push(0..);
    assert_eq!(receiver.recv().await, Some(0));
    idle().await;
    assert_eq!(
        (upstream.settled(), upstream.outstanding()),
        (vec![0, 1, 2], vec![3])
    );
    drop(receiver);
    assert_eq!(running.wait().await.unwrap_err().stage(), "sink");
    assert_eq!((upstream.abandoned(), live_tasks()), (vec![3], 0));
}

#[tokio::test(start_paused = true)]
async fn an_async_call_is_settled_when_it_ends_and_not_when_it_is_cancelled() {
    let ((source, upstream), tokens) = (probe_publisher(), Tokens::default());
    let (mut running, _) = launch(source.for_each_async(|token| async {
        tokio::time::sleep(SECOND).await;
        drop(token);
    }));
    let maker = tokens.clone();
    upstream.push((0..).map(move |n| maker.make(n)));
    pass_millis(2500).await;
    running.cancel();
    running.wait().await.unwrap_err();
    assert_eq!(
        (upstream.settled(), upstream.abandoned()),
        (vec![0, 1], vec![2])
    );
    assert_eq!(discarded(&running, "sink", Reason::Cancelled), 1);
    assert_eq!((tokens.peak(), tokens.alive(), live_tasks()), (1, 0, 0));
}

#[tokio::test(start_paused = true)]
async fn collect_settles_its_items_only_if_it_gives_them() {
    for (pushed, settled) in [(3, 3), (9, 0)] {
        let (source, upstream) = probe_publisher();
        upstream.push(0..pushed);
        upstream.complete();
        let collected = source.collect(capacity!(3)).await;
        assert_eq!(collected.ok(), (pushed == 3).then(|| vec![0, 1, 2]));
        assert_eq!(upstream.settled().len(), settled);
        assert_eq!(
            (upstream.emitted(), upstream.outstanding()),
            (pushed.min(4), vec![])
        );
    }
}

#[tokio::test]
async fn first_takes_one_item_and_cancels() {
    let (source, upstream) = probe_publisher();
    upstream.push(5..);
    assert_eq!(source.first().await, Ok(Some(5)));
    assert_eq!((upstream.emitted(), upstream.settled()), (1, vec![0]));
    assert!(upstream.is_cancelled());
}

#[tokio::test]
async fn after_an_error_last_leaves_unsettled_the_item_that_it_never_gave() {
    let broken = || {
        let (source, upstream) = probe_publisher();
        upstream.push(0..3);
        upstream.fail("broken");
        (source, upstream)
    };
    let (source, upstream) = broken();
    assert_eq!(source.last().await.unwrap_err().stage(), "probe");
    assert_eq!(
        (upstream.settled(), upstream.abandoned()),
        (vec![0, 1], vec![2])
    );

    let (source, upstream) = broken();
    assert_eq!(source.count().await.unwrap_err().stage(), "probe");
    assert_eq!(upstream.settled(), [0, 1, 2]);
}

#[tokio::test(start_paused = true)]
async fn an_inlet_as_a_sink_waits_for_room_and_completes_when_closed() {
    let (sender, numbers) = inlet("numbers").bounded(capacity!(2), Wait);
    let (_running, downstream) = probe(numbers);
    let mut sink = InletSink::new(sender);
    for n in 1..=3 {
        sink.feed(n).await.unwrap();
    }
    assert!(tokio::time::timeout(SECOND, sink.flush()).await.is_err());
    downstream.request(9);
    sink.close().await.unwrap();
    idle().await;
    assert_eq!(
        (downstream.take(), downstream.outcome()),
        (vec![1, 2, 3], Some(Ok(())))
    );
    assert_eq!(sink.send(4).await, Err(SendError::Closed(4)));
}

#[tokio::test]
async fn an_inlet_as_a_sink_fails_only_for_an_item_that_is_handed_back() {
    let (dropping, _unread) = inlet("a").bounded(capacity!(1), DropNewest);
    let (rejecting, _unread) = inlet("b").bounded(capacity!(1), Reject);
    for (sender, second) in [(dropping, Ok(())), (rejecting, Err(SendError::Full(2)))] {
        let mut sink = InletSink::new(sender);
        assert_eq!((sink.send(1).await, sink.send(2).await), (Ok(()), second));
    }
}

#[tokio::test(start_paused = true)]
async fn every_sink_is_one_node_under_the_name_that_it_was_given() {
    let mut graph = Graph::new();
    graph.sink("a", once(1).collect(capacity!(2)));
    graph.sink("b", once(1).forward(capacity!(3), Disk::default()));
    graph.sink("c", once(1).into_sender(channel(1).0));
    graph.sink("d", once(1).for_each_async(async |_| ()));
    let plan = graph.plan();
    let nodes = plan.nodes().iter().filter(|node| node.name != "once");
    let sinks = Vec::from_iter(nodes.map(|node| (&*node.name, node.holds)));
    assert_eq!(sinks, [("a", 2), ("b", 3), ("c", 1), ("d", 1)]);
}

#[tokio::test(start_paused = true)]
async fn collect_overflows_in_the_sinks_name_and_counts_what_it_never_gave() {
    let (mut running, _) = launch(from_iter(0..).collect(capacity!(3)));
    let error = running.wait().await.unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("sink", ErrorKind::Overflow));
    let counts = [Reason::Failed, Reason::Cancelled].map(|why| discarded(&running, "sink", why));
    assert_eq!(counts, [1, 3]);
}

#[tokio::test(start_paused = true)]
async fn an_item_on_which_a_sink_panics_is_counted_once() {
    let at_once = launch(from_iter(0..).for_each(|n| assert!(n < 2)));
    let later = launch(from_iter(0..).for_each_async(async |n| {
        pass_millis(1).await;
        assert!(n < 2);
    }));
    let broken = futures::sink::drain().with(async |n| {
        assert!(n < 2);
        Ok::<_, std::convert::Infallible>(())
    });
    let foreign = launch(from_iter(0..).forward(Capacity::ONE, broken));
    for (mut running, _) in [at_once, later, foreign] {
        assert_eq!(running.wait().await.unwrap_err().stage(), "sink");
        let snapshot = running.snapshot();
        let counts = Vec::from_iter(snapshot.stage("sink").unwrap().discarded.iter());
        assert_eq!(counts, [(Reason::Failed, 1)]);
    }
}
