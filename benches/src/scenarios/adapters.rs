//! Sources and sinks beside their counterparts in futures, tokio and tokio-stream.

use std::future::ready;
use std::hint::black_box;

use dataflow_ops::prelude::*;
use dataflow_ops::{Consumer, Terminal};
use futures::{FutureExt, StreamExt, sink, stream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::PollSender;

use super::operators::{plain, source, versus};
use super::{bound, in_graph, throughput};
use crate::tick::{Tick, ticks};
use crate::{Contender, Scenario};

/// Two ways to end a stream. `check` reads what either came to.
fn ending<P, C, F>(
    name: &str,
    items: u64,
    ours: fn(u64) -> Terminal<P, C>,
    peer: fn(u64) -> F,
    check: fn(C::Output) -> u64,
) -> Scenario
where
    P: Publisher + Send + 'static,
    C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
    F: Future<Output = C::Output> + Send + 'static,
{
    let ours = Contender::ours(move |n| async move { check(in_graph(ours(black_box(n))).await) });
    let peer = Contender::new("futures", move |n| async move {
        check(peer(black_box(n)).await)
    });
    throughput(format!("op/{name}"), items, ours, vec![peer])
}

fn keep(tick: Tick) {
    black_box(Tick::add_to(0, tick));
}

fn filled_channel(items: u64) -> mpsc::Receiver<Tick> {
    let (sender, receiver) = mpsc::channel(1024);
    tokio::spawn(async move {
        for tick in ticks(items) {
            sender.send(tick).await.expect("the consumer is there");
        }
    });
    receiver
}

fn emptied_channel() -> mpsc::Sender<Tick> {
    let (sender, receiver) = mpsc::channel(1024);
    tokio::spawn(ReceiverStream::new(receiver).map(keep).count());
    sender
}

fn step((next, end): (u64, u64)) -> impl Future<Output = Option<(Tick, (u64, u64))>> {
    ready((next < end).then(|| (Tick::new(next), (next + 1, end))))
}

pub fn all() -> Vec<Scenario> {
    const N: u64 = 30_000_000;
    let nothing = |()| 0;
    vec![
        versus(
            "from_stream",
            N,
            |n| from_stream(plain(n)),
            ("futures", plain),
        ),
        versus(
            "unfold",
            N,
            |n| unfold((0, n), step),
            ("futures", |n| stream::unfold((0, n), step)),
        ),
        versus(
            "from_receiver",
            1_000_000,
            |n| from_receiver(filled_channel(n)),
            ("tokio-stream", |n| ReceiverStream::new(filled_channel(n))),
        ),
        ending(
            "for_each",
            N,
            |n| source(n).for_each(keep),
            |n| plain(n).map(keep).for_each(ready),
            nothing,
        ),
        ending(
            "for_each_async",
            N,
            |n| source(n).for_each_async(async |tick| keep(tick)),
            |n| plain(n).for_each(async |tick| keep(tick)),
            nothing,
        ),
        ending(
            "count",
            N,
            |n| source(n).map(keep).count(),
            |n| plain(n).map(keep).count().map(|count| count as u64),
            |count| count,
        ),
        ending(
            "collect",
            2_000_000,
            |n| source(n).collect(bound(n as usize)),
            |n| plain(n).collect(),
            |ticks| ticks.into_iter().fold(0, Tick::add_to),
        ),
        ending(
            "forward",
            N,
            |n| source(n).map(keep).forward(capacity!(64), sink::drain()),
            |n| plain(n).map(keep).map(Ok).forward(sink::drain()).map(drop),
            nothing,
        ),
        ending(
            "into_sender",
            1_000_000,
            |n| source(n).into_sender(emptied_channel()),
            |n| {
                plain(n)
                    .map(Ok)
                    .forward(PollSender::new(emptied_channel()))
                    .map(drop)
            },
            nothing,
        ),
    ]
}
