//! Each operator beside its counterpart in futures or tokio-stream, within one task.

use std::future::ready;
use std::hint::black_box;
use std::time::Duration;

use dataflow_ops::prelude::*;
use futures::{Stream, StreamExt, stream};

use super::in_graph;
use crate::tick::{Tick, share, ticks};
use crate::{Contender, Measure, Scenario};

const MINUTE: Duration = Duration::from_secs(60);

/// Two ways to make the same ticks out of so many others.
fn versus<P, S>(
    name: &'static str,
    items: u64,
    ours: fn(u64) -> P,
    (peer_name, peer): (&str, fn(u64) -> S),
) -> Scenario
where
    P: Publisher<Item = Tick, Receipt = ()> + Send + 'static,
    S: Stream<Item = Tick> + Send + 'static,
{
    // The faster of the two libraries' folds.
    let fold = |ticks| tokio_stream::StreamExt::fold(ticks, 0, Tick::add_to);
    Scenario {
        name,
        measure: Measure::Throughput,
        items,
        ours: Contender::new("dataflow", move |items| async move {
            in_graph(ours(black_box(items)).fold(0, Tick::add_to)).await
        }),
        peers: vec![Contender::new(peer_name, move |items| async move {
            fold(peer(black_box(items))).await
        })],
    }
}

fn source(items: u64) -> impl Publisher<Item = Tick, Receipt = ()> + Send {
    from_iter(ticks(items))
}

fn plain(items: u64) -> impl Stream<Item = Tick> + Send + Unpin {
    stream::iter(ticks(items))
}

fn combine(first: Tick, second: Tick) -> Tick {
    let ask = first.ask ^ second.bid;
    Tick { ask, ..first }
}

fn summarise(batch: Vec<Tick>) -> Tick {
    let bid = batch.into_iter().fold(0, Tick::add_to);
    Tick {
        bid,
        ..Tick::default()
    }
}

fn running_high(high: &mut u64, tick: Tick) -> Option<Tick> {
    *high = tick.bid.max(*high);
    Some(Tick { ask: *high, ..tick })
}

fn burst_of(tick: Tick, length: u64) -> impl Iterator<Item = Tick> {
    (0..length).map(move |n| Tick::new(tick.sequence + n))
}

/// Waits once, as a call to anything outside does.
async fn call(tick: Tick) -> Tick {
    let mut waited = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut waited, true) {
            return std::task::Poll::Ready(tick);
        }
        cx.waker().wake_by_ref();
        std::task::Poll::Pending
    })
    .await
}

pub fn all() -> Vec<Scenario> {
    vec![
        versus(
            "scan",
            20_000_000,
            |n| source(n).scan(0, running_high),
            ("futures", |n| {
                plain(n).scan(0, |high, tick| ready(running_high(high, tick)))
            }),
        ),
        versus(
            "flat_map",
            5_000_000,
            |n| source(n).flat_map(|tick| burst_of(tick, tick.bid % 8)),
            ("futures", |n| {
                plain(n).flat_map(|tick| stream::iter(burst_of(tick, tick.bid % 8)))
            }),
        ),
        versus(
            "chunks",
            10_000_000,
            |n| source(n).chunks(capacity!(64)).map(summarise),
            ("futures", |n| plain(n).chunks(64).map(summarise)),
        ),
        versus(
            "chunks_timeout",
            10_000_000,
            |n| {
                source(n)
                    .chunks_timeout(capacity!(64), MINUTE)
                    .map(summarise)
            },
            ("tokio-stream", |n| {
                tokio_stream::StreamExt::chunks_timeout(plain(n), 64, MINUTE).map(summarise)
            }),
        ),
        versus(
            "timeout",
            2_000_000,
            |n| source(n).timeout(MINUTE),
            ("tokio-stream", |n| {
                tokio_stream::StreamExt::timeout(plain(n), MINUTE).map(Result::unwrap)
            }),
        ),
        versus(
            "concat",
            20_000_000,
            |n| source(n / 2).concat(source(n / 2)),
            ("futures", |n| plain(n / 2).chain(plain(n / 2))),
        ),
        versus(
            "zip",
            10_000_000,
            |n| source(n).zip(source(n)).map(|(a, b)| combine(a, b)),
            ("futures", |n| {
                plain(n).zip(plain(n)).map(|(a, b)| combine(a, b))
            }),
        ),
        versus(
            "merge",
            4_000_000,
            |n| merge((0..40).map(|part| from_iter(share(n, part, 40)))),
            ("futures select_all", |n| {
                stream::select_all((0..40).map(|part| stream::iter(share(n, part, 40))))
            }),
        ),
        versus(
            "map_async",
            2_000_000,
            |n| source(n).map_async(capacity!(64), ready),
            ("futures buffered", |n| plain(n).map(ready).buffered(64)),
        ),
        versus(
            "map_async_waiting",
            1_000_000,
            |n| source(n).map_async(capacity!(64), call),
            ("futures buffered", |n| plain(n).map(call).buffered(64)),
        ),
        versus(
            "map_async_unordered",
            1_000_000,
            |n| source(n).map_async(capacity!(64), call).unordered(),
            ("futures buffer_unordered", |n| {
                plain(n).map(call).buffer_unordered(64)
            }),
        ),
        versus(
            "concat_map",
            500_000,
            |n| source(n).concat_map(|tick| from_iter(burst_of(tick, 16))),
            ("futures flat_map", |n| {
                plain(n).flat_map(|tick| stream::iter(burst_of(tick, 16)))
            }),
        ),
        versus(
            "flat_map_merge",
            100_000,
            |n| source(n).flat_map_merge(capacity!(8), |tick| from_iter(burst_of(tick, 16))),
            ("futures flat_map_unordered", |n| {
                plain(n).flat_map_unordered(8, |tick| stream::iter(burst_of(tick, 16)))
            }),
        ),
        versus(
            "boxed",
            20_000_000,
            |n| black_box(source(n).boxed()),
            ("futures boxed", |n| black_box(plain(n).boxed())),
        ),
    ]
}
