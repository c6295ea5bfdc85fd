//! Runs a graph to its end. Ctrl-C or SIGTERM drains it, and a second one cancels it.

use std::net::SocketAddr;
use std::time::Duration;
use std::{future, io};

use anyhow::{Result, ensure};
use dataflow_io::dashboard::Dashboard;
use dataflow_io::prometheus::Registry;
use dataflow_ops::{ErrorKind, Graph, Monitor, Running, Snapshot};
use futures::future::OptionFuture;
use futures::{Stream, StreamExt, stream};
use serde::Serialize;
use tokio::signal;
use tokio::time::sleep;

use crate::console;
use crate::values::address;

/// Cancelling cannot interrupt a blocking call, so the report waits only this long for one.
const CANCEL_PATIENCE: Duration = Duration::from_secs(1);

/// How a run that did not fail came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Completed,
    Drained,
    Cancelled,
}

impl Ending {
    /// A cancelled run has a report, but is no success.
    pub fn into_result(self) -> Result<()> {
        ensure!(
            self != Self::Cancelled,
            "cancelled before all that was read had been delivered"
        );
        Ok(())
    }
}

/// The options of every command that runs a graph.
#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub struct Supervision {
    /// Serve the dashboard and /metrics on HOST:PORT, or on a port on loopback
    #[arg(long, value_name = "ADDR", value_parser = address)]
    dashboard: Option<SocketAddr>,
}

impl Supervision {
    /// Runs `graph` with `watch` beside it, and gives its ending and its final ledger.
    pub async fn run(
        &self,
        graph: Graph,
        watch: impl AsyncFnOnce(&Monitor),
    ) -> Result<(Ending, Snapshot)> {
        self.run_with_metrics(graph, Registry::default(), watch)
            .await
    }

    /// Like [`run`](Self::run), for a command that has `metrics` besides the graph's.
    pub async fn run_with_metrics(
        &self,
        graph: Graph,
        metrics: Registry,
        watch: impl AsyncFnOnce(&Monitor),
    ) -> Result<(Ending, Snapshot)> {
        let interrupts = interrupts()?;
        let running = graph.run()?;
        let dashboard = Dashboard::new(&running).with_registry(metrics);
        let dashboard = OptionFuture::from(self.dashboard.map(|at| dashboard.serve(at)));
        let dashboard = dashboard.await.transpose()?;
        if let Some(dashboard) = &dashboard {
            console::note("dashboard", format_args!("http://{}", dashboard.address()));
        }
        see_through(running, interrupts, watch).await
    }
}

async fn see_through(
    mut running: Running,
    mut interrupts: impl Stream + Unpin,
    watch: impl AsyncFnOnce(&Monitor),
) -> Result<(Ending, Snapshot)> {
    let monitor = running.monitor();
    let mut ending = Ending::Completed;

    let obey = async {
        interrupts.next().await;
        monitor.drain();
        ending = Ending::Drained;
        console::note("draining", "press Ctrl-C again to cancel");
        interrupts.next().await;
        monitor.cancel();
        ending = Ending::Cancelled;
        sleep(CANCEL_PATIENCE).await;
    };
    let watch = async {
        watch(&monitor).await;
        future::pending::<()>().await;
    };
    tokio::select! {
        outcome = running.wait() => match outcome {
            Err(error) if error.kind() != ErrorKind::Cancelled => return Err(error.into()),
            _ => {}
        },
        () = obey => {}
        () = watch => {}
    }
    Ok((ending, monitor.snapshot()))
}

// Unlike `signal::ctrl_c`, these listen from the moment that they are made.
#[cfg(unix)]
fn interrupts() -> io::Result<impl Stream<Item = ()> + Unpin> {
    use signal::unix::{SignalKind, signal};

    let listen = |kind| signal(kind).map(|mut it| stream::poll_fn(move |cx| it.poll_recv(cx)));
    let (interrupt, terminate) = (SignalKind::interrupt(), SignalKind::terminate());
    Ok(stream::select(listen(interrupt)?, listen(terminate)?))
}

#[cfg(windows)]
fn interrupts() -> io::Result<impl Stream<Item = ()> + Unpin> {
    let mut ctrl_c = signal::windows::ctrl_c()?;
    Ok(stream::poll_fn(move |cx| ctrl_c.poll_recv(cx)))
}
