use std::sync::Arc;

use dataflow_ops::prelude::*;
use dataflow_ops::source::{empty, from_receiver, interval, once, unfold};
use dataflow_ops::testkit::{Tokens, idle};
use tokio::sync::mpsc::channel;

use crate::{SECOND, discarded, live_tasks, pass_millis, probe};

#[tokio::test(start_paused = true)]
async fn completion_needs_no_demand() {
    let (_empty, nothing) = probe(empty::<u8>());
    let (_once, one) = probe(once(7));
    idle().await;
    assert_eq!((nothing.outcome(), one.outcome()), (Some(Ok(())), None));
    assert_eq!(one.pull(1).await, [7]);
    assert_eq!((one.outcome(), live_tasks()), (Some(Ok(())), 0));
}

#[tokio::test(start_paused = true)]
async fn unfold_works_only_on_demand_and_drops_its_state_at_a_drain() {
    let tokens = Tokens::default();
    let made = unfold(tokens.clone(), |tokens| async {
        let token = tokens.make(0);
        tokio::time::sleep(SECOND).await;
        Some((token.value(), tokens))
    });
    let (mut running, downstream) = probe(made);
    pass_millis(5000).await;
    assert_eq!(tokens.peak(), 0);
    downstream.request(2);
    pass_millis(1500).await;
    assert_eq!((downstream.take().len(), tokens.alive()), (1, 1));
    running.drain();
    assert_eq!(running.wait().await, Ok(()));
    assert_eq!((tokens.alive(), live_tasks()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn an_interval_ticks_on_past_a_stalled_sink() {
    let began = tokio::time::Instant::now();
    let (mut running, downstream) = probe(interval("ticks", SECOND).on_backpressure_latest());
    pass_millis(9500).await;
    assert_eq!(downstream.pull(1).await, [began + 9 * SECOND]);
    assert_eq!(
        running.snapshot().edge("ticks").unwrap().discarded[Reason::Superseded],
        9
    );
    running.drain();
    assert_eq!(running.wait().await, Ok(()));
    assert_eq!(live_tasks(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_drain_delivers_all_that_a_channel_has_accepted() {
    let (sender, receiver) = channel(4);
    let (running, downstream) = probe(from_receiver(receiver));
    sender.send(1).await.unwrap();
    let reserved = sender.reserve().await.unwrap();
    running.drain();
    assert_eq!(downstream.pull(1).await, [1]);
    assert!(sender.is_closed());
    reserved.send(2);
    assert_eq!(downstream.pull(1).await, [2]);
    assert_eq!((downstream.outcome(), live_tasks()), (Some(Ok(())), 0));
}

#[tokio::test(start_paused = true)]
async fn cancelling_a_channel_counts_and_drops_what_is_in_it() {
    let (item, (sender, receiver)) = (Arc::new(()), channel(4));
    let (running, downstream) = probe(from_receiver(receiver));
    for _ in 0..3 {
        sender.send(item.clone()).await.unwrap();
    }
    assert_eq!(downstream.pull(1).await.len(), 1);
    downstream.cancel();
    idle().await;
    assert_eq!(discarded(&running, "from_receiver", Reason::Cancelled), 2);
    assert_eq!((Arc::strong_count(&item), live_tasks()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn a_stream_with_no_more_items_completes_only_when_it_ends() {
    // The second half of a `concat` is polled without demand until its turn.
    let endless = from_iter(0..5000).concat(from_stream(futures::stream::pending()));
    let patience = std::time::Duration::from_secs(60);
    assert!(
        tokio::time::timeout(patience, endless.count())
            .await
            .is_err()
    );
}
