//! Each operator beside its counterpart in futures or tokio-stream, within one task.

use std::future::{pending, ready};
use std::hint::black_box;
use std::time::Duration;

use dataflow_ops::prelude::*;
use futures::stream::PollNext;
use futures::{Stream, StreamExt, stream};

use super::fused::{is_firm, widen};
use super::{in_graph, throughput};
use crate::tick::{Tick, share, ticks};
use crate::{Contender, Scenario};

const MINUTE: Duration = Duration::from_secs(60);

/// Two ways to make the same ticks out of so many others.
pub fn versus<P, S>(
    name: &str,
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
    let ours = Contender::ours(move |items| async move {
        in_graph(ours(black_box(items)).fold(0, Tick::add_to)).await
    });
    let peer = Contender::new(peer_name, move |items| async move {
        fold(peer(black_box(items))).await
    });
    throughput(format!("op/{name}"), items, ours, vec![peer])
}

pub fn source(items: u64) -> impl Publisher<Item = Tick, Receipt = ()> + Send {
    from_iter(ticks(items))
}

pub fn plain(items: u64) -> impl Stream<Item = Tick> + Send + Unpin {
    stream::iter(ticks(items))
}

pub fn combine(first: Tick, second: Tick) -> Tick {
    let ask = first.ask ^ second.bid;
    Tick { ask, ..first }
}

pub fn summarise(batch: Vec<Tick>) -> Tick {
    let bid = batch.into_iter().fold(0, Tick::add_to);
    Tick {
        bid,
        ..Tick::default()
    }
}

pub fn running_high(high: &mut u64, tick: Tick) -> Option<Tick> {
    *high = tick.bid.max(*high);
    Some(Tick { ask: *high, ..tick })
}

pub fn burst_of(tick: Tick, length: u64) -> impl Iterator<Item = Tick> {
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

fn merging<const INPUTS: u64>() -> Scenario {
    versus(
        &format!("merge/{INPUTS}"),
        4_000_000,
        |n| merge((0..INPUTS).map(|part| from_iter(share(n, part, INPUTS)))),
        ("futures select_all", |n| {
            stream::select_all((0..INPUTS).map(|part| stream::iter(share(n, part, INPUTS))))
        }),
    )
}

fn is_early(tick: &Tick) -> bool {
    tick.bid_size < 1 << 40
}

fn number((index, tick): (impl TryInto<u64>, Tick)) -> Tick {
    let ask = index.try_into().unwrap_or(0);
    Tick { ask, ..tick }
}

fn checked(tick: Tick) -> Result<Tick, &'static str> {
    is_early(&tick).then_some(tick).ok_or("too late")
}

fn firm(tick: Tick) -> Option<Tick> {
    is_firm(&tick).then(|| widen(tick))
}

/// Those that take one item at a time and keep none.
fn steps() -> Vec<Scenario> {
    const N: u64 = 30_000_000;
    vec![
        versus(
            "map",
            N,
            |n| source(n).map(widen),
            ("futures", |n| plain(n).map(widen)),
        ),
        versus(
            "filter",
            N,
            |n| source(n).filter(is_firm),
            ("tokio-stream", |n| {
                tokio_stream::StreamExt::filter(plain(n), is_firm)
            }),
        ),
        versus(
            "filter_map",
            N,
            |n| source(n).filter_map(firm),
            ("tokio-stream", |n| {
                tokio_stream::StreamExt::filter_map(plain(n), firm)
            }),
        ),
        versus(
            "try_map",
            N,
            |n| source(n).try_map(checked),
            ("futures", |n| plain(n).map(checked).map(Result::unwrap)),
        ),
        versus(
            "inspect",
            N,
            |n| source(n).inspect(|tick| _ = black_box(tick.bid)),
            ("futures", |n| {
                plain(n).inspect(|tick| _ = black_box(tick.bid))
            }),
        ),
        versus(
            "enumerate",
            N,
            |n| source(n).enumerate().map(number),
            ("futures", |n| plain(n).enumerate().map(number)),
        ),
        versus(
            "take",
            N,
            |n| source(2 * n).take(n as usize),
            ("futures", |n| plain(2 * n).take(n as usize)),
        ),
        versus(
            "take_while",
            N,
            |n| source(n).take_while(is_early),
            ("tokio-stream", |n| {
                tokio_stream::StreamExt::take_while(plain(n), is_early)
            }),
        ),
        versus(
            "take_until",
            N,
            |n| source(n).take_until(pending::<()>()),
            ("futures", |n| plain(n).take_until(pending::<()>())),
        ),
        versus(
            "skip",
            N,
            |n| source(n).skip(n as usize / 2),
            ("futures", |n| plain(n).skip(n as usize / 2)),
        ),
        versus(
            "skip_while",
            N,
            |n| source(n).skip_while(|tick| tick.sequence < 100),
            ("tokio-stream", |n| {
                tokio_stream::StreamExt::skip_while(plain(n), |tick| tick.sequence < 100)
            }),
        ),
        versus(
            "map_err",
            N,
            |n| source(n).map_err(|error| error),
            ("futures", |n| {
                futures::TryStreamExt::map_err(plain(n).map(Ok::<_, Error>), |error| error)
                    .map(Result::unwrap)
            }),
        ),
    ]
}

pub fn all() -> Vec<Scenario> {
    steps().into_iter().chain(others()).collect()
}

fn others() -> Vec<Scenario> {
    vec![
        versus(
            "ready_chunks",
            10_000_000,
            |n| {
                source(n)
                    .ready_chunks(capacity!(64))
                    .flat_map(|batch| batch)
            },
            ("futures", |n| {
                plain(n).ready_chunks(64).flat_map(stream::iter)
            }),
        ),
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
        merging::<2>(),
        merging::<40>(),
        merging::<1000>(),
        versus(
            "merge_by_priority",
            10_000_000,
            |n| merge_by_priority([source(n / 2), source(n / 2)]),
            ("futures select_with_strategy", |n| {
                stream::select_with_strategy(plain(n / 2), plain(n / 2), |(): &mut ()| {
                    PollNext::Left
                })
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
    ]
}
