//! Accepts connections, up to a bound, until it is told to stop.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use axum::{Extension, Router};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use super::{Limits, connection};

const BACKLOG: u32 = 1024;
/// Left alone, the kernel queues megabytes for a slow reader, and prices would go stale there.
const SEND_BUFFER_BYTES: u32 = 64 << 10;
/// Connections past the limit that are being told so. Any more are just closed.
const REFUSALS: usize = 64;
/// How long clients have to take their last answers.
const LAST_CALL: Duration = Duration::from_secs(3);

pub struct Server(watch::Sender<bool>);

/// Tells a connection that the server is stopping, which waits until this is dropped. Each request
/// has one as an extension.
#[derive(Clone)]
pub struct Shutdown(watch::Receiver<bool>);

impl Shutdown {
    pub async fn begun(&mut self) {
        // An error means that the server has gone.
        let _ = self.0.wait_for(|&stopping| stopping).await;
    }
}

impl Server {
    pub fn start(listener: TcpListener, routes: Router, limits: Limits) -> Self {
        let (stopping, shutdown) = watch::channel(false);
        let routes = routes.layer(Extension(Shutdown(shutdown.clone())));
        tokio::spawn(accept(listener, routes, limits, Shutdown(shutdown)));
        Self(stopping)
    }

    /// Takes no more connections, and lets those that are open finish for a moment.
    pub async fn stop(self) {
        self.0.send_replace(true);
        let _ = timeout(LAST_CALL, self.0.closed()).await;
    }
}

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // On Windows it would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    // Accepted sockets inherit these.
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.set_nodelay(true)?;
    socket.set_keepalive(true)?;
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
