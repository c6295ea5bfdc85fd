//! The web server of `serve` and `live`, with a bound on everything that a client can hold.

pub mod book;
mod connection;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use anyhow::{Result, anyhow};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use axum::{Extension, Router};
use dataflow_ops::Capacity;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use crate::console;
use crate::values::period;

const BACKLOG: u32 = 1024;
/// Left alone, the kernel queues megabytes for a slow reader, and prices would go stale there.
const SEND_BUFFER_BYTES: u32 = 64 << 10;
/// Connections past the limit that are being told so. Any more are just closed.
const REFUSALS: usize = 64;
/// How long clients have to take their last answers.
const LAST_CALL: Duration = Duration::from_secs(3);

#[derive(clap::Args, Clone, Copy)]
#[group(skip)]
pub struct Limits {
    /// The most HTTP connections at once
    #[arg(
        long,
        value_name = "N",
        default_value = "1024",
        help_heading = "Limits"
    )]
    max_connections: Capacity,
    /// How long a request's head may take to arrive, and then its body
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = period)]
    #[arg(help_heading = "Limits")]
    pub request_timeout: Duration,
    /// How long a client may read nothing of what is waiting for it
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = period)]
    #[arg(help_heading = "Limits")]
    stall_timeout: Duration,
}

pub struct Server {
    /// Until it is started.
    listener: Option<TcpListener>,
    address: SocketAddr,
    limits: Limits,
    stopping: watch::Sender<bool>,
}

/// Tells a connection that the server is stopping, which waits until this is dropped. Each request
/// has one as an extension.
#[derive(Clone)]
pub struct Shutdown(watch::Receiver<bool>);

impl Shutdown {
    async fn begun(&mut self) {
        // An error means that the server has gone.
        let _ = self.0.wait_for(|&stopping| stopping).await;
    }
}

impl Server {
    pub fn bind(address: SocketAddr, limits: Limits) -> Result<Self> {
        let listener = listen(address);
        let listener = listener.map_err(|cause| anyhow!("cannot listen on {address}: {cause}"))?;
        Ok(Self {
            address: listener.local_addr()?,
            listener: Some(listener),
            limits,
            stopping: watch::Sender::new(false),
        })
    }

    pub fn start(&mut self, routes: Router) {
        let listener = self.listener.take().expect("it is started only once");
        let shutdown = Shutdown(self.stopping.subscribe());
        let routes = routes.layer(Extension(shutdown.clone()));
        tokio::spawn(accept(listener, routes, self.limits, shutdown));
        console::note("listening", format_args!("http://{}", self.address));
    }

    /// Takes no more connections, and lets those that are open finish for a moment.
    pub async fn stop(self) {
        self.stopping.send_replace(true);
        let _ = timeout(LAST_CALL, self.stopping.closed()).await;
    }
}

/// A response that says why, in a line of text.
pub fn refuse(status: StatusCode, why: impl fmt::Display) -> Response {
    (status, format!("{why}\n")).into_response()
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // On Windows it would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    // Accepted sockets inherit these.
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.set_nodelay(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(mut listener: TcpListener, routes: Router, limits: Limits, mut end: Shutdown) {
    let places = Arc::new(Semaphore::new(limits.max_connections.get()));
    let refusals = Arc::new(Semaphore::new(REFUSALS));
    loop {
        let (socket, _) = tokio::select! {
            accepted = Listener::accept(&mut listener) => accepted,
            () = end.begun() => return,
        };
        if let Ok(place) = places.clone().try_acquire_owned() {
            let serve = connection::serve(socket, routes.clone(), limits, end.clone());
            tokio::spawn(async move { (serve.await, drop(place)) });
        } else if let Ok(place) = refusals.clone().try_acquire_owned() {
            let turn_away = connection::turn_away(socket, limits);
            tokio::spawn(async move { (turn_away.await, drop(place)) });
        }
    }
}
