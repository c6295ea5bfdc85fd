//! One job through each interface: fused into one task, and with a hop between two.

use std::hint::black_box;

use dataflow_ops::prelude::*;
use futures::{Stream, StreamExt};

use super::edges::channels_into_one;
use super::fused::{chain, is_firm, resize, stream_peers, widen};
use super::{in_graph, throughput};
use crate::tick::{Tick, ticks};
use crate::{Contender, Scenario};

/// A publisher of ticks that can run in any task.
trait Ticks: Publisher<Item = Tick, Receipt = ()> + Send + 'static {}

impl<P: Publisher<Item = Tick, Receipt = ()> + Send + 'static> Ticks for P {}

fn hop(items: u64) -> Edge<Tick> {
    from_iter(ticks(items))
        .edge("hop")
        .bounded(capacity!(1024), Wait)
}

async fn bare(ticks: impl Ticks) -> u64 {
    let sum = ticks.fold(0, Tick::add_to).await;
    sum.expect("the stream does not fail")
}

async fn boxed(ticks: impl Ticks) -> u64 {
    in_graph(black_box(ticks.boxed()).fold(0, Tick::add_to)).await
}

async fn through_a_stream(ticks: impl Ticks) -> u64 {
    let (mut ticks, mut sum) = (ticks.into_stream(), 0);
    while let Some(tick) = ticks.next().await {
        sum = Tick::add_to(sum, tick.expect("the stream does not fail"));
    }
    sum
}

#[derive(Default)]
struct OneAtATime(Option<Subscription>, u64);

impl Subscriber<Tick> for OneAtATime {
    fn on_subscribe(&mut self, subscription: Subscription) {
        self.0.insert(subscription).request(1);
    }

    fn on_next(&mut self, tick: Tick) {
        self.1 = Tick::add_to(self.1, tick);
        self.0
            .iter()
            .for_each(|subscription| subscription.request(1));
    }

    fn on_error(&mut self, _: Error) {}

    fn on_complete(&mut self) {}
}

async fn through_a_subscriber(ticks: impl Ticks) -> u64 {
    in_graph(ticks.subscribe(OneAtATime::default())).await.1
}

async fn through_an_inlet(items: u64) -> u64 {
    let (sender, edge) = inlet("hop").bounded(capacity!(1024), Wait);
    tokio::spawn(async move {
        for tick in ticks(items) {
            sender.send(tick).await.expect("the stream is open");
        }
    });
    in_graph(edge.fold(0, Tick::add_to)).await
}

async fn sum_of(graph: Graph, sum: dataflow_ops::Output<u64>) -> u64 {
    let _running = graph.run().expect("the graph starts");
    sum.await.expect("the graph completes")
}

async fn declared_fused(items: u64) -> u64 {
    let declared = pipeline! {
        from_iter(ticks(black_box(items))) -> map(widen) -> filter(is_firm) -> map(resize)
            -> sink sum: fold(0, Tick::add_to);
    };
    sum_of(declared.graph, declared.sum).await
}

async fn declared_hop(items: u64) -> u64 {
    let declared = pipeline! {
        from_iter(ticks(items)) -[hop: queue(1024, Wait)]-> sink sum: fold(0, Tick::add_to);
    };
    sum_of(declared.graph, declared.sum).await
}

/// What futures offers where a type has to be erased.
fn boxed_stream_peer() -> Vec<Contender> {
    vec![Contender::new("futures boxed", |items| {
        let ticks = black_box(super::fused::stream(items).boxed());
        sum_of_stream(ticks)
    })]
}

async fn sum_of_stream(ticks: impl Stream<Item = Tick>) -> u64 {
    tokio_stream::StreamExt::fold(ticks, 0, Tick::add_to).await
}

pub fn all() -> Vec<Scenario> {
    let fused =
        |interface, ours, peers| throughput(format!("fused/{interface}"), 30_000_000, ours, peers);
    let hopping = |interface, ours| {
        let peers = channels_into_one::<Tick>(1, 1024);
        throughput(format!("hop/{interface}"), 2_000_000, ours, peers)
    };
    vec![
        fused("bare", Contender::ours(|n| bare(chain(n))), stream_peers()),
        fused("macro", Contender::ours(declared_fused), stream_peers()),
        fused(
            "boxed",
            Contender::ours(|n| boxed(chain(n))),
            boxed_stream_peer(),
        ),
        fused(
            "subscriber",
            Contender::ours(|n| through_a_subscriber(chain(n))),
            stream_peers(),
        ),
        fused(
            "into_stream",
            Contender::ours(|n| through_a_stream(chain(n))),
            stream_peers(),
        ),
        hopping("bare", Contender::ours(|n| bare(hop(n)))),
        hopping("macro", Contender::ours(declared_hop)),
        hopping("boxed", Contender::ours(|n| boxed(hop(n)))),
        hopping(
            "subscriber",
            Contender::ours(|n| through_a_subscriber(hop(n))),
        ),
        hopping("into_stream", Contender::ours(|n| through_a_stream(hop(n)))),
        hopping("inlet", Contender::ours(through_an_inlet)),
    ]
}
