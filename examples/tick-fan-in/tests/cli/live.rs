use std::sync::Arc;

use rustls::crypto::ring;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tokio_tungstenite::tungstenite::Message;

use crate::served::*;
use crate::support::*;
use crate::venue::*;

fn live(format: &str, venue: &Venue, options: &str) -> Served {
    let feed = format!("{format}=ws://{}/ws?key=secret", venue.address());
    let command = format!("live {feed} --backoff 1ms {options}");
    Served::start(&Folder::new(), &command)
}

#[test]
fn a_dropped_feed_resubscribes_and_each_entry_is_stale_until_it_is_quoted_again() {
    let venue = Venue::new();
    let live = live("binance", &venue, "--subscribe one --subscribe two");
    let mut socket = venue.accept();
    assert_eq!([socket.hear(), socket.hear()], ["one", "two"]);
    socket.say(&quote("A", 1));
    socket.say(&quote("B", 1));
    live.await_book("stale", "false false");

    drop(socket);
    live.await_book("stale", "true true");
    let mut socket = venue.accept();
    assert_eq!([socket.hear(), socket.hear()], ["one", "two"]);
    socket.0.send(Message::binary(quote("B", 2))).unwrap();
    live.await_book("stale", "true false");

    let report = live.stop();
    assert_eq!(column(list(&report["book"]), "bid"), "1 2");
    assert_eq!(report["book"][0]["stale"], true);
    assert!(report["book"][0]["receive_time"].is_string());
    let link = &report["links"][0];
    assert_eq!(link["name"], venue.address());
    assert_eq!(
        (&link["connected"], number(&link["connections"])),
        (&true.into(), 2)
    );
}

#[test]
fn a_quote_from_a_lost_connection_is_stale_however_late_it_is_delivered() {
    let venue = Venue::new();
    let live = live("binance", &venue, "--lossless --consumer-delay 5ms");
    venue.accept().say(&quotes(200));
    let mut socket = venue.accept();
    socket.say(&quote("ETHEUR", 999));
    eventually(|| {
        let entry = &live.get("/book").json()["book"][0];
        let is_new = entry["bid"] == "999";
        assert!(entry.is_null() || entry["stale"] == !is_new, "{entry}");
        is_new
    });
}

#[test]
fn a_venue_that_only_answers_pings_is_silent() {
    for (format, ping, pong) in [
        ("binance", Message::Ping("".into()), None),
        ("okx", Message::text("ping"), Some("pong")),
        (
            "bybit",
            Message::text(r#"{"op":"ping"}"#),
            Some(r#"{"ret_msg":"pong"}"#),
        ),
    ] {
        let venue = Venue::new();
        let mut live = live(format, &venue, "--ping-every 20ms --idle-timeout 2s");
        let (mut socket, mut pings) = (venue.accept(), 0);
        while let Ok(message) = socket.0.read() {
            assert_eq!(message, ping);
            pings += 1;
            let _ = pong.map(|pong| socket.0.send(Message::text(pong)));
        }
        assert!(pings > 0);
        live.process.await_stderr("silent for 2s");
        venue.accept();
    }
}

#[test]
fn a_silent_feed_is_marked_stale_and_another_is_not() {
    let (silent, busy) = (Venue::new(), Venue::new());
    let options = format!("binance=ws://{} --idle-timeout 3s", busy.address());
    let live = live("binance", &silent, &options);
    let (mut silent, mut busy) = (silent.accept(), busy.accept());
    silent.say(&quote("A", 1));
    eventually(|| {
        busy.say(&quote("B", 1));
        let book = &live.get("/book").json()["book"];
        book[0]["stale"] == true && book[1]["stale"] == false
    });
    let report = live.stop();
    assert_eq!(report["links"][1]["connections"], 1);
}

#[test]
fn the_venues_pings_are_answered() {
    let venue = Venue::new();
    let _live = live("binance", &venue, "--ping-every 1h");
    let mut socket = venue.accept();
    socket.0.send(Message::Ping("42".into())).unwrap();
    assert_eq!(socket.0.read().unwrap(), Message::Pong("42".into()));
}

#[test]
fn a_delta_does_not_build_on_an_earlier_connection() {
    let frame = |kind, sides| {
        format!(r#"{{"topic":"orderbook.1.A","type":"{kind}","data":{{"s":"A",{sides}}}}}"#)
    };
    let venue = Venue::new();
    let live = live("bybit", &venue, "--ping-every 1h");
    let mut socket = venue.accept();
    socket.say(&frame("snapshot", r#""b":[["1","1"]],"a":[["9","1"]]"#));
    socket.say(&frame("delta", r#""b":[["2","1"]],"a":[]"#));
    live.await_book("bid", "2");
    live.await_book("ask", "9");

    drop(socket);
    let mut socket = venue.accept();
    socket.say(&frame("delta", r#""b":[["3","1"]],"a":[]"#));
    live.await_book("bid", "3");
    live.await_book("ask", "null");
}

#[test]
fn a_message_past_the_limit_costs_the_connection_and_a_broken_one_only_itself() {
    let venue = Venue::new();
    let mut live = live("binance", &venue, "--max-frame 100");
    let mut first = venue.accept();
    first.say(&"x".repeat(101));
    live.process.await_stderr("over 100 bytes (--max-frame)");
    let mut second = venue.accept();
    second.say(&"x".repeat(100));
    live.process.await_stderr("is not a JSON frame");
    second.say(&quotes(1));
    live.await_book("bid", "1");
    assert_eq!(live.stop()["feeds"][0]["malformed"], 1);
}

#[test]
fn a_refusal_is_quoted_and_the_waits_grow() {
    let venue = Venue::new();
    let mut live = live("okx", &venue, "");
    for _ in 0..8 {
        let mut socket = venue.accept();
        socket.say(r#"{"event":"error","msg":"no such channel"}"#);
        socket.0.close(None).unwrap();
    }
    let waits = [(); 8].map(|()| {
        let rest = live.process.await_stderr("closed by the server");
        assert_mentions(&rest, "no such channel");
        let wait = rest.rsplit(' ').next().unwrap();
        humantime::parse_duration(wait).unwrap().as_millis()
    });
    assert!(waits[0] <= 1 && (64..=128).contains(&waits[7]), "{waits:?}");
}

#[test]
fn subscriptions_go_to_the_feeds_that_they_name() {
    let venues = [Venue::new(), Venue::new()];
    let second = format!("okx=ws://{}", venues[1].address());
    let messages = "--subscribe okx=o --subscribe 1=first --subscribe a=b";
    let _live = live("binance", &venues[0], &format!("{second} {messages}"));
    let heard = venues
        .each_ref()
        .map(Venue::accept)
        .map(|mut it| [it.hear(), it.hear()]);
    assert_eq!(heard, [["first", "a=b"], ["o", "a=b"]]);
}

#[test]
fn wss_needs_a_certificate_that_is_trusted() {
    let certify = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (venue, own, other) = (Venue::new(), certify(), certify());
    let folder = (Folder::new().with("own", own.cert.pem())).with("other", other.cert.pem());
    #[allow(deprecated, reason = "it is the provider that the binary has")]
    let tls = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()));
    let tls = tls.with_safe_default_protocol_versions().unwrap();
    let tls = tls.with_no_client_auth();
    let tls = tls.with_single_cert(vec![own.cert.der().clone()], own.signing_key.into());
    let tls = Arc::new(tls.unwrap());
    let start = |roots: &str| {
        let feed = format!("binance=wss://{}", venue.address());
        let mut command = folder.command(&format!("live {feed} --backoff 1h --listen 0 --json"));
        command
            .env("SSL_CERT_FILE", roots)
            .env_remove("SSL_CERT_DIR");
        let live = Served::from(Process::start(&mut command));
        let session = ServerConnection::new(tls.clone()).unwrap();
        (live, StreamOwned::new(session, venue.accept_tcp()))
    };

    let (mut live, mut stream) = start("other");
    assert!(stream.conn.complete_io(&mut stream.sock).is_err());
    live.process.await_stderr("invalid peer certificate");
    assert_eq!(live.stop()["links"][0]["connections"], 0);

    let (live, stream) = start("own");
    let mut socket = Socket::over(stream);
    socket.say(&quotes(1));
    live.await_book("bid", "1");
}
