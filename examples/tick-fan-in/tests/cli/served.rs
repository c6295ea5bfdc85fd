//! A running binary that listens, and a client of it.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;
use socket2::{Domain, Socket, Type};
use tokio_tungstenite::tungstenite::{self, HandshakeError, WebSocket};
use ureq::Agent;
use ureq::http::{HeaderMap, Response};

use crate::support::*;

pub struct Served {
    pub process: Process,
    pub address: String,
    client: Agent,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Served {
    /// Runs `command` on a free port.
    pub fn start(folder: &Folder, command: &str) -> Self {
        Self::from(folder.start(&format!("{command} --listen 0 --json")))
    }

    pub fn from(mut process: Process) -> Self {
        let client = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_idle_connections(0)
            .timeout_global(Some(PATIENCE));
        Self {
            address: process.await_stderr("http://"),
            process,
            client: client.build().into(),
        }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn get(&self, path: &str) -> Answer {
        self.client.get(self.url(path)).call().unwrap().into()
    }

    pub fn post(&self, format: &str, body: &str) -> Answer {
        self.post_as("normal", format, body)
    }

    pub fn post_as(&self, priority: &str, format: &str, body: &str) -> Answer {
        let request = self.client.post(self.url(&format!("/ticks/{format}")));
        let request = request.header("X-Priority", priority);
        request.send(body).unwrap().into()
    }

    /// A connection over which `text` has been sent. The kernel reads little ahead of it.
    pub fn open(&self, text: &str) -> TcpStream {
        let address: SocketAddr = self.address.parse().unwrap();
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.set_recv_buffer_size(32 << 10).unwrap();
        socket.connect(&address.into()).unwrap();
        let mut socket = TcpStream::from(socket);
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(text.as_bytes()).unwrap();
        socket
    }

    /// A client of `/stream`.
    pub fn subscribe(&self, query: &str) -> Result<WebSocket<TcpStream>, tungstenite::Error> {
        let url = format!("ws://{}/stream{query}", self.address);
        match tungstenite::client(url, self.open("")) {
            Ok((socket, _)) => Ok(socket),
            Err(HandshakeError::Failure(error)) => Err(error),
            Err(HandshakeError::Interrupted(_)) => panic!("the handshake timed out"),
        }
    }

    /// Waits until the book has these values of `field`, joined by spaces.
    #[track_caller]
    pub fn await_book(&self, field: &str, values: &str) {
        eventually(|| {
            let book = self.get("/book").json();
            let cells = list(&book["book"]).iter().map(|it| it[field].to_string());
            Vec::from_iter(cells).join(" ").replace('"', "") == values
        });
    }

    /// Presses Ctrl-C, and gives the report.
    #[track_caller]
    pub fn stop(self) -> Value {
        self.process.press_ctrl_c();
        self.process.wait().report()
    }
}

impl Answer {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).expect(&self.text)
    }

    #[track_caller]
    pub fn assert_is(&self, status: u16, words: &str) {
        assert_eq!(self.status, status, "{}", self.text);
        assert_mentions(&self.text, words);
    }
}

impl From<Response<ureq::Body>> for Answer {
    fn from(mut response: Response<ureq::Body>) -> Self {
        Self {
            status: response.status().as_u16(),
            text: response.body_mut().read_to_string().unwrap(),
            headers: response.into_parts().0.headers,
        }
    }
}

/// All that comes until the server closes the connection.
pub fn read_to_end(mut socket: TcpStream) -> String {
    let mut text = String::new();
    socket.read_to_string(&mut text).unwrap();
    text
}
