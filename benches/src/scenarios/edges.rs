//! Lossless hand-over between tasks: one to one, many to one, and one to many.

use std::mem::needs_drop;

use dataflow_ops::prelude::*;
use futures::future::join_all;
use tokio::task::JoinHandle;

use super::{bound, in_graph, throughput};
use crate::channels::{Channel, CrossfireSpsc, for_each_mpsc};
use crate::tick::{Item, Tick, share, ticks};
use crate::{Contender, Scenario};

const CAPACITY: usize = 1024;

fn ours_into_one<T: Item>(producers: usize, lane: usize) -> Contender {
    Contender::new("dataflow", move |items| {
        let feed = |part| from_iter(share(items, part as u64, producers as u64).map(T::of));
        let edge = dataflow_ops::fan_in((0..producers).map(feed))
            .edge("edge")
            .bounded(bound(lane), Wait);
        in_graph(edge.fold(0, T::add_to))
    })
}

fn channel_into_one<C: Channel<T>, T: Item>(producers: usize, capacity: usize) -> Contender {
    Contender::new(
        format!("{} ({capacity})", C::NAME),
        move |items| async move {
            let (senders, sum) = C::open(capacity, producers);
            for (part, mut sender) in (0..).zip(senders) {
                tokio::spawn(async move {
                    for tick in share(items, part, producers as u64) {
                        C::send(&mut sender, T::of(tick)).await;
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
pub fn channels_into_one<T: Item>(producers: usize, capacity: usize) -> Vec<Contender> {
    let mut peers = Vec::from(for_each_mpsc!(channel_into_one::<T>(producers, capacity)));
    if producers == 1 {
        peers.push(channel_into_one::<CrossfireSpsc, T>(1, capacity));
    }
    peers
}

pub fn hop<T: Item>(name: impl Into<String>, capacity: usize) -> Scenario {
    let items = (capacity as u64 * 60_000).min(if needs_drop::<T>() {
        1_000_000
    } else {
        4_000_000
    });
    let peers = channels_into_one::<T>(1, capacity);
    throughput(name, items, ours_into_one::<T>(1, capacity), peers)
}

/// Our bound is for each lane, so the peers run both with 1,024 places and with our total.
pub fn fan_in(name: impl Into<String>, feeds: usize, lane: usize) -> Scenario {
    let mut peers = channels_into_one::<Tick>(feeds, CAPACITY);
    if feeds * lane > CAPACITY {
        peers.extend(channels_into_one::<Tick>(feeds, feeds * lane));
    }
    throughput(name, 2_000_000, ours_into_one::<Tick>(feeds, lane), peers)
}

/// Batches made by hand, in as many places as we have and in a deep queue of them.
pub fn hop_batched() -> Scenario {
    const BATCH: usize = 256;
    let peer = |places: usize| {
        let name = format!("tokio mpsc of {places} Vecs of {BATCH}");
        Contender::new(name, move |items| async move {
            let (sender, mut receiver) = tokio::sync::mpsc::channel(places);
            tokio::spawn(async move {
                for start in (0..items).step_by(BATCH) {
                    let batch = (start..items.min(start + BATCH as u64)).map(Tick::new);
                    let sent = sender.send(Vec::from_iter(batch)).await;
                    sent.expect("the consumer is there");
                }
            });
            let mut sum = 0;
            while let Some(batch) = receiver.recv().await {
                sum = batch.into_iter().fold(sum, Tick::add_to);
            }
            sum
        })
    };
    let peers = vec![peer(CAPACITY / BATCH), peer(64)];
    throughput(
        "hop_batched",
        20_000_000,
        ours_into_one::<Tick>(1, CAPACITY),
        peers,
    )
}

/// Two threads that spin on a ring, in chunks. It costs two whole cores even when idle.
pub fn hop_limit() -> Scenario {
    fn spin(items: u64) -> u64 {
        let (mut producer, mut consumer) = rtrb::RingBuffer::new(CAPACITY);
        std::thread::spawn(move || {
            let (mut ticks, mut left) = (ticks(items), items as usize);
            while left > 0 {
                match producer.write_chunk_uninit(left.min(CAPACITY / 4)) {
                    Ok(chunk) => left -= chunk.fill_from_iter(&mut ticks),
                    Err(_) => std::hint::spin_loop(),
                }
            }
        });
        let (mut sum, mut left) = (0, items as usize);
        while left > 0 {
            match consumer.read_chunk(left.min(CAPACITY / 4)) {
                Ok(chunk) => {
                    left -= chunk.len();
                    sum = chunk.into_iter().fold(sum, Tick::add_to);
                }
                Err(_) => std::hint::spin_loop(),
            }
        }
        sum
    }
    let peers = vec![Contender::new("spinning rtrb ring", async |items| {
        spin(items)
    })];
    throughput(
        "hop_limit",
        20_000_000,
        ours_into_one::<Tick>(1, CAPACITY),
        peers,
    )
}

async fn ours_to_many(branches: usize, items: u64) -> u64 {
    let names = (0..branches).map(|branch| branch.to_string());
    let mut graph = Graph::new();
    let branches = dataflow_ops::fan_out(from_iter(ticks(items)), names);
    let sums = Vec::from_iter(branches.into_iter().map(|branch| {
        graph.sink(
            "sum",
            branch.coupled(capacity!(CAPACITY)).fold(0, Tick::add_to),
        )
    }));
    let _running = graph.run().expect("the graph starts");
    let sums = join_all(sums).await.into_iter();
    sums.map(|sum| sum.expect("the graph completes"))
        .fold(0, u64::wrapping_add)
}

fn channels_to_many<C: Channel<T>, T: Item>(branches: usize) -> Contender {
    Contender::new(
        format!("{} for each branch", C::NAME),
        move |items| async move {
            let (mut senders, mut sums) = (Vec::new(), Vec::new());
            for _ in 0..branches {
                let (sender, sum) = C::open(CAPACITY, 1);
                senders.extend(sender);
                sums.push(tokio::spawn(sum));
            }
            for tick in ticks(items) {
                for sender in &mut senders {
                    C::send(sender, T::of(tick)).await;
                }
            }
            drop(senders);
            total(sums).await
        },
    )
}

async fn broadcast_to_many(branches: usize, items: u64) -> u64 {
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
    let sums: Vec<_> = vec![receiver; branches].into_iter().map(branch).collect();
    for tick in ticks(items) {
        sender
            .broadcast_direct(tick)
            .await
            .expect("the branches are there");
    }
    drop(sender);
    total(sums).await
}

pub fn fan_out(name: impl Into<String>, branches: usize) -> Scenario {
    let mut peers = Vec::from(for_each_mpsc!(channels_to_many::<Tick>(branches)));
    peers.push(channels_to_many::<CrossfireSpsc, Tick>(branches));
    let broadcast = move |items| broadcast_to_many(branches, items);
    peers.push(Contender::new("async-broadcast", broadcast));
    let ours = Contender::new("dataflow", move |items| ours_to_many(branches, items));
    throughput(name, 4_000_000 / branches as u64, ours, peers)
}

/// Every size of item at every capacity, and from few inputs and branches to many.
pub fn sweeps() -> Vec<Scenario> {
    fn hops<T: Item>() -> [Scenario; 5] {
        let name = |capacity| format!("hop/{}/{capacity}", T::NAME);
        [1, 16, 256, 4096, 65_536].map(|capacity| hop::<T>(name(capacity), capacity))
    }
    let fan_ins = [2, 8, 200, 1000].map(|feeds| fan_in(format!("fan_in/{feeds}"), feeds, CAPACITY));
    let fan_outs = [2, 40, 1000].map(|branches| fan_out(format!("fan_out/{branches}"), branches));
    let hops = [hops::<u64>(), hops::<Tick>(), hops::<Box<Tick>>()];
    hops.into_iter()
        .flatten()
        .chain(fan_ins)
        .chain(fan_outs)
        .collect()
}
