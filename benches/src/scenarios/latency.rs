//! How long a finished item takes to reach an idle consumer, one hop away.

use std::pin::pin;
use std::time::{Duration, Instant};

use dataflow_ops::prelude::*;
use futures::{Stream, StreamExt, stream};

use super::in_graph;
use crate::scenario::Computed;
use crate::{Contender, Measure, Scenario};

const SLOW_ITEM: Duration = Duration::from_micros(200);

/// An item's number, and when it was finished.
type Stamped = (u64, Instant);

fn record(mut computed: Computed, (number, finished): Stamped) -> Computed {
    computed.delays.push(finished.elapsed());
    computed.checksum += number;
    computed
}

fn with_room(items: u64) -> Computed {
    Computed {
        delays: Vec::with_capacity(items as usize),
        ..Computed::default()
    }
}

fn scenario<S>(name: &'static str, quantile: f64, items: u64, source: fn(u64) -> S) -> Scenario
where
    S: Stream<Item = Stamped> + Send + 'static,
{
    let ours = move |items| async move {
        let edge = from_stream(source(items))
            .edge("hop")
            .bounded(capacity!(1024), Wait);
        in_graph(edge.fold(with_room(items), record)).await
    };
    // A producer that never waits has to yield, or the consumer that it wakes cannot run.
    let peer = move |yields: bool, items| async move {
        let (sender, mut receiver) = tokio::sync::mpsc::channel(1024);
        tokio::spawn(async move {
            let mut source = pin!(source(items));
            while let Some(item) = source.next().await {
                sender.send(item).await.expect("the consumer is there");
                if yields {
                    tokio::task::yield_now().await;
                }
            }
        });
        let mut computed = with_room(items);
        while let Some(item) = receiver.recv().await {
            computed = record(computed, item);
        }
        computed
    };
    Scenario {
        name,
        measure: Measure::Latency(quantile),
        items,
        ours: Contender::new("dataflow", ours),
        peers: vec![
            Contender::new("tokio mpsc", move |items| peer(false, items)),
            Contender::new("tokio mpsc, yielding after each", move |items| {
                peer(true, items)
            }),
        ],
    }
}

fn finish_after(work: Duration, number: u64) -> Stamped {
    let start = Instant::now();
    while start.elapsed() < work {}
    (number, Instant::now())
}

/// The 99th percentile at 1,000 items a second.
pub fn idle() -> Scenario {
    scenario("idle_latency", 0.99, 2000, |items| {
        let timer = tokio::time::interval(Duration::from_millis(1));
        let timer = tokio_stream::wrappers::IntervalStream::new(timer);
        stream::iter(0..items)
            .zip(timer)
            .map(|(number, _)| (number, Instant::now()))
    })
}

/// The median behind a stage that takes 200 us an item.
pub fn behind_slow_stage() -> Scenario {
    scenario("slow_stage_latency", 0.5, 500, |items| {
        stream::iter(0..items).map(|number| finish_after(SLOW_ITEM, number))
    })
}

/// The worst case when a fast stage suddenly takes 200 us for each of its last 64 items.
pub fn after_slowdown() -> Scenario {
    scenario("slowdown_latency", 1.0, 20_000, |items| {
        stream::iter(0..items).map(move |number| {
            let work = if number + 64 < items {
                Duration::ZERO
            } else {
                SLOW_ITEM
            };
            finish_after(work, number)
        })
    })
}
