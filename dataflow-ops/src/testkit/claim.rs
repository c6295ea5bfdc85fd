use std::sync::Arc;

use dataflow_core::{Claiming, Receipt};
use parking_lot::Mutex;

/// The receipt of a [`ProbePublisher`](super::ProbePublisher), which counts its shares.
#[derive(Debug, Default)]
pub struct Claim(Vec<(Records, usize)>);

/// Where each emitted item's receipt stands.
#[derive(Clone, Debug, Default)]
pub(super) struct Records(Arc<Mutex<Vec<Record>>>);

#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub(super) open_shares: usize,
    /// A share was dropped unsettled.
    pub(super) abandoned: bool,
}

impl Records {
    pub(super) fn open(&self) -> Claim {
        let mut records = self.0.lock();
        records.push(Record {
            open_shares: 1,
            abandoned: false,
        });
        Claim(vec![(self.clone(), records.len() - 1)])
    }

    pub(super) fn len(&self) -> usize {
        self.0.lock().len()
    }

    pub(super) fn positions(&self, wanted: impl Fn(Record) -> bool) -> Vec<usize> {
        let records = self.0.lock();
        (0..records.len())
            .filter(|&position| wanted(records[position]))
            .collect()
    }
}

impl Claim {
    fn close(&mut self, abandoned: bool) {
        for (records, position) in self.0.drain(..) {
            let record = &mut records.0.lock()[position];
            record.open_shares -= 1;
            record.abandoned |= abandoned;
        }
    }
}

impl Receipt for Claim {
    fn split(&mut self) -> Self {
        for (records, position) in &self.0 {
            records.0.lock()[*position].open_shares += 1;
        }
        Self(self.0.clone())
    }

    fn join(&mut self, mut other: Self) {
        if other.0.len() > self.0.len() {
            std::mem::swap(&mut self.0, &mut other.0);
        }
        self.0.append(&mut other.0);
    }

    fn settle(mut self) {
        self.close(false);
    }
}

impl Claiming for Claim {}

impl Drop for Claim {
    fn drop(&mut self) {
        self.close(true);
    }
}
