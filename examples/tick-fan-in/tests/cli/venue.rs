//! A WebSocket server that a test plays by hand.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use tokio_tungstenite::tungstenite::{Message, WebSocket, accept};

use crate::support::*;

pub struct Venue(TcpListener);

/// Dropping it ends the connection with no closing handshake.
pub struct Socket<S: Read + Write = TcpStream>(pub WebSocket<S>);

impl Venue {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn address(&self) -> String {
        self.0.local_addr().unwrap().to_string()
    }

    #[track_caller]
    pub fn accept_tcp(&self) -> TcpStream {
        let mut accepted = None;
        eventually(|| {
            accepted = self.0.accept().ok();
            accepted.is_some()
        });
        let (stream, _) = accepted.unwrap();
        stream.set_nonblocking(false).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    #[track_caller]
    pub fn accept(&self) -> Socket {
        Socket::over(self.accept_tcp())
    }
}

impl<S: Read + Write> Socket<S> {
    #[track_caller]
    pub fn over(stream: S) -> Self {
        Self(accept(stream).map_err(|it| it.to_string()).unwrap())
    }

    pub fn say(&mut self, frame: &str) {
        self.0.send(Message::text(frame.trim_end())).unwrap();
    }

    /// The next text.
    #[track_caller]
    pub fn hear(&mut self) -> String {
        loop {
            if let Message::Text(text) = self.0.read().unwrap() {
                return text.to_string();
            }
        }
    }
}
