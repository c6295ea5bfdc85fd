//! A live page for any graph: its edges' fill, rates and losses, the bottleneck, the last five
//! minutes, and the diagnosis. It serves `/metrics` too.
//!
//! ```
//! # use dataflow_ops::prelude::*;
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let port = 0;
//! # let mut graph = Graph::new();
//! # graph.sink("count", from_iter(0..100).count());
//! let mut running = graph.run()?;
//! let dashboard = dataflow_io::dashboard::serve(&running, port).await?;
//! println!("see http://{}", dashboard.address());
//! running.wait().await?;
//! # Ok(()) }
//! ```
//!
//! One task reads the ledger once a second, however many pages are open. Pages fetch what it has
//! recorded, so a browser that stalls holds up nothing. The page only reads, and has no login.

mod frame;
mod hosts;
mod picture;
mod recorder;
mod routes;
mod verdict;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use axum::Router;
use dataflow_ops::Monitor;
use hosts::Hosts;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::prometheus::{Metrics, Registry};

/// Serves the dashboard of `graph` on a loopback `port`, or on a free one if that is zero.
///
/// # Errors
///
/// If the port cannot be bound.
pub async fn serve(graph: &Monitor, port: u16) -> io::Result<Serving> {
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    Dashboard::new(graph).serve(address).await
}

/// A dashboard that is yet to be served or mounted.
#[derive(Debug)]
#[must_use = "serve it, or mount its router"]
pub struct Dashboard {
    graph: Monitor,
    registry: Registry,
    hosts: Vec<String>,
}

impl Dashboard {
    /// The dashboard of `graph`.
    pub fn new(graph: &Monitor) -> Self {
        Self {
            graph: graph.clone(),
            registry: Registry::default(),
            hosts: Vec::new(),
        }
    }

    /// Has `/metrics` give those of `registry` as well. The graph's own are added to it.
    pub fn with_registry(mut self, registry: Registry) -> Self {
        self.registry = registry;
        self
    }

    /// Answers on loopback to the host `name` too, for a proxy that passes on its `Host` header.
    pub fn with_host(mut self, name: impl Into<String>) -> Self {
        self.hosts.push(name.into());
        self
    }

    /// Starts recording, and gives the routes `/` and `/metrics`, to merge into a server or nest at
    /// any path. Recording stops when they are dropped.
    ///
    /// `address` is where that server listens. If that is loopback, a request for any host but
    /// `localhost` or a loopback address gets 403, so that no web page can read the dashboard by
    /// pointing a name of its own at this machine.
    ///
    /// # Panics
    ///
    /// If there is no tokio runtime.
    pub fn router<S: Clone + Send + Sync + 'static>(mut self, address: SocketAddr) -> Router<S> {
        let metrics = Box::new(Metrics::new(&self.graph));
        self.registry.register_collector(metrics);
        routes::router(&self.graph, self.registry, Hosts::new(address, self.hosts))
    }

    /// Serves it at `address`, to whoever can reach that.
    ///
    /// # Errors
    ///
    /// If the address cannot be bound.
    pub async fn serve(self, address: SocketAddr) -> io::Result<Serving> {
        let listener = TcpListener::bind(address).await.map_err(|error| {
            let cause = format!("the dashboard cannot listen on {address}: {error}");
            io::Error::new(error.kind(), cause)
        })?;
        let address = listener.local_addr()?;
        let (_stop, stopped) = oneshot::channel();
        let server = axum::serve(listener, self.router(address));
        let server = server.with_graceful_shutdown(async { stopped.await.unwrap_or(()) });
        tokio::spawn(server.into_future());
        Ok(Serving { address, _stop })
    }
}

/// A dashboard that is being served, until this is dropped.
#[derive(Debug)]
#[must_use = "dropping it stops the dashboard"]
pub struct Serving {
    address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Serving {
    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}
