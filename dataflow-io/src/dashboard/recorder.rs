//! The task that reads the ledger, and the history that it keeps.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use dataflow_ops::Observer;
use dataflow_ops::diagnosis::{Sample, WINDOW, diagnose};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::frame::Frame;
use super::verdict::Verdict;

const PERIOD: Duration = Duration::from_secs(1);
const MOST_FRAMES: usize = 300;
const MOST_SAMPLES: usize = (WINDOW.as_millis() / PERIOD.as_millis()) as usize + 2;

/// Lines of JSON. They are written once and shared, so a response copies none of them.
#[derive(Default)]
pub(super) struct Recording(Mutex<Lines>);

#[derive(Default)]
struct Lines {
    verdict: Bytes,
    /// Each with its time.
    frames: VecDeque<(u64, Bytes)>,
}

impl Recording {
    pub(super) fn start(graph: Observer) -> Arc<Self> {
        let recording = Arc::new(Self::default());
        let mut recorder = Recorder {
            graph,
            start: Instant::now(),
            epoch: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            samples: Vec::new(),
        };
        recorder.record(&recording);
        tokio::spawn(recorder.run(Arc::downgrade(&recording)));
        recording
    }

    /// The verdict, and then each frame after `time`.
    pub(super) fn since(&self, time: u64) -> Vec<Bytes> {
        let lines = self.0.lock();
        let frames = lines.frames.iter().filter(|frame| frame.0 > time);
        let frames = frames.map(|frame| &frame.1);
        [&lines.verdict]
            .into_iter()
            .chain(frames)
            .cloned()
            .collect()
    }
}

struct Recorder {
    graph: Observer,
    start: Instant,
    /// The start by the wall clock, which is not read again since it can jump.
    epoch: Duration,
    samples: Vec<Sample>,
}

impl Recorder {
    async fn run(mut self, recording: Weak<Recording>) {
        let mut ticks = interval_at(self.start + PERIOD, PERIOD);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            let has_finished = self.graph.has_finished();
            let Some(recording) = recording.upgrade() else {
                return;
            };
            self.record(&recording);
            if has_finished {
                return;
            }
        }
    }

    fn record(&mut self, recording: &Recording) {
        if self.samples.len() == MOST_SAMPLES {
            self.samples.remove(0);
        }
        let (at, snapshot) = (self.start.elapsed(), self.graph.snapshot());
        self.samples.push(Sample { at, snapshot });

        let millis = |since_start| (self.epoch + since_start).as_millis() as u64;
        let diagnosis = diagnose(self.graph.plan(), &self.samples);
        let verdict = Verdict::new(millis(Duration::ZERO), self.graph.status(), diagnosis);
        let verdict = json_line(&verdict);
        let frame = self.samples.last_chunk();
        let frame = frame.map(|pair| json_line(&Frame::between(pair, millis(at))));

        let mut lines = recording.0.lock();
        lines.verdict = verdict;
        if lines.frames.len() == MOST_FRAMES {
            lines.frames.pop_front();
        }
        lines.frames.extend(frame.map(|frame| (millis(at), frame)));
    }
}

pub(super) fn json_line(value: &impl Serialize) -> Bytes {
    let mut line = serde_json::to_vec(value).expect("it has no map whose keys are not text");
    line.push(b'\n');
    line.into()
}
