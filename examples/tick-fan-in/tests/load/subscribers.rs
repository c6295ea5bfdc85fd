//! 500 WebSocket clients of `/stream`, while every price keeps rising.

use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tokio_tungstenite::tungstenite::WebSocket;

use crate::memory;
use crate::served::Served;
use crate::support::*;

const INSTRUMENTS: usize = 100;
const EACH_KIND: usize = 100;
const WARM_UP: Duration = Duration::from_secs(4);
const LENGTH: Duration = Duration::from_secs(12);
const BETWEEN_ROUNDS: Duration = Duration::from_millis(20);
/// Above that of any other round.
const LAST_BID: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Fast,
    /// Takes 100 messages a second while prices move.
    Slow,
    /// Reads nothing until prices have stopped.
    Stalled,
    /// Joins while prices move.
    Late,
}

/// Reads until it has every last price, and gives how many messages that took.
fn follow(mut socket: WebSocket<TcpStream>, kind: Kind, is_moving: &AtomicBool) -> u64 {
    let (mut bids, mut final_prices, mut messages) = ([0; INSTRUMENTS], 0, 0);
    while kind == Kind::Stalled && is_moving.load(Relaxed) {
        sleep(Duration::from_millis(100));
    }
    while final_prices < INSTRUMENTS {
        let entry = socket.read().unwrap().into_text().unwrap();
        let instrument = field(&entry, r#""symbol":"S"#) as usize;
        let bid = field(&entry, r#""bid":""#);
        assert!(bid >= bids[instrument], "{kind:?} went back to {entry}");
        final_prices += usize::from(bid == LAST_BID && bids[instrument] < bid);
        (bids[instrument], messages) = (bid, messages + 1);
        if kind == Kind::Slow && messages % 10 == 0 && is_moving.load(Relaxed) {
            sleep(Duration::from_millis(100));
        }
    }
    messages
}

/// Parsing all of the JSON would leave the server little of the machine.
fn field(entry: &str, opening: &str) -> u64 {
    let (_, rest) = entry.split_once(opening).unwrap();
    rest.split_once('"').unwrap().0.parse().unwrap()
}

fn quote_all(server: &Served, bid: u64) {
    let frames = (0..INSTRUMENTS).map(|number| quote(&format!("S{number}"), bid));
    assert_eq!(
        server.post("binance", &String::from_iter(frames)).status,
        202
    );
}

#[test]
#[ignore = "needs a quiet machine"]
fn no_price_goes_back_and_all_who_read_on_get_every_last_one() {
    let server = Served::start(&Folder::new(), "serve --stall-timeout 1h");
    let is_moving = &AtomicBool::new(true);
    let connect = || server.subscribe("").unwrap();
    let _never_read = [(); EACH_KIND].map(|()| connect());
    let mut rounds = 0;

    scope(|threads| {
        let _stop = scopeguard::guard((), |()| is_moving.store(false, Relaxed));
        let join = |kind| {
            let sockets = [(); EACH_KIND].map(|()| connect());
            (
                kind,
                sockets.map(|it| threads.spawn(move || follow(it, kind, is_moving))),
            )
        };
        let mut move_prices = |length| {
            let started = Instant::now();
            while started.elapsed() < length {
                rounds += 1;
                quote_all(&server, rounds);
                sleep(BETWEEN_ROUNDS);
            }
        };
        let [fast, slow, stalled] = [Kind::Fast, Kind::Slow, Kind::Stalled].map(join);
        move_prices(WARM_UP / 2);
        let late = join(Kind::Late);
        move_prices(WARM_UP / 2);
        let warm = memory::peak(&server);
        move_prices(LENGTH - WARM_UP);
        quote_all(&server, LAST_BID);
        is_moving.store(false, Relaxed);

        let messages = [fast, slow, stalled, late].map(|(kind, clients)| {
            let messages = clients.map(|client| client.join().unwrap());
            (kind, messages.iter().sum::<u64>() / EACH_KIND as u64)
        });
        println!("\nmessages to each client: {messages:?}");
        memory::assert_flat(&server, warm, ByteSize::mib(4));
    });

    let quotes = (rounds + 1) * INSTRUMENTS as u64;
    println!("quotes posted: {quotes}");
    let report = server.stop();
    assert_eq!(edge(&report, "latest")["offered"], quotes);
    assert_eq!(report["hubs"][0]["joined"], 5 * EACH_KIND);
    // Those that never read have filled their sockets, and are owed one price of each instrument.
    let owed = &edge(&report, "stream")["discarded"]["shed"];
    assert_eq!(*owed, EACH_KIND * INSTRUMENTS);
}
