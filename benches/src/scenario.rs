//! How a scenario is run, checked and scored.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use tokio::runtime::{Builder, Runtime};

/// The runtime that every contender gets: two workers, with timers.
pub fn runtime() -> Runtime {
    let runtime = Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build();
    runtime.expect("a tokio runtime starts")
}

/// What a scenario scores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Million items a second.
    Throughput,
    /// This quantile of the items' delays, in microseconds.
    Latency(f64),
    /// The percentage of delivered items that were out of date.
    Superseded,
}

/// What one run computed, and for how long each item was under way if that was recorded.
#[derive(Debug, Default)]
pub struct Computed {
    pub checksum: u64,
    pub delays: Vec<Duration>,
    /// How many of those items were out of date when they arrived.
    pub superseded: usize,
    /// How long the part that is scored took, if that is not the whole run.
    pub took: Option<Duration>,
}

impl From<u64> for Computed {
    fn from(checksum: u64) -> Self {
        Self {
            checksum,
            ..Self::default()
        }
    }
}

/// One way of doing a scenario's job.
pub struct Contender {
    /// The library, and how it is used.
    pub name: String,
    job: Arc<dyn Fn(u64) -> BoxFuture<'static, Computed> + Send + Sync>,
}

impl Contender {
    pub(crate) fn new<F>(
        name: impl Into<String>,
        job: impl Fn(u64) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output: Into<Computed> + 'static> + Send + 'static,
    {
        Self {
            name: name.into(),
            job: Arc::new(move |items| job(items).map(Into::into).boxed()),
        }
    }

    pub(crate) fn ours<F>(job: impl Fn(u64) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output: Into<Computed> + 'static> + Send + 'static,
    {
        Self::new("dataflow", job)
    }

    /// Does the job over and over, for `length` items each time.
    pub(crate) fn in_pieces_of(self, length: u64) -> Self {
        Self::new(self.name, move |items| {
            let job = self.job.clone();
            async move {
                let mut checksum = 0_u64;
                for _ in 0..items / length {
                    checksum = checksum.wrapping_add(job(length).await.checksum);
                }
                checksum
            }
        })
    }

    /// Does the job for `items` items, as a task on `runtime`.
    pub fn run(&self, runtime: &Runtime, items: u64) -> Computed {
        let task = runtime.spawn((self.job)(items));
        runtime.block_on(task).expect("the job does not panic")
    }
}

/// A job, done by dataflow and by its peers.
pub struct Scenario {
    /// Its name in reports.
    pub name: &'static str,
    /// What it scores.
    pub measure: Measure,
    /// Items in one run.
    pub items: u64,
    /// dataflow, through its public API, in a graph with the ledger on.
    pub ours: Contender,
    /// The others. The best of them is the one that counts.
    pub peers: Vec<Contender>,
}

/// A scenario's result.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// The scenario's name.
    pub scenario: &'static str,
    /// Our median score.
    pub ours: f64,
    /// The best peer's median score.
    pub peer: f64,
    /// The best peer.
    pub peer_name: String,
    /// Above 1 when we are better.
    pub ratio: f64,
    /// The unit of both scores.
    pub unit: &'static str,
    /// Every peer's median score, best first.
    #[serde(skip)]
    pub peers: Vec<(String, f64)>,
}

/// A peer computed something other than what we did, so the two cannot be compared.
#[derive(Debug, thiserror::Error)]
#[error("{scenario}: {contender} computed {found}, not {expected}")]
pub struct Disagreement {
    scenario: &'static str,
    contender: String,
    expected: u64,
    found: u64,
}

impl Scenario {
    /// Ours, and then the peers.
    pub fn contenders(&self) -> impl Iterator<Item = &Contender> {
        std::iter::once(&self.ours).chain(&self.peers)
    }

    /// Runs every contender in turn, `rounds` times over, so that noise meets them all alike.
    ///
    /// # Errors
    ///
    /// If any two runs compute different results.
    pub fn compare(&self, runtime: &Runtime, rounds: usize) -> Result<Comparison, Disagreement> {
        let expected = self.ours.run(runtime, self.items).checksum;
        let mut scores = vec![Vec::new(); 1 + self.peers.len()];
        for _ in 0..rounds {
            for (contender, scores) in self.contenders().zip(&mut scores) {
                let start = Instant::now();
                let computed = contender.run(runtime, self.items);
                let took = computed.took.unwrap_or_else(|| start.elapsed());
                if computed.checksum != expected {
                    return Err(Disagreement {
                        scenario: self.name,
                        contender: contender.name.clone(),
                        expected,
                        found: computed.checksum,
                    });
                }
                scores.push(self.score(took, &computed));
            }
        }
        let mut medians = scores.into_iter().map(|scores| quantile(scores, 0.5));
        let ours = medians.next().expect("ours is the first contender");
        let mut peers: Vec<_> = self
            .peers
            .iter()
            .map(|p| p.name.clone())
            .zip(medians)
            .collect();
        let ratio = |peer: f64| match self.measure {
            Measure::Throughput => ours / peer,
            Measure::Latency(_) | Measure::Superseded => peer / ours,
        };
        peers.sort_by(|a, b| ratio(a.1).total_cmp(&ratio(b.1)));
        let (peer_name, peer) = peers[0].clone();
        Ok(Comparison {
            scenario: self.name,
            ours,
            peer,
            peer_name,
            ratio: ratio(peer),
            unit: match self.measure {
                Measure::Throughput => "M/s",
                Measure::Latency(_) => "us",
                Measure::Superseded => "%",
            },
            peers,
        })
    }

    fn score(&self, took: Duration, computed: &Computed) -> f64 {
        let delays = &computed.delays;
        let micros = |time: &Duration| time.as_secs_f64() * 1e6;
        match self.measure {
            Measure::Throughput => self.items as f64 / micros(&took),
            Measure::Superseded => 100.0 * computed.superseded as f64 / delays.len() as f64,
            Measure::Latency(_) if delays.len() < 2 => f64::NAN,
            Measure::Latency(q) => {
                // Starting and ending are no part of a hop, and would be most of a short run's tail.
                let steady = &delays[delays.len() / 100..delays.len() - 1];
                quantile(steady.iter().map(micros).collect(), q)
            }
        }
    }
}

fn quantile(mut values: Vec<f64>, q: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * q).round() as usize]
}
