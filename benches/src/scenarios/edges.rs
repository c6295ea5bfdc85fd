//! Lossless hand-over between tasks: one to one, many to one, and one to many.

use dataflow_ops::prelude::*;
use futures::future::join_all;
use tokio::task::JoinHandle;

use super::in_graph;
use crate::channels::{Channel, CrossfireSpsc, for_each_mpsc};
use crate::tick::{Tick, share, ticks};
use crate::{Contender, Measure, Scenario};

const FEEDS: usize = 40;
const BRANCHES: usize = 4;
const CAPACITY: usize = 1024;

fn ours_into_one(producers: usize, lane: usize) -> Contender {
    let lane = Capacity::try_from(lane).expect("a valid capacity");
    Contender::new("dataflow", move |items| {
        let feed = |part| from_iter(share(items, part as u64, producers as u64));
        let edge = dataflow_ops::fan_in((0..producers).map(feed))
            .edge("edge")
            .bounded(lane, Wait);
        in_graph(edge.fold(0, Tick::add_to))
    })
}

fn channel_into_one<C: Channel>(producers: usize, capacity: usize) -> Contender {
    Contender::new(
        format!("{} ({capacity})", C::NAME),
        move |items| async move {
            let (senders, sum) = C::open(capacity, producers);
            for (part, mut sender) in (0..).zip(senders) {
                tokio::spawn(async move {
                    for tick in share(items, part, producers as u64) {
                        C::send(&mut sender, tick).await;
                    }
                });
            }
            total([tokio::spawn(sum)]).await
        },
    )
}

async fn total(sums: impl IntoIterator<Item = JoinHandle<u64>>) -> u64 {
    let sums = join_all(sums).await.into_iter();
    sums.map(|sum| sum.expect("a consumer does not panic"))
        .fold(0, u64::wrapping_add)
}

/// Every channel that takes so many producers.
pub fn channels_into_one(producers: usize, capacity: usize) -> Vec<Contender> {
    let mut peers = Vec::from(for_each_mpsc!(channel_into_one(producers, capacity)));
    if producers == 1 {
        peers.push(channel_into_one::<CrossfireSpsc>(1, capacity));
    }
    peers
}

pub fn hop(name: &'static str, capacity: usize, items: u64) -> Scenario {
    Scenario {
        name,
        measure: Measure::Throughput,
        items,
        ours: ours_into_one(1, capacity),
        peers: channels_into_one(1, capacity),
    }
}

/// Our bound is for each lane, so the peers run both with 1,024 places and with our total.
pub fn fan_in(name: &'static str, lane: usize) -> Scenario {
    let mut peers = channels_into_one(FEEDS, CAPACITY);
    if FEEDS * lane > CAPACITY {
        peers.extend(channels_into_one(FEEDS, FEEDS * lane));
    }
    Scenario {
        name,
        measure: Measure::Throughput,
        items: 2_000_000,
        ours: ours_into_one(FEEDS, lane),
        peers,
    }
}

async fn ours_to_many(items: u64) -> u64 {
    let names: [_; BRANCHES] = ["a", "b", "c", "d"];
    let mut graph = Graph::new();
    let sums = from_iter(ticks(items)).fan_out(names).map(|branch| {
        graph.sink(
            "sum",
            branch.coupled(capacity!(CAPACITY)).fold(0, Tick::add_to),
        )
    });
    let _running = graph.run().expect("the graph starts");
    let sums = join_all(sums).await.into_iter();
    sums.map(|sum| sum.expect("the graph completes"))
        .fold(0, u64::wrapping_add)
}

fn channels_to_many<C: Channel>() -> Contender {
    Contender::new(format!("{} for each branch", C::NAME), |items| async move {
        let (mut senders, mut sums) = (Vec::new(), Vec::new());
        for _ in 0..BRANCHES {
            let (sender, sum) = C::open(CAPACITY, 1);
            senders.extend(sender);
            sums.push(tokio::spawn(sum));
        }
        for tick in ticks(items) {
            for sender in &mut senders {
                C::send(sender, tick).await;
            }
        }
        drop(senders);
        total(sums).await
    })
}

async fn broadcast_to_many(items: u64) -> u64 {
    let (sender, receiver) = async_broadcast::broadcast(CAPACITY);
    let branch = |mut receiver: async_broadcast::Receiver<Tick>| {
        tokio::spawn(async move {
            let mut sum = 0;
            while let Ok(tick) = receiver.recv_direct().await {
                sum = Tick::add_to(sum, tick);
            }
            sum
        })
    };
    let sums: Vec<_> = vec![receiver; BRANCHES].into_iter().map(branch).collect();
    for tick in ticks(items) {
        sender
            .broadcast_direct(tick)
            .await
            .expect("the branches are there");
    }
    drop(sender);
    total(sums).await
}

pub fn fan_out() -> Scenario {
    let mut peers = Vec::from(for_each_mpsc!(channels_to_many()));
    peers.push(channels_to_many::<CrossfireSpsc>());
    peers.push(Contender::new("async-broadcast", broadcast_to_many));
    Scenario {
        name: "fan_out",
        measure: Measure::Throughput,
        items: 1_000_000,
        ours: Contender::new("dataflow", ours_to_many),
        peers,
    }
}
