//! Acknowledged sources, on a broker that lives in memory.

mod chains;
mod driving;
mod endings;
mod reading;
mod refusals;

use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Acknowledged, Feeder, Running, acknowledged};
use tokio::time::sleep;

/// A record, by its offset. The broker can see whether anything still holds it.
type Record = Arc<u64>;

const COMMIT_TIME: Duration = Duration::from_millis(3);

#[derive(Clone, Default)]
struct Broker(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    len: usize,
    read: Vec<Weak<u64>>,
    /// The size of each read and of each commit.
    reads: Vec<usize>,
    commits: Vec<usize>,
    committed: Vec<u64>,
    /// Records that were still in the pipeline when they were settled.
    early: Vec<u64>,
    most_uncommitted: usize,
    linger: Duration,
    refuses_commits: bool,
}

impl Broker {
    fn with_records(len: usize) -> Self {
        let broker = Self::default();
        broker.log().len = len;
        broker
    }

    fn endless() -> Self {
        Self::with_records(usize::MAX)
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap()
    }

    fn committed(&self) -> Vec<u64> {
        let mut committed = self.log().committed.clone();
        committed.sort_unstable();
        committed
    }

    fn source(&self, max_unsettled: usize) -> Acknowledged<Record> {
        let broker = self.clone();
        acknowledged("log", bound(max_unsettled), |feeder| async move {
            tokio::try_join!(broker.read(&feeder), broker.commit(&feeder))?;
            Ok(())
        })
    }

    async fn read(&self, feeder: &Feeder<Record, u64>) -> Result<(), &'static str> {
        while let Some(wanted) = feeder.demand().await {
            let mut log = self.log();
            let offsets = log.read.len()..log.len.min(log.read.len() + wanted);
            let records = Vec::from_iter(offsets.map(|offset| Arc::new(offset as u64)));
            log.read.extend(records.iter().map(Arc::downgrade));
            log.reads.push(records.len());
            log.most_uncommitted = log
                .most_uncommitted
                .max(log.read.len() - log.committed.len());
            feeder.deliver(records.into_iter().map(|record| (record.clone(), *record)));
            if log.read.len() == log.len {
                break;
            }
        }
        feeder.end(Ok(()));
        Ok(())
    }

    async fn commit(&self, feeder: &Feeder<Record, u64>) -> Result<(), &'static str> {
        let linger = self.log().linger;
        while let Some(offsets) = feeder.settled(linger).await {
            for &offset in offsets.iter() {
                let mut log = self.log();
                if log.read[offset as usize].strong_count() > 0 {
                    log.early.push(offset);
                }
            }
            sleep(COMMIT_TIME).await;
            let mut log = self.log();
            if log.refuses_commits {
                return Err("the commit was refused");
            }
            log.commits.push(offsets.len());
            log.committed.extend_from_slice(&offsets);
        }
        Ok(())
    }
}

fn bound(items: usize) -> Capacity {
    items.try_into().unwrap()
}

fn run<P, C>(sink: dataflow_ops::Terminal<P, C>) -> Result<Running, Error>
where
    P: Publisher + Send + 'static,
    C: dataflow_ops::Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    graph.sink("sink", sink);
    graph.run()
}

async fn wait_ms(millis: u64) {
    sleep(Duration::from_millis(millis)).await;
}

fn offsets(count: u64) -> Vec<u64> {
    Vec::from_iter(0..count)
}
