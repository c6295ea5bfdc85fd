//! Sampled times and the diagnosis, each on a running graph and on virtual time.

mod broker;
mod edges;
mod load;
mod sources;
mod timing;

use dataflow_ops::diagnosis::{Diagnosis, Finding, Sample, State, diagnose};
use dataflow_ops::{Observer, Running};
use load::{feed, millis, saving, work};
use tokio::time::{Instant, sleep};

/// Takes a snapshot each second.
struct Doctor {
    graph: Observer,
    start: Instant,
    series: Vec<Sample>,
}

impl Doctor {
    fn new(graph: &Running) -> Self {
        Self {
            graph: graph.observe(),
            start: Instant::now(),
            series: Vec::new(),
        }
    }

    async fn after(&mut self, seconds: usize) -> Diagnosis {
        for _ in 0..seconds {
            sleep(millis(1000)).await;
            let (at, snapshot) = (self.start.elapsed(), self.graph.snapshot());
            self.series.push(Sample { at, snapshot });
        }
        diagnose(self.graph.plan(), &self.series)
    }

    /// The only finding after `seconds`, which has to be `state` for five seconds running.
    async fn finds(&mut self, seconds: usize, state: State) -> Finding {
        let mut diagnosis = self.after(seconds - 5).await;
        for _ in 0..5 {
            diagnosis = self.after(1).await;
            let states: Vec<_> = diagnosis.findings.iter().map(|f| &f.state).collect();
            assert_eq!(
                states,
                [&state],
                "at {:?}: {diagnosis}",
                self.start.elapsed()
            );
        }
        diagnosis.findings.remove(0)
    }

    /// The states of the next `seconds`, without repetition.
    async fn story(&mut self, seconds: usize) -> Vec<State> {
        let mut states = Vec::new();
        for _ in 0..seconds {
            states.push(self.after(1).await.state().clone());
        }
        states.dedup();
        states
    }
}

fn stages(finding: &Finding) -> Vec<&str> {
    let stages = &finding.bottleneck.as_ref().unwrap().stages;
    stages.iter().map(|name| &**name).collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    let is_near = (found - expected).abs() <= 0.05 * expected;
    assert!(is_near, "{found} is not within 5% of {expected}");
}
