//! One book from two copies of a feed, each of which loses and reorders packets.
//!
//! The first copy of a delta to arrive wins. If both are lost, the book is loaded afresh from a
//! snapshot, and later deltas wait for it in a bounded queue.

use std::collections::BTreeMap;
use std::time::Duration;

use dataflow_ops::prelude::*;
use futures::TryStreamExt;
use tokio::time::{Instant, sleep, sleep_until};

const DELTAS: u64 = 2000;
const PERIOD: Duration = Duration::from_micros(500);
/// The most by which a line delays a packet. To wait for one any longer is of no use.
const JITTER: Duration = Duration::from_millis(4);
const SNAPSHOT_DELAY: Duration = Duration::from_millis(40);

#[derive(Clone, Copy)]
enum Packet {
    Delta(Delta),
    /// The number of the last delta, which shows a loss that no later delta would.
    Heartbeat(u64),
}

#[derive(Clone, Copy)]
struct Delta {
    number: u64,
    price: u64,
    added: i64,
}

#[derive(Debug, Default, PartialEq)]
struct Book {
    /// Of the last delta that is in it.
    number: u64,
    sizes: BTreeMap<u64, i64>,
}

impl Book {
    fn apply(mut self, delta: Delta) -> Self {
        *self.sizes.entry(delta.price).or_default() += delta.added;
        self.number = delta.number;
        self
    }
}

/// It sends a delta every `PERIOD` from when it opens.
#[derive(Clone, Copy)]
struct Exchange {
    opened: Instant,
}

impl Exchange {
    fn delta(number: u64) -> Delta {
        let mut rng = fastrand::Rng::with_seed(number);
        let (price, added) = (rng.u64(90..110), rng.i64(1..100));
        Delta {
            number,
            price,
            added,
        }
    }

    fn book_at(number: u64) -> Book {
        (1..=number)
            .map(Self::delta)
            .fold(Book::default(), Book::apply)
    }

    async fn snapshot(self) -> Book {
        let sent = self.opened.elapsed().div_duration_f64(PERIOD) as u64;
        sleep(SNAPSHOT_DELAY).await;
        Self::book_at(sent.min(DELTAS))
    }

    fn receive(self, line: Line) -> impl Publisher<Item = Packet, Receipt = ()> + Send {
        from_iter(line).map_async(capacity!(1), move |(arrival, packet)| async move {
            sleep_until(self.opened + arrival).await;
            packet
        })
    }
}

/// The packets that one line delivers, and when.
type Line = Vec<(Duration, Packet)>;

/// A line that loses `loss` deltas in a hundred.
fn line(rng: &mut fastrand::Rng, loss: u8) -> Line {
    let sent = |number| PERIOD * number as u32;
    let mut packets = vec![(sent(0), Packet::Heartbeat(0))];
    for number in 1..=DELTAS {
        if rng.u8(..100) >= loss {
            let arrival = sent(number) + JITTER.mul_f64(rng.f64());
            packets.push((arrival, Packet::Delta(Exchange::delta(number))));
        }
    }
    packets.push((sent(DELTAS) + JITTER, Packet::Heartbeat(DELTAS)));
    packets.sort_by_key(|&(arrival, _)| arrival);
    packets
}

fn locate(packet: &Packet) -> ((), Sequence<u64>) {
    let place = match *packet {
        Packet::Delta(delta) => Sequence::nth(delta.number),
        Packet::Heartbeat(last) => Sequence::Follows {
            after: last,
            through: last,
        },
    };
    // One channel. A feed with a sequence for each instrument gives that as the key.
    ((), place)
}

/// Gives the book at the close, and how many snapshots that took.
async fn follow(lines: [Line; 2]) -> Result<(Book, u32), Error> {
    let exchange = Exchange {
        opened: Instant::now(),
    };
    let mut events = merge(lines.map(|line| exchange.receive(line)))
        .resequence(capacity!(1), Fail, capacity!(256), 2 * JITTER, locate)
        // A multicast feed cannot be slowed, so a snapshot that takes too long is an error.
        .edge("awaiting snapshot")
        .bounded(capacity!(1024), Fail)
        .into_stream();

    let (mut book, mut snapshots) = (Book::default(), 0);
    while let Some(event) = events.try_next().await? {
        match event {
            Sequenced::Item(Packet::Delta(delta)) if delta.number > book.number => {
                book = book.apply(delta);
            }
            Sequenced::Gap { through, .. } if through > book.number => {
                book = exchange.snapshot().await;
                snapshots += 1;
            }
            // A heartbeat, or something that the last snapshot covers.
            _ => {}
        }
    }
    Ok((book, snapshots))
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let rng = &mut fastrand::Rng::new();
    let (book, snapshots) = follow([line(rng, 5), line(rng, 5)]).await?;
    let is_right = book == Exchange::book_at(DELTAS);
    println!("{DELTAS} deltas, 5% lost on each line, {snapshots} snapshots");
    println!("the book equals the exchange's: {is_right}");
    Ok(())
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn the_final_book_is_that_of_the_clean_feed() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for losses in [
        [0, 0],
        [0, 60],
        [100, 0],
        [1, 1],
        [5, 5],
        [30, 50],
        [100, 100],
    ] {
        let lines = losses.map(|loss| line(rng, loss));
        let deltas = lines
            .iter()
            .flatten()
            .filter_map(|(_, packet)| match packet {
                Packet::Delta(delta) => Some(delta.number),
                Packet::Heartbeat(_) => None,
            });
        let lost_on_both = DELTAS - std::collections::BTreeSet::from_iter(deltas).len() as u64;

        let (book, snapshots) = follow(lines).await.unwrap();
        assert_eq!(book, Exchange::book_at(DELTAS), "{losses:?}");
        assert_eq!(snapshots > 0, lost_on_both > 0, "{losses:?}");
        assert!(u64::from(snapshots) <= lost_on_both);
    }
}
