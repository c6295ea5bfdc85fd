//! What a client of `serve` may hold, and what it is told past that.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::thread::sleep;
use std::time::Duration;

use crate::served::*;
use crate::support::*;

const POST: &str = "POST /ticks/binance HTTP/1.1\r\nhost: x\r\n";
const GET: &str = "GET /book HTTP/1.1\r\nhost: x\r\n";

#[test]
fn a_body_past_the_limit_is_refused_whether_it_says_its_length_or_not() {
    let frame = quotes(1);
    let server = Served::start(&Folder::new(), &format!("serve --max-body {}", frame.len()));
    assert_eq!(server.post("binance", &frame).status, 202);
    (server.post("binance", &format!("{frame} "))).assert_is(413, "--max-body");
    (server.post("binance", &frame.repeat(10_000))).assert_is(413, "--max-body");

    let unsent = format!("{POST}content-length: 999999999999\r\n\r\n");
    let chunks = "10\r\n0123456789abcdef\r\n".repeat(9);
    let endless = format!("{POST}transfer-encoding: chunked\r\n\r\n{chunks}");
    for request in [unsent, endless] {
        assert_mentions(&read_to_end(server.open(&request)), "HTTP/1.1 413");
    }
    assert_eq!(edge(&server.stop(), "posts")["offered"], 1);
}

#[test]
fn a_head_past_the_limit_gets_431() {
    let server = Served::start(&Folder::new(), "serve");
    let request = format!(
        "{GET}connection: close\r\nx: {}\r\n\r\n",
        "x".repeat(64 << 10)
    );
    assert_mentions(&read_to_end(server.open(&request)), "HTTP/1.1 431");
}

#[test]
fn a_symbol_past_the_limit_is_refused_and_the_others_go_on() {
    let server = Served::start(&Folder::new(), "serve --max-listings 2");
    assert_eq!(
        server
            .post("binance", &(quote("A", 1) + &quote("B", 1)))
            .status,
        202
    );
    (server.post("binance", &quote("C", 1))).assert_is(422, "more than 2 symbols");
    let mixed = server.post("binance", &(quote("C", 2) + &quote("A", 2)));
    mixed.assert_is(202, r#""refused":1"#);
    server.await_book("bid", "2 1");
}

#[test]
fn a_slow_head_or_body_gets_408_and_an_idle_connection_is_closed() {
    let server = Served::start(&Folder::new(), "serve --request-timeout 1s");
    let idle = server.open("");
    let body = server.open(&format!("{POST}content-length: 9999\r\n\r\n{{"));
    let head = server.open(&format!("{POST}x-slow: "));
    for (socket, words) in [(head, "head took over 1s"), (body, "body took over 1s")] {
        // Each byte comes in good time: the limit is on the whole.
        let mut dripping = socket.try_clone().unwrap();
        std::thread::spawn(move || {
            while dripping.write_all(b" ").is_ok() {
                sleep(Duration::from_millis(50));
            }
        });
        let answer = read_to_end(socket);
        assert_mentions(&answer, "HTTP/1.1 408");
        assert_mentions(&answer, words);
    }
    assert_eq!(read_to_end(idle), "");
}

#[test]
fn a_connection_past_the_limit_is_told_so_until_a_place_is_free() {
    let command = "serve --max-connections 2 --request-timeout 1h";
    let server = Served::start(&Folder::new(), command);
    let held = [server.open(GET), server.open(GET)];
    let refusal = server.get("/book");
    refusal.assert_is(503, "--max-connections");
    assert_eq!(refusal.headers["retry-after"], "1");
    drop(held);
    eventually(|| server.get("/book").status == 200);
}

#[test]
fn posts_past_the_concurrency_limit_get_503_while_the_book_is_still_served() {
    let command = "serve --max-requests 1 --request-timeout 1h";
    let server = Served::start(&Folder::new(), command);
    let mut slow = server.open(&format!(
        "{POST}expect: 100-continue\r\ncontent-length: 2\r\n\r\n"
    ));
    slow.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();
    assert_eq!(server.post("binance", "{}").status, 503);
    (server.post_as("critical", "binance", "{}")).assert_is(503, "under way");
    assert_eq!(server.get("/book").status, 200);

    slow.write_all(b"{}").unwrap();
    slow.shutdown(Shutdown::Write).unwrap();
    assert_mentions(&read_to_end(slow), "HTTP/1.1 202");
    assert_eq!(server.post("binance", "{}").status, 202);
}

#[test]
fn a_client_that_stops_reading_loses_its_place() {
    let command = "serve --max-connections 2 --stall-timeout 1s --request-timeout 1h";
    let server = Served::start(&Folder::new(), command);
    let frames: String = (1..=500).map(|n| quote(&format!("S{n}"), n)).collect();
    assert_eq!(server.post("binance", &frames).status, 202);
    eventually(|| server.get("/book").text.contains("S500"));

    let mut stalled = server.open(&format!("{GET}\r\n").repeat(500));
    eventually(|| stalled.write_all(b"\r\n").is_err());
}
