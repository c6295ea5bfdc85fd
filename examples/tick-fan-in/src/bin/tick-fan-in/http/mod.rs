//! The web server of `serve` and `live`, with a bound on everything that a client can hold.

mod book;
mod connection;
mod server;
mod stream;

use std::fmt::Display;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, anyhow};
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use dataflow_io::dashboard::Dashboard;
use dataflow_io::prometheus::Registry;
use dataflow_io::prometheus::client::collector::Collector;
use dataflow_ops::{Capacity, Graph, Snapshot};
use tick_fan_in::book::Book;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use self::server::Server;
use self::stream::Stream;
use crate::console;
use crate::supervise::{Ending, Supervision};
use crate::values::period;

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
    /// The most clients of /stream at once, which are not among those
    #[arg(
        long,
        value_name = "N",
        default_value = "1024",
        help_heading = "Limits"
    )]
    max_subscribers: Capacity,
    /// How long a request's head may take to arrive, and then its body
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = period)]
    #[arg(help_heading = "Limits")]
    pub request_timeout: Duration,
    /// How long a client may read nothing of what is waiting for it
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = period)]
    #[arg(help_heading = "Limits")]
    stall_timeout: Duration,
}

/// An address on which a book is to be published.
pub struct Site {
    listener: TcpListener,
    limits: Limits,
    routes: Router,
    /// For this address, and for that of `--dashboard`.
    metrics: [Registry; 2],
}

impl Site {
    pub fn bind(address: SocketAddr, limits: Limits) -> Result<Self> {
        let listener = server::listen(address);
        let listener = listener.map_err(|cause| anyhow!("cannot listen on {address}: {cause}"))?;
        Ok(Self {
            listener,
            limits,
            routes: Router::new(),
            metrics: Default::default(),
        })
    }

    pub fn with_routes(mut self, routes: Router) -> Self {
        self.routes = self.routes.merge(routes);
        self
    }

    pub fn with_metrics(mut self, collector: impl Collector + Clone) -> Self {
        for registry in &mut self.metrics {
            registry.register_collector(Box::new(collector.clone()));
        }
        self
    }

    /// Runs `graph` to its end. Meanwhile it publishes the `book` that the graph fills, which has
    /// at most so many `listings`, and the dashboard.
    pub async fn run(
        self,
        supervision: &Supervision,
        mut graph: Graph,
        book: &Book,
        listings: usize,
    ) -> Result<(Ending, Snapshot)> {
        let Self {
            listener,
            limits,
            routes,
            metrics: [here, elsewhere],
        } = self;
        let address = listener.local_addr()?;
        let listings = Capacity::try_from(listings).unwrap_or(Capacity::MAX);
        // On the graph's own runtime, its tasks would get one turn for each of a thousand clients'.
        let writers = scopeguard::guard(Runtime::new()?, Runtime::shutdown_background);
        let (clients, writers) = (limits.max_subscribers, writers.handle().clone());
        let stream = Stream::join(&mut graph, book, listings, clients, writers);
        let routes = routes.merge(book::routes(book)).merge(stream.routes());

        let mut started = None;
        let end = supervision.run_with_metrics(graph, elsewhere, async |monitor| {
            let routes = routes.merge(Dashboard::new(monitor).with_registry(here).router(address));
            started = Some((Server::start(listener, routes, limits), monitor.clone()));
            console::note("listening", format_args!("http://{address}"));
        });
        let end = end.await;
        let Some((server, monitor)) = started else {
            return end;
        };
        server.stop().await;
        stream.evict_all();
        // Subscribers took their last prices after the graph had ended.
        Ok((end?.0, monitor.snapshot()))
    }
}

/// A response that says why, in a line of text.
pub fn refuse(status: StatusCode, why: impl Display) -> Response {
    (status, format!("{why}\n")).into_response()
}

/// A 503 that says why.
pub fn unavailable(why: impl Display) -> Response {
    let refusal = refuse(StatusCode::SERVICE_UNAVAILABLE, why);
    ([(RETRY_AFTER, "1")], refusal).into_response()
}
