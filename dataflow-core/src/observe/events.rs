//! A graph's `tracing` events. One task sends them all, so none is sent under a lock, and a slow
//! subscriber holds up no stage.

use std::future::poll_fn;
use std::task::{Poll, ready};
use std::time::Duration;

use foldhash::HashMap;
use tokio::time::{Instant, sleep};
use tracing::instrument::{Instrument, WithSubscriber};
use tracing::{Level, enabled, error, info, warn};

use super::LossCause;
use crate::control::Membership;
use crate::{Monitor, Name, Snapshot, Status};

const GRAPH: &str = "dataflow::graph";
const LOSS: &str = "dataflow::loss";

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// A loss is over after so long without another, which is what limits the rate of its events.
const QUIET: Duration = Duration::from_secs(30);

/// Starts the task that tells of `graph`, in the current span, if a subscriber is listening.
pub(crate) fn narrate(graph: Monitor) {
    let mut losses = enabled!(target: LOSS, Level::WARN).then(Losses::default);
    if losses.is_none() && !enabled!(target: GRAPH, Level::ERROR) {
        return;
    }
    let plan = graph.plan();
    let (nodes, max_items, max_bytes) = (plan.nodes().len(), plan.holds(), plan.bytes());
    info!(target: GRAPH, nodes, max_items, max_bytes, "started");

    let spawner = graph.control.spawner.clone();
    let mut membership = Membership::attendant(graph.control.clone());
    let (mut told, mut timer) = (Status::Running, None);
    let task = poll_fn(move |cx| {
        loop {
            let is_over = !membership.is_needed(cx);
            if let (true, Some(losses)) = (is_over, &mut losses) {
                losses.look(graph.snapshot());
            }
            let status = graph.status();
            if status != told {
                tell(&status);
                told = status;
            }
            let losses = match &mut losses {
                _ if is_over => return Poll::Ready(()),
                None => return Poll::Pending,
                Some(losses) => losses,
            };
            let sleep = || Box::pin(sleep(LOOK_EVERY));
            ready!(timer.get_or_insert_with(sleep).as_mut().poll(cx));
            timer = None;
            losses.look(graph.snapshot());
        }
    });
    spawner.task(task.in_current_span().with_current_subscriber());
}

fn tell(status: &Status) {
    match status {
        Status::Running => {}
        Status::Draining => info!(target: GRAPH, "draining"),
        Status::Completed => info!(target: GRAPH, "completed"),
        Status::Cancelled => info!(target: GRAPH, "cancelled"),
        Status::Failed(error) => {
            // As strings, which a subscriber quotes, so that neither can forge a line.
            let (stage, error) = (error.stage(), error.to_string());
            error!(target: GRAPH, stage, error, "failed");
        }
    }
}

#[derive(Default)]
struct Losses {
    last_look: Snapshot,
    /// For each loss that goes on: when it was last seen, and its items so far.
    going_on: HashMap<(Name, LossCause), (Instant, u64)>,
}

impl Losses {
    fn look(&mut self, snapshot: Snapshot) {
        let now = Instant::now();
        for loss in snapshot.losses_since(&self.last_look) {
            let episode = self.going_on.entry((loss.at.clone(), loss.cause));
            let (seen, items) = episode.or_insert_with(|| {
                let (at, reason) = (&*loss.at, loss.cause.as_str());
                warn!(target: LOSS, at, reason, items = loss.items, "started losing items");
                (now, 0)
            });
            (*seen, *items) = (now, *items + loss.items);
        }
        let ended = self
            .going_on
            .extract_if(|_, (seen, _)| now - *seen >= QUIET);
        for ((at, cause), (_, items)) in ended {
            info!(target: LOSS, at = &*at, reason = cause.as_str(), items, "stopped losing items");
        }
        self.last_look = snapshot;
    }
}
