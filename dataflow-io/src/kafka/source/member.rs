//! The loop of the source's thread.
//!
//! With demand it polls for records. Without, it just stops polling, and librdkafka stops fetching
//! at its bound. Only when that has lasted does it pause its partitions, since a pause throws the
//! buffer away, and then it can poll again and so stay in its group.

use std::time::{Duration, Instant};

use dataflow_ops::Feeder;
use futures::FutureExt;
use rdkafka::consumer::Consumer;
use rdkafka::error::KafkaResult;
use rdkafka::message::Message as _;
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use tokio::runtime::{Builder, Runtime};
use tokio::time::sleep;

use super::Source;
use super::assignment::Position;
use super::books::Books;
use super::group::{Change, Group};
use super::probe::Probe;
use super::skip::Skips;
use crate::kafka::error::is_passing;
use crate::kafka::record::Pages;
use crate::kafka::{ErrorCode, KafkaError, Record};

/// The most records handed over at once.
const BURST: usize = 512;
/// The longest wait for one thing, and so how soon it notices another.
const WAIT: Duration = Duration::from_millis(25);
/// How long settlements gather before they wake the thread.
const LINGER: Duration = Duration::from_millis(1);
const BETWEEN_STORES: Duration = Duration::from_millis(100);
/// How long the pipeline has to finish with the records of a partition that is being revoked.
const HANDOVER: Duration = Duration::from_secs(1);
const MAX_PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Member {
    books: Books,
    group: Group,
    skips: Skips,
    pages: Pages,
    positions: Vec<Position>,
    /// Only for the timers of the feeder's futures.
    runtime: Runtime,
    /// The longest that one cause keeps it from polling.
    patience: Duration,
    standing: Standing,
    is_paused: bool,
    /// Whether librdkafka's buffer was empty at the last poll.
    is_dry: bool,
    polled_at: Instant,
    stored_at: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Joining,
    /// It has new partitions, and does not know yet where they start.
    Placing,
    Reading,
    /// The group has moved on without it.
    Expelled,
}

impl Member {
    /// `None` if the stream is over before the brokers have answered.
    pub(super) fn join(
        source: Source,
        feeder: Feeder<Record, Position>,
    ) -> Result<Option<Self>, KafkaError> {
        let probe = Probe::connect(&source, || !has_stopped(&feeder))?;
        if has_stopped(&feeder) {
            return Ok(None);
        }
        let config = source.consumer_config();
        let patience = MAX_PATIENCE.min(max_poll_interval(&config) / 4);
        let runtime = Builder::new_current_thread().enable_time().build();
        Ok(Some(Self {
            books: Books::open(&source, feeder, probe, patience)?,
            group: Group::join(&source, &config)?,
            skips: source.skips,
            pages: Pages::new(source.reads_headers),
            positions: Vec::new(),
            runtime: runtime.map_err(|error| KafkaError::cannot("start a timer", error))?,
            patience,
            standing: Standing::Joining,
            is_paused: true,
            is_dry: true,
            polled_at: Instant::now(),
            stored_at: Instant::now(),
        }))
    }

    /// Returns once the stream has ended and every record's fate is known, or it `is_cancelled`.
    pub(super) fn run(&mut self, is_cancelled: impl Fn() -> bool) {
        while !is_cancelled() {
            match self.step() {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => self.books.feeder.end(Err(error.into())),
            }
            let is_over = has_stopped(&self.books.feeder);
            if is_over {
                self.books.feeder.end(Ok(()));
            }
            if !self.wait(!is_over && self.standing != Standing::Placing) {
                break;
            }
        }
    }

    /// Stores the last offsets, and gives the client that is to commit them.
    pub(super) fn finish(mut self) -> (Group, Result<(), KafkaError>) {
        self.take_settled();
        let action = "make the last commit";
        let stored = match self.standing {
            Standing::Expelled => Err(KafkaError::cannot(action, "the group is out of reach")),
            _ => (self.books.store(&self.group)).map_err(KafkaError::during(action)),
        };
        (self.group, stored)
    }

    /// Does what is due, and says whether that included reading.
    fn step(&mut self) -> Result<bool, KafkaError> {
        self.take_settled();
        if let Some(change) = self.group.take_change() {
            self.follow(&change)?;
        }
        if self.standing == Standing::Placing && attempt("find the offsets", self.books.place())? {
            self.standing = Standing::Reading;
        }
        if self.standing == Standing::Reading
            && let Some(request) = self.skips.next()
        {
            let skipped = self.books.skip_to_end();
            let _ = request.send(skipped.map_err(KafkaError::during("skip to the end")));
        }
        if self.stored_at.elapsed() >= BETWEEN_STORES {
            self.books.report(self.is_dry);
            let stored = self.books.store(&self.group);
            self.stored_at = Instant::now();
            attempt("store the offsets", stored)?;
            self.group.check_commits()?;
        }

        let wanted = self.books.feeder.wanted();
        if wanted == 0 || self.standing == Standing::Placing {
            return self.stay_in_group().map(|()| false);
        }
        self.set_paused(false)?;
        let read = self.read(wanted.min(BURST));
        let records = self.pages.drain().zip(self.positions.drain(..));
        self.books.feeder.deliver(records);
        read.map(|()| true)
    }

    fn read(&mut self, wanted: usize) -> Result<(), KafkaError> {
        self.polled_at = Instant::now();
        let mut timeout = WAIT;
        while self.positions.len() < wanted
            && let Some(message) = self.group.next(timeout)?
        {
            timeout = Duration::ZERO;
            let held = self.books.assignment.of(&message);
            let held = held.expect("a revoked partition gives no records");
            let (lease, offset) = (held.lease, message.offset());
            // Only now that it is fetching can the client be sure to accept the seek of a skip.
            if let Some(end) = held.next().filter(|&end| offset < end) {
                let (id, end) = (&held.id, Offset::Offset(end));
                let sought = self.group.seek(&id.topic, id.number, end, self.patience);
                held.must_seek = sought.is_err();
                break;
            }
            held.read(offset);
            self.pages.push(&held.id.topic, &message);
            self.positions.push(Position { lease, offset });
        }
        self.is_dry = timeout == WAIT && self.polled_at.elapsed() >= WAIT;
        Ok(())
    }

    fn stay_in_group(&mut self) -> Result<(), KafkaError> {
        if self.polled_at.elapsed() >= self.patience {
            self.set_paused(true)?;
        }
        // A poll ends at the first event, and with a timeout goes on through log lines.
        if self.is_paused {
            let record = self.group.next(LINGER)?;
            assert!(record.is_none(), "a paused partition gives no records");
        }
        Ok(())
    }

    fn set_paused(&mut self, is_paused: bool) -> Result<(), KafkaError> {
        if std::mem::replace(&mut self.is_paused, is_paused) == is_paused {
            return Ok(());
        }
        self.is_dry = true;
        self.state_pause(&self.books.assignment.list())
    }

    fn state_pause(&self, partitions: &TopicPartitionList) -> Result<(), KafkaError> {
        match self.is_paused {
            true => (self.group.pause(partitions)).map_err(KafkaError::during("pause")),
            false => (self.group.resume(partitions)).map_err(KafkaError::during("resume")),
        }
    }

    fn follow(&mut self, change: &Change) -> Result<(), KafkaError> {
        match change {
            Change::Assign(partitions) => {
                tracing::info!(source = %self.books.feeder.name(), ?partitions, "assigned");
                self.group.apply(change)?;
                self.books.assignment.add(partitions);
                self.standing = Standing::Placing;
                // A pause outlives the assignment in which it was made.
                self.state_pause(partitions)
            }
            Change::Revoke(partitions) => {
                tracing::info!(source = %self.books.feeder.name(), ?partitions, "revoked");
                let is_lost = self.group.assignment_lost();
                let stored = if is_lost {
                    Ok(())
                } else {
                    self.hand_over(partitions)
                };
                self.books.assignment.remove(partitions);
                if self.books.assignment.iter().next().is_none() {
                    self.standing = if is_lost {
                        Standing::Expelled
                    } else {
                        Standing::Joining
                    };
                }
                self.group.apply(change)?;
                attempt("store the offsets", stored).map(drop)
            }
        }
    }

    /// Spares the next owner of `partitions` the records that are all but done.
    fn hand_over(&mut self, partitions: &TopicPartitionList) -> KafkaResult<()> {
        let deadline = Instant::now() + HANDOVER.min(self.patience);
        while !self.books.assignment.is_settled(partitions)
            && Instant::now() < deadline
            && self.wait(false)
        {}
        self.books.store(&self.group)
    }

    fn take_settled(&mut self) {
        let settled = self.books.feeder.take_settled();
        self.books.assignment.settle(&settled);
    }

    /// Waits a moment for settlements, and for demand too if it `can_read`. `false` once nothing
    /// will be settled any more.
    fn wait(&mut self, can_read: bool) -> bool {
        let (feeder, assignment) = (&self.books.feeder, &mut self.books.assignment);
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = feeder.demand(), if can_read => true,
                settled = feeder.settled(LINGER) => {
                    settled.map(|settled| assignment.settle(&settled)).is_some()
                }
                () = sleep(WAIT) => true,
            }
        })
    }
}

fn has_stopped(feeder: &Feeder<Record, Position>) -> bool {
    feeder.stopped().now_or_never().is_some()
}

fn max_poll_interval(config: &ClientConfig) -> Duration {
    let native = config.create_native_config();
    let millis = native.and_then(|native| native.get("max.poll.interval.ms"));
    let millis = millis.ok().and_then(|millis| millis.parse().ok());
    Duration::from_millis(millis.expect("the probe was made with these settings"))
}

/// Says whether something succeeded that will be tried again if it did not.
fn attempt(action: &str, result: KafkaResult<()>) -> Result<bool, KafkaError> {
    use ErrorCode::{UnknownPartition, UnknownTopicOrPartition};
    // A broker that is starting says so too. If a topic has really gone, a poll will tell.
    let is_unknown = |code| matches!(code, UnknownPartition | UnknownTopicOrPartition);
    let may_pass = |code| is_passing(code) || is_unknown(code);
    match result {
        Err(error) if error.rdkafka_error_code().is_some_and(may_pass) => {
            tracing::warn!(%error, "cannot {action} yet");
            Ok(false)
        }
        result => result.map(|()| true).map_err(KafkaError::during(action)),
    }
}
