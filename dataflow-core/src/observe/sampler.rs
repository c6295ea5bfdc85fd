use std::future::poll_fn;
use std::ops::Deref;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use tokio::time::Instant;

use crate::Monitor;
use crate::control::Membership;
use crate::sync::sleep;

/// Milliseconds between two samples. They vary, so as not to keep step with a periodic load.
const INTERVAL: std::ops::RangeInclusive<u64> = 5..=15;

/// A [`Monitor`] that keeps its graph sampled, from [`Monitor::observe`]. Sampling stops when the
/// last one is dropped, or when the graph ends.
#[derive(Clone, Debug)]
#[must_use = "sampling stops when it is dropped"]
pub struct Observer {
    monitor: Monitor,
    _interest: Arc<()>,
}

impl Observer {
    pub(crate) fn new(monitor: Monitor) -> Self {
        let mut shared = monitor.control.observers.lock();
        let known = shared.upgrade();
        let is_first = known.is_none();
        let interest = known.unwrap_or_default();
        *shared = Arc::downgrade(&interest);
        drop(shared);
        if is_first {
            start_sampling(&monitor, &interest);
        }
        Self {
            monitor,
            _interest: interest,
        }
    }
}

impl Deref for Observer {
    type Target = Monitor;

    fn deref(&self) -> &Monitor {
        &self.monitor
    }
}

fn start_sampling(monitor: &Monitor, interest: &Arc<()>) {
    let (graph, interest) = (monitor.control.clone(), Arc::downgrade(interest));
    let mut membership = Membership::attendant(graph.clone());
    // So that the very next snapshot has its timings.
    graph.ledger.sample(Instant::now(), Duration::ZERO);
    // A fixed seed, so that a run on virtual time repeats.
    let mut jitter = fastrand::Rng::with_seed(0);
    let mut next = None;
    monitor.control.spawner.task(poll_fn(move |cx| {
        while membership.is_needed(cx) && interest.strong_count() > 0 {
            let (since, timer) = next.get_or_insert_with(|| {
                let pause = Duration::from_millis(jitter.u64(INTERVAL));
                (Instant::now(), Box::pin(rest(pause)))
            });
            ready!(timer.as_mut().poll(cx));
            let now = Instant::now();
            graph.ledger.sample(now, now - *since);
            next = None;
        }
        Poll::Ready(())
    }));
}

/// Timers that are due together fire together. Without the yield, samples would be taken between
/// a timed producer and its consumer far more often than that moment's length warrants.
async fn rest(pause: Duration) {
    sleep(pause).await;
    tokio::task::yield_now().await;
}
