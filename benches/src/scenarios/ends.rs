//! The ways in and out of a stream that go one item at a time.

use dataflow_ops::prelude::*;
use futures::StreamExt;

use super::edges::channels_into_one;
use super::in_graph;
use crate::tick::{Tick, ticks};
use crate::{Contender, Measure, Scenario};

fn hop(items: u64) -> Edge<Tick> {
    from_iter(ticks(items))
        .edge("hop")
        .bounded(capacity!(1024), Wait)
}

async fn through_a_stream(items: u64) -> u64 {
    let (mut ticks, mut sum) = (hop(items).into_stream(), 0);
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

async fn through_a_subscriber(items: u64) -> u64 {
    in_graph(hop(items).subscribe(OneAtATime::default()))
        .await
        .1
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

pub fn all() -> Vec<Scenario> {
    let ours = [
        (
            "hop_into_stream",
            Contender::new("dataflow", through_a_stream),
        ),
        (
            "hop_subscriber",
            Contender::new("dataflow", through_a_subscriber),
        ),
        ("hop_inlet", Contender::new("dataflow", through_an_inlet)),
    ];
    let scenario = |(name, ours)| Scenario {
        name,
        measure: Measure::Throughput,
        items: 1_000_000,
        ours,
        peers: channels_into_one(1, 1024),
    };
    ours.map(scenario).into()
}
