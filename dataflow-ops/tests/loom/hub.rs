//! Hubs. The feed and the herald each have a thread.

use dataflow_ops::Update::{Remove, Set};
use dataflow_ops::hub::{Feed, Store};
use dataflow_ops::prelude::*;
use futures::channel::oneshot;
use futures::{StreamExt as _, stream};

use crate::{ONE, TWO, block_on, collect, model, thread};

/// Publishes each burst under a lock of its own. The hub stays open, so that its end wakes nobody,
/// until the result is called.
fn publish<S: Store>(feed: Feed<S>, bursts: Vec<Vec<S::Item>>) -> impl FnOnce() {
    let (close, closed) = oneshot::channel::<()>();
    let feeder = thread(move || {
        let pause = || {
            let mut has_paused = false;
            stream::poll_fn(move |cx| {
                if std::mem::replace(&mut has_paused, true) {
                    return std::task::Poll::Ready(None);
                }
                cx.waker().wake_by_ref();
                std::task::Poll::Pending
            })
        };
        let items = stream::iter(bursts).flat_map(|burst| stream::iter(burst).chain(pause()));
        let items = items.chain(stream::pending()).take_until(closed);
        block_on(from_stream(items).into_hub(feed).into_future())
    });
    move || {
        // The race is over, and the end has a model of its own.
        loom::skip_branch();
        drop(close);
        feeder.join().unwrap().unwrap();
    }
}

#[test]
fn no_wake_up_is_lost_between_a_burst_and_a_sleeping_subscriber() {
    model(2, || {
        let (trades, feed) = hub("h", ONE).bounded(TWO, Fail);
        let subscriber = trades.subscribe().unwrap();
        let close = publish(feed, vec![vec![1], vec![2]]);
        assert_eq!(collect(subscriber.take(2)), Ok(vec![1, 2]));
        close();
    });
}

#[test]
fn a_joiner_misses_nothing_and_never_steps_back() {
    model(2, || {
        let (book, feed) = hub("h", ONE).latest_by_key(ONE, Fail);
        let close = publish(feed, vec![vec![Set('a', 1)], vec![Set('a', 2)]]);
        let subscriber = book.subscribe().unwrap();
        let before_the_last = collect(subscriber.take_while(|&u| u != Set('a', 2))).unwrap();
        assert!(matches!(before_the_last[..], [] | [Set('a', 1)]));
        close();
    });
}

#[test]
fn a_wanted_key_wakes_a_subscriber_that_ignored_its_slot() {
    model(2, || {
        let (book, feed) = hub("h", ONE).latest_by_key(ONE, Fail);
        let subscriber = book.subscribe_to(|&key| key == 'b').unwrap();
        let bursts = vec![vec![Set('a', 1)], vec![Remove('a'), Set('b', 2)]];
        let close = publish(feed, bursts);
        assert_eq!(collect(subscriber.take(1)), Ok(vec![Set('b', 2)]));
        close();
    });
}

#[test]
fn one_that_joins_as_the_hub_ends_gets_the_last_value_and_the_end() {
    model(3, || {
        let (book, feed) = hub("h", ONE).latest_by_key(ONE, Fail);
        let feeder = thread(|| block_on(once(Set('a', 1)).into_hub(feed).into_future()));
        assert_eq!(collect(book.subscribe().unwrap()), Ok(vec![Set('a', 1)]));
        feeder.join().unwrap().unwrap();
    });
}

#[test]
fn an_eviction_ends_a_subscriber_and_its_ledger_balances() {
    model(2, || {
        let (trades, feed) = hub("h", ONE).bounded(TWO, Fail);
        let subscriber = trades.subscribe().unwrap();
        let (seat, close) = (subscriber.seat(), publish(feed, vec![vec![1, 2]]));
        let reader = thread(move || {
            let mut got = 0;
            block_on(subscriber.for_each(|_| got += 1).into_future()).unwrap_err();
            got
        });
        seat.evict();
        let got = reader.join().unwrap();
        let ledger = seat.ledger();
        assert!(ledger.balances() && ledger.queued == 0 && ledger.delivered == got);
        assert!(trades.seats().is_empty());
        close();
    });
}

#[test]
fn reading_a_ledger_takes_nothing_from_its_subscriber() {
    model(1, || {
        let (book, feed) = hub("h", ONE).latest_by_key(TWO, Fail);
        let subscriber = book.subscribe().unwrap();
        let seat = subscriber.seat();
        let bursts = vec![vec![Set('a', 1), Set('b', 1)], vec![Set('b', 2)]];
        let close = publish(feed, bursts);
        let reader = thread(move || collect(subscriber.take_while(|&u| u != Set('b', 2))));
        assert!(seat.ledger().balances());
        assert_eq!(reader.join().unwrap().unwrap()[0], Set('a', 1));
        assert!(seat.ledger().balances());
        close();
    });
}

#[test]
fn two_joiners_do_not_share_the_last_seat() {
    model(5, || {
        let (trades, _feed) = hub("h", ONE).bounded::<u8>(ONE, Fail);
        let rival = trades.clone();
        let rival = thread(move || rival.subscribe());
        let mine = trades.subscribe();
        assert_ne!(mine.is_ok(), rival.join().unwrap().is_ok());
    });
}
