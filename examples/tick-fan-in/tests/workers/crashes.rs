//! Workers are killed, join and leave, and the broker restarts, while frames keep coming.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::brokers::{Broker, Streams, Topics};
use crate::support::{Folder, eventually, number, quote};
use crate::{book, stop, worker};

const SYMBOLS: u64 = 24;
const ROUNDS: u64 = 5;
const READING: &str = "reading:";

fn symbol(bid: u64) -> String {
    format!("COIN{}USDT", bid % SYMBOLS)
}

/// Each quote has a bid of its own, by which it is found again.
fn survives(name: &str, mut broker: impl Broker, each_round: u64) {
    let mut random = fastrand::Rng::with_seed(5);
    let start = |broker: &_| worker(broker, "--format binance --max-unsettled 256");
    let mut workers = Vec::from_iter((0..3).map(|_| start(&broker)));
    let folder = Folder::new();
    let mut publisher = folder.start(&format!(
        "publish binance=- {} --to ticks --json",
        broker.options()
    ));
    let mut guest = None;

    // One that finds no broker at its start gives up, so all must be there before the restart.
    workers
        .iter_mut()
        .for_each(|worker| drop(worker.await_stderr(READING)));

    let total = ROUNDS * each_round;
    for round in 0..ROUNDS {
        let before = broker.read("quotes", "quote").len();
        let bids = round * each_round + 1..=(round + 1) * each_round;
        publisher.send(&String::from_iter(bids.map(|bid| quote(&symbol(bid), bid))));
        broker.inject(&format!("poison {round}"));
        eventually(|| broker.read("quotes", "quote").len() > before);
        std::thread::sleep(Duration::from_millis(random.u64(..30)));
        match round {
            0 => broker.restart(),
            1 => guest = Some(start(&broker)),
            3 => drop(guest.take().map(stop)),
            _ => {}
        }
        // Dropping a process is `kill -9`.
        workers[random.usize(..3)] = start(&broker);
    }
    assert_eq!(number(&publisher.finish().report()["published"]), total);

    let bid = |quote: &serde_json::Value| quote["bid"].as_str().unwrap().parse::<u64>().unwrap();
    let poison = BTreeSet::from_iter((0..ROUNDS).map(|round| format!("poison {round}")));
    eventually(|| {
        std::thread::sleep(Duration::from_millis(200));
        BTreeSet::from_iter(broker.quotes().iter().map(bid))
            .into_iter()
            .eq(1..=total)
            && BTreeSet::from_iter(broker.dead_letters()) == poison
    });
    workers.into_iter().for_each(|worker| drop(stop(worker)));

    let quotes = broker.quotes();
    let ends = book(&quotes)
        .into_iter()
        .map(|(symbol, quote)| (symbol.to_owned(), bid(quote)));
    let last = (1..=total).map(|bid| (symbol(bid), bid));
    assert_eq!(BTreeMap::from_iter(ends), BTreeMap::from_iter(last));
    println!(
        "{name}: {total} quotes through {ROUNDS} kills and a restart: none lost, {} duplicates; \
         {ROUNDS} poison records in {} dead letters",
        quotes.len() as u64 - total,
        broker.dead_letters().len(),
    );
}

#[test]
#[ignore = "needs redis-server"]
fn nothing_is_lost_on_redis() {
    survives("Redis", Streams::new(4), 4000);
}

#[test]
#[ignore = "takes half a minute"]
fn nothing_is_lost_on_the_mock_cluster() {
    survives("mock cluster", Topics::mock(), 2000);
}

#[test]
#[ignore = "needs tansu"]
fn nothing_is_lost_on_tansu() {
    survives("Tansu", Topics::tansu(), 300);
}
