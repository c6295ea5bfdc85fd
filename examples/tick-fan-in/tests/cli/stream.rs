use std::net::TcpStream;

use serde_json::Value;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{Error, Message, WebSocket};

use crate::served::*;
use crate::support::*;
use crate::venue::Venue;

/// The next entry, or `None` when the server says that it is stopping.
#[track_caller]
fn next(client: &mut WebSocket<TcpStream>) -> Option<Value> {
    match client.read().unwrap() {
        Message::Text(text) => Some(serde_json::from_str(&text).unwrap()),
        Message::Close(Some(frame)) if frame.code == CloseCode::Away => None,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_client_gets_the_book_and_then_its_changes() {
    let server = Served::start(&Folder::new(), "serve");
    server.post("binance", &quote("A", 1));
    server.await_book("bid", "1");
    let mut client = server.subscribe("").unwrap();
    let book = server.get("/book").json();
    assert_eq!(next(&mut client).as_ref(), Some(&book["book"][0]));
    server.post("binance", &quote("A", 2));
    assert_eq!(next(&mut client).unwrap()["bid"], "2");

    client.send(Message::Ping("42".into())).unwrap();
    assert_eq!(client.read().unwrap(), Message::Pong("42".into()));
    client.close(None).unwrap();
    assert_eq!(client.read().unwrap(), Message::Close(None));
}

#[test]
fn a_client_may_name_symbols_or_instruments() {
    let server = Served::start(&Folder::new(), "serve");
    assert!(matches!(server.subscribe("?simbols=A"), Err(Error::Http(it)) if it.status() == 400));
    let mut client = server.subscribe("?symbols=A,BTC/USD").unwrap();
    let frames = ["A", "B", "BTCUSD"].map(|symbol| quote(symbol, 1));
    server.post("binance", &frames.concat());
    server.process.press_ctrl_c();
    let mut entries = Vec::from_iter(std::iter::from_fn(|| next(&mut client)));
    entries.sort_by_key(|entry| entry["symbol"].to_string());
    assert_eq!(column(&entries, "symbol"), "A BTCUSD");
}

#[test]
fn what_reaches_the_book_during_a_drain_still_reaches_clients() {
    let server = Served::start(&Folder::new(), "serve --lossless --consumer-delay 2ms");
    let mut client = server.subscribe("").unwrap();
    server.post("binance", &quotes(300));
    server.process.press_ctrl_c();
    let last = std::iter::from_fn(|| next(&mut client)).last().unwrap();
    assert_eq!(last["bid"], "300");
    drop(client);
    server.process.wait().report();
}

#[test]
fn a_stalled_client_is_evicted_and_its_seat_goes_to_one_that_was_refused() {
    let server = Served::start(
        &Folder::new(),
        "serve --max-subscribers 1 --stall-timeout 1s",
    );
    let _stalled = server.subscribe("").unwrap();
    let Err(Error::Http(refusal)) = server.subscribe("") else {
        panic!("a second client got in");
    };
    assert_eq!(refusal.status(), 503);

    let frames: String = (1..=5000).map(|n| quote(&format!("S{n}"), n)).collect();
    assert_eq!(server.post("binance", &frames).status, 202);
    eventually(|| server.subscribe("").is_ok());
    assert_eq!(server.stop()["hubs"][0]["evicted"], 1);
}

#[test]
fn a_stalled_client_does_not_hold_up_the_report() {
    let server = Served::start(&Folder::new(), "serve --stall-timeout 1h");
    let _stalled = server.subscribe("").unwrap();
    let frames: String = (1..=5000).map(|n| quote(&format!("S{n}"), n)).collect();
    server.post("binance", &frames);
    assert!(number(&edge(&server.stop(), "stream")["discarded"]["shed"]) > 0);
}

#[test]
fn clients_of_a_live_feed_hear_when_an_entry_goes_stale() {
    let venue = Venue::new();
    let live = Served::start(
        &Folder::new(),
        &format!("live binance=ws://{}", venue.address()),
    );
    let (mut client, mut socket) = (live.subscribe("").unwrap(), venue.accept());
    socket.say(&quotes(1));
    assert_eq!(next(&mut client).unwrap()["stale"], false);
    drop(socket);
    assert_eq!(next(&mut client).unwrap()["stale"], true);
}
