//! A partitioned log in memory, with one consumer group.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use dataflow_ops::{
    Acknowledged, Feeder, PartitionReading, PendingEntries, acknowledged, capacity,
};
use tokio::time::sleep;

use crate::millis;

#[derive(Clone, Default)]
pub struct Broker {
    /// For each partition, the records that it starts with, and how many arrive each second.
    pub load: Vec<(u64, u64)>,
    pub consumers: Option<usize>,
    /// Whether it shares out single entries, as Redis does.
    pub has_pending_list: bool,
}

#[derive(Default)]
struct Partition {
    end: u64,
    read: u64,
    unsettled: BTreeSet<u64>,
}

type Log = Arc<Mutex<Vec<Partition>>>;

/// A record's partition and offset.
pub type Record = (usize, u64);

impl Broker {
    pub fn new(load: &[(u64, u64)]) -> Self {
        Self {
            load: load.to_vec(),
            ..Self::default()
        }
    }

    pub fn source(self) -> Acknowledged<Record> {
        acknowledged("orders", capacity!(200), async move |feeder| {
            let log = Log::default();
            let empty = self.load.iter().map(|_| Partition::default());
            log.lock().unwrap().extend(empty);
            tokio::join!(
                self.append(&log, &feeder),
                read(&log, &feeder),
                commit(&log, &feeder)
            );
            Ok(())
        })
    }

    /// Reports out of step with the snapshots, as a real driver does.
    async fn append(&self, log: &Log, feeder: &Feeder<Record, Record>) {
        for tenths in 0.. {
            for (partition, (first, rate)) in log.lock().unwrap().iter_mut().zip(&self.load) {
                partition.end = first + rate * tenths / 10;
            }
            if tenths % 9 == 0 {
                self.report(&log.lock().unwrap(), feeder);
            }
            sleep(millis(100)).await;
        }
    }

    fn report(&self, partitions: &[Partition], feeder: &Feeder<Record, Record>) {
        feeder.report_consumers(self.consumers);
        feeder.report_partitions(partitions.iter().zip(0..).map(|(partition, number)| {
            let done = *partition.unsettled.first().unwrap_or(&partition.read);
            PartitionReading {
                name: format!("orders/{number}"),
                is_assigned: true,
                lag: partition.end - done,
                done,
            }
        }));
        if self.has_pending_list {
            feeder.report_pending(PendingEntries {
                count: partitions.iter().map(|p| p.unsettled.len() as u64).sum(),
                ..PendingEntries::default()
            });
        }
    }
}

/// Takes a record from each partition in turn.
async fn read(log: &Log, feeder: &Feeder<Record, Record>) {
    let partitions = log.lock().unwrap().len();
    let mut turns = (0..partitions).cycle();
    while feeder.demand().await.is_some() {
        let next = turns.by_ref().take(partitions).find_map(|number| {
            let partition = &mut log.lock().unwrap()[number];
            let offset = Some(partition.read).filter(|&offset| offset < partition.end)?;
            partition.read += 1;
            partition.unsettled.insert(offset);
            Some((number, offset))
        });
        match next {
            Some(record) => feeder.deliver([(record, record)]),
            None => sleep(millis(10)).await,
        }
    }
}

async fn commit(log: &Log, feeder: &Feeder<Record, Record>) {
    while let Some(settled) = feeder.settled(millis(700)).await {
        for (number, offset) in settled.iter() {
            log.lock().unwrap()[*number].unsettled.remove(offset);
        }
    }
}
