//! The driver's side of an acknowledged source.

use std::future::poll_fn;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;
use tokio::time::{Instant, timeout_at};

use super::claim::Slot;
use super::exchange::{Exchange, Records, Until};
use super::line::{Bypassed, PartitionReading, SourceLine};
use super::snapshot::PendingEntries;
use crate::sync::Mutex;
use crate::{BoxError, Name, Stage};

/// What the driver of an [`acknowledged`](crate::acknowledged) source works with. Its records are
/// `T`s, and `K` is whatever tells the broker which record is meant.
///
/// Clones are handles on the same source. Each of its async methods is cancel safe, and wakes only
/// the task that polled it last.
pub struct Feeder<T, K>(Arc<Inner<T, K>>);

struct Inner<T, K> {
    exchange: Arc<Exchange<T>>,
    books: Mutex<Books<K>>,
    line: Arc<SourceLine>,
    stage: Stage,
}

struct Books<K> {
    positions: Slab<K>,
    /// When the settled records have lingered for long enough.
    due: Option<Instant>,
}

impl<T, K> Feeder<T, K> {
    pub(super) fn new(exchange: Arc<Exchange<T>>, line: Arc<SourceLine>, stage: Stage) -> Self {
        let books = Mutex::new(Books {
            positions: Slab::new(),
            due: None,
        });
        Self(Arc::new(Inner {
            exchange,
            books,
            line,
            stage,
        }))
    }

    /// The source's name in its graph.
    pub fn name(&self) -> &Name {
        self.0.stage.name()
    }

    /// How many records to read now: what downstream wants, within the bound on unsettled ones.
    pub fn wanted(&self) -> usize {
        self.0.exchange.wanted()
    }

    /// Waits until records are [`wanted`](Self::wanted). `None` once it has
    /// [`stopped`](Self::stopped).
    pub async fn demand(&self) -> Option<usize> {
        poll_fn(|cx| self.0.exchange.poll_demand(cx)).await
    }

    /// Waits until no more records will be wanted: the graph drains or has failed, the stream has
    /// been cancelled or has ended, or a record was dropped unsettled. The driver then delivers
    /// what it has read, calls [`end`](Self::end), and commits the rest.
    pub async fn stopped(&self) {
        poll_fn(|cx| self.0.exchange.poll_stopped(cx)).await;
    }

    /// Hands over `records`, each with its position. They are emitted in this order as there is
    /// demand. If the stream is over, they stay unsettled.
    ///
    /// # Panics
    ///
    /// If they pass the bound on unsettled records. So many as were wanted after the last delivery
    /// never do.
    pub fn deliver(&self, records: impl IntoIterator<Item = (T, K)>) {
        let (records, positions): (Vec<T>, Vec<K>) = records.into_iter().unzip();
        if records.is_empty() {
            return;
        }
        let mut books = self.0.books.lock();
        let slots = positions
            .into_iter()
            .map(|at| books.positions.insert(at) as Slot);
        let mut records: Records<T> = records.into_iter().zip(slots).collect();
        drop(books);
        self.0.line.count_read(records.len());
        let fits = self.0.exchange.deliver(&mut records);
        assert!(fits, "the driver read more records than were wanted");
    }

    /// Ends the stream with `result`, behind the records that have been delivered. Only the first
    /// call counts. Records are still settled after it.
    pub fn end(&self, result: Result<(), BoxError>) {
        let outcome = result.map_err(|cause| self.0.stage.error(cause));
        self.0.exchange.end(outcome);
    }

    /// Waits for records to commit: until a quarter of the bound is settled, or one record has been
    /// for `linger`. `None` once the stream has [ended](Self::end) and every record's fate is
    /// known.
    pub async fn settled(&self, linger: Duration) -> Option<Settled<T, K>> {
        let until = |until| poll_fn(move |cx| self.0.exchange.poll_settled(cx, until));
        while until(Until::AnySettled).await {
            if !linger.is_zero() {
                let later = || Instant::now() + linger;
                let due = *self.0.books.lock().due.get_or_insert_with(later);
                let _ = timeout_at(due, until(Until::WorthACommit)).await;
            }
            // Another handle may have taken them meanwhile.
            let settled = self.take_settled();
            if !settled.is_empty() {
                return Some(settled);
            }
        }
        None
    }

    /// The records that are settled now, which may be none.
    pub fn take_settled(&self) -> Settled<T, K> {
        let slots = self.0.exchange.take_settled();
        let mut books = self.0.books.lock();
        books.due = None;
        let position = |slot| books.positions.remove(slot as usize);
        Settled {
            positions: slots.into_iter().map(position).collect(),
            feeder: self.clone(),
        }
    }

    /// Counts `records` that the group has passed without the pipeline settling them.
    pub fn count(&self, why: Bypassed, records: u64) {
        self.0.line.count_bypassed(why, records);
    }

    /// States where every partition stands. Call it about once a second: the snapshot's rates are
    /// worked out from the readings of the last ten.
    pub fn report_partitions(&self, readings: impl IntoIterator<Item = PartitionReading>) {
        self.0
            .line
            .report_partitions(readings.into_iter().collect());
    }

    /// States how many members the group has, if the broker tells.
    pub fn report_consumers(&self, consumers: Option<usize>) {
        self.0.line.report(|source| source.consumers = consumers);
    }

    /// States what the whole group has read and not acknowledged.
    pub fn report_pending(&self, pending: PendingEntries) {
        self.0.line.report(|source| source.pending = Some(pending));
    }
}

impl<T, K> Clone for Feeder<T, K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T, K> Drop for Inner<T, K> {
    fn drop(&mut self) {
        self.line.count_abandoned(self.books.lock().positions.len());
    }
}

/// The positions of records that the pipeline is done with, in the order in which it was.
///
/// They count against the bound on unsettled records until this is dropped, so keep it until the
/// broker has been told.
#[must_use = "commit these records"]
pub struct Settled<T, K> {
    positions: Vec<K>,
    feeder: Feeder<T, K>,
}

impl<T, K> Deref for Settled<T, K> {
    type Target = [K];

    fn deref(&self) -> &[K] {
        &self.positions
    }
}

impl<T, K> DerefMut for Settled<T, K> {
    fn deref_mut(&mut self) -> &mut [K] {
        &mut self.positions
    }
}

impl<T, K> Drop for Settled<T, K> {
    fn drop(&mut self) {
        self.feeder.0.line.count_settled(self.len());
        self.feeder.0.exchange.release(self.len());
    }
}
