//! `tracing` events. They have a binary of their own, since `tracing` remembers for every thread
//! that one without a subscriber had no interest in an event.

#[path = "observe/load.rs"]
mod load;

use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock};

use dataflow_ops::Monitor;
use dataflow_ops::prelude::*;
use tokio::time::sleep;
use tracing::subscriber::DefaultGuard;

use crate::load::{feed, millis, saving};

/// A subscriber's output. It reads the graph as it writes, which would hang under any of its locks.
#[derive(Clone, Default)]
struct Log {
    text: Arc<Mutex<Vec<u8>>>,
    graph: Arc<OnceLock<Monitor>>,
}

impl Log {
    fn start() -> (Self, DefaultGuard) {
        let (log, subscriber) = (Self::default(), tracing_subscriber::fmt().without_time());
        let writer = log.clone();
        let subscriber = subscriber.with_writer(move || writer.clone()).finish();
        (log, tracing::subscriber::set_default(subscriber))
    }

    fn take(&self) -> Vec<String> {
        let text = String::from_utf8(std::mem::take(&mut self.text.lock().unwrap())).unwrap();
        text.lines().map(|line| line.trim().into()).collect()
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        drop(self.graph.get().map(|g| (g.snapshot(), g.status())));
        self.text.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn the_life_cycle_is_told_in_the_span_that_started_it() {
    let (log, _guard) = Log::start();
    let jobs = from_iter(0..u64::MAX)
        .edge("jobs")
        .bounded(capacity!(4), Wait);
    let mut running = tracing::info_span!("orders").in_scope(|| saving(jobs, 10));
    log.graph.set(running.monitor()).unwrap();
    assert!(log.take()[0].starts_with("INFO orders: dataflow::graph: started nodes=3 max_items=5"));
    sleep(millis(100)).await;
    running.drain();
    running.wait().await.unwrap();
    let told = ["draining", "completed"].map(|it| format!("INFO orders: dataflow::graph: {it}"));
    assert_eq!(log.take(), told);
}

#[tokio::test(start_paused = true)]
async fn restarts_and_a_failure_name_their_stage_on_one_line() {
    let (log, _guard) = Log::start();
    let retry = Retry::new(capacity!(2), millis(5), millis(5));
    let flaky = || {
        once(())
            .try_map(|()| Err::<(), _>("no\nINFO forged"))
            .named("dial")
    };
    saving(restart(retry, flaky), 1).wait().await.unwrap_err();
    let fields = r#"stage="dial" error="`dial` failed: no\nINFO forged""#;
    let lines = log.take();
    assert!(lines[1].starts_with(&format!(
        "WARN dataflow::restart: restarting {fields} attempt=1"
    )));
    assert_eq!(
        lines.last().unwrap(),
        &format!("ERROR dataflow::graph: failed {fields}")
    );
}

#[tokio::test(start_paused = true)]
async fn a_loss_is_told_when_it_starts_and_when_it_has_stopped() {
    let (log, _guard) = Log::start();
    let (inlet, jobs) = hot("jobs").bounded(capacity!(1), DropNewest);
    let mut running = saving(jobs, 1);
    log.graph.set(running.monitor()).unwrap();
    let lose_two = || (0..3).for_each(|_| _ = inlet.offer(()));
    let started =
        r#"WARN dataflow::loss: started losing items at="jobs" reason="overflow" items=2"#;
    log.take();
    for _ in 0..20 {
        lose_two();
        sleep(millis(5000)).await;
    }
    assert_eq!(log.take(), [started]);
    sleep(millis(30_000)).await;
    let stopped =
        r#"INFO dataflow::loss: stopped losing items at="jobs" reason="overflow" items=40"#;
    assert_eq!(log.take(), [stopped]);

    // Too late for the timer.
    lose_two();
    running.cancel();
    running.wait().await.unwrap_err();
    assert_eq!(log.take(), [started, "INFO dataflow::graph: cancelled"]);
}

#[tokio::test(start_paused = true)]
async fn conflation_and_filters_are_no_loss() {
    let (log, _guard) = Log::start();
    let (inlet, jobs) = hot("jobs").on_backpressure_latest();
    feed(inlet, 9, 9, 10);
    let running = saving(jobs.filter(|()| false), 1);
    sleep(millis(3000)).await;
    let snapshot = running.snapshot();
    assert!(snapshot.edges[0].discarded[Reason::Superseded] > 0);
    assert!(snapshot.stage("filter").unwrap().discarded[Reason::Filtered] > 0);
    assert_eq!(log.take().len(), 1);
}
