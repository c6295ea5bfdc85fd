//! Subscribers of a keyed hub against a plain map.

use std::collections::BTreeMap;

use dataflow_ops::Update::{Remove, Set};
use dataflow_ops::hub::{HubSubscriber, Latest};
use dataflow_ops::prelude::*;
use fastrand::Rng;
use futures::future::try_join_all;

use crate::{FOUR, poll, publish, push};

type Book = BTreeMap<u8, u32>;

struct Reader {
    subscriber: HubSubscriber<Latest<u8, u32>>,
    /// It wants the keys that this divides.
    divisor: u8,
    book: Book,
}

impl Reader {
    fn read(&mut self, room: usize, truth: &Book) {
        let seat = self.subscriber.seat();
        let _ = poll(&mut self.subscriber, room, |update| {
            assert!(seat.ledger().balances(), "{:?}", seat.ledger());
            match update {
                Set(key, value) => {
                    assert_eq!((key % self.divisor, truth.get(&key)), (0, Some(&value)));
                    assert!(self.book.insert(key, value) < Some(value), "a repeat");
                }
                Remove(key) => assert!(self.book.remove(&key).is_some(), "an unknown key"),
            }
        });
    }
}

#[tokio::test(start_paused = true)]
async fn whoever_reads_on_has_the_same_book() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(6), DropNewest);
        let (upstream, running) = publish(feed);
        let (mut truth, mut readers, mut price) = (Book::new(), Vec::<Reader>::new(), 0);
        for _ in 0..60 {
            let chosen = rng.usize(..readers.len().max(1));
            match (rng.u8(..10), readers.get_mut(chosen)) {
                (0, _) => {
                    let divisor = rng.u8(1..4);
                    let joined = book.subscribe_to(move |key| key % divisor == 0);
                    assert_eq!(joined.is_ok(), readers.len() < 4);
                    readers.extend(joined.map(|subscriber| Reader {
                        subscriber,
                        divisor,
                        book: Book::new(),
                    }));
                }
                (1, Some(_)) if rng.bool() => drop(readers.swap_remove(chosen)),
                (2, _) => assert!(running.snapshot().edges[0].balances(), "seed {seed}"),
                (3..6, Some(reader)) => reader.read(rng.usize(..5), &truth),
                _ => {
                    let updates = (0..rng.usize(1..10)).map(|_| {
                        let key = rng.u8(..9);
                        price += 1;
                        if rng.u8(..3) == 0 {
                            truth.remove(&key);
                            return Remove(key);
                        }
                        if truth.len() < 6 || truth.contains_key(&key) {
                            truth.insert(key, price);
                        }
                        Set(key, price)
                    });
                    push(&upstream, updates).await;
                }
            }
        }
        assert_eq!(book.snapshot().held, truth.len());
        for mut reader in readers {
            reader.read(usize::MAX, &truth);
            let mut wanted = truth.clone();
            wanted.retain(|key, _| key % reader.divisor == 0);
            assert_eq!(reader.book, wanted, "seed {seed}");
            assert_eq!(reader.subscriber.seat().ledger().queued, 0);
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn on_real_threads_no_price_goes_backwards_and_all_end_on_the_last() {
    let (book, feed) = hub("book", capacity!(20)).latest_by_key(capacity!(50), Fail);
    let ticks = from_iter(0..100_000_u32).map(|n| Set((n % 50) as u8, n));
    let mut graph = Graph::new();
    graph.sink_on_own_thread("publish", ticks.into_hub(feed));
    let running = graph.run().unwrap();

    let mut readers = Vec::new();
    for _ in 0..20 {
        let apply = |mut book: Book, update| {
            let Set(key, price) = update else {
                panic!("nothing was removed")
            };
            assert!(book.insert(key, price) < Some(price));
            book
        };
        let reader = book.subscribe().unwrap().fold(Book::new(), apply);
        readers.push(tokio::spawn(reader.into_future()));
        assert!(running.snapshot().edges[0].balances());
    }
    let last = Book::from_iter((99_950..100_000).map(|n| ((n % 50) as u8, n)));
    for book in try_join_all(readers).await.unwrap() {
        assert_eq!(book.unwrap(), last);
    }
}
