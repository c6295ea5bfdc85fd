//! Decodes the body of a post, and puts its ticks into the graph.

use std::collections::HashMap;

use clap::ValueEnum;
use dataflow_ops::prelude::*;
use dataflow_ops::{Depth, HotInlet};
use serde::Serialize;
use tick_fan_in::feed::{self, Counters, Counts, Decoder, Format, MAX_SAMPLES, Outcome};
use tick_fan_in::market::{Tick, UnixNanos};
use tokio::sync::Mutex;
use tokio::task::coop::consume_budget;

use super::Options;
use super::overtaken::{Newest, OVERTAKEN};
use crate::frames::frames;

/// The ticks of a body take less than this many times its bytes, so any post fits an empty queue.
const GROWTH: usize = 64;
const LEAST_QUEUE_BYTES: usize = 64 << 20;

/// The formats that come in frames.
pub fn formats() -> impl Iterator<Item = Format> {
    let all = Format::value_variants().iter().copied();
    all.filter(|&format| format != Format::Dbn)
}

/// Each format is one feed, whoever posts to it.
pub struct Intake {
    decoders: HashMap<Format, Mutex<Decoder>>,
    /// A post is one item, so it goes in whole or not at all.
    posts: HotInlet<Vec<Tick>>,
    pub depth: Depth,
    pub counters: Vec<Counters>,
}

/// The frames of one post, by what became of them.
#[derive(Default, Serialize)]
pub struct Tally {
    #[serde(flatten)]
    counts: Counts,
    /// Sound, but past a limit.
    refused: u64,
    errors: Vec<String>,
}

/// What became of a post. Nothing of it has entered the graph unless it is accepted.
pub enum Fate {
    Accepted(Tally),
    Unreadable(Tally),
    Refused(Tally),
    QueueFull,
    Closed,
}

impl Intake {
    /// Gives the feed that its ticks come out of, too.
    pub fn new(
        options: &Options,
        reading: &feed::Options,
    ) -> (
        Self,
        impl Publisher<Item = Tick, Receipt = ()> + Send + use<>,
    ) {
        let depth = Depth::new();
        let bytes = LEAST_QUEUE_BYTES.max(GROWTH * options.max_body);
        let weigh = |ticks: &Vec<Tick>| ticks.capacity() * size_of::<Tick>();
        let queue = hot("posts").report_depth(&depth).weighed(bytes, weigh);
        let (posts, queue) = queue.bounded(options.queue, Reject);
        let mut intake = Self {
            decoders: HashMap::new(),
            posts,
            depth,
            counters: Vec::new(),
        };
        for (format, index) in formats().zip(0..) {
            let decoder = Decoder::new(format, index, format.name(), reading.clone());
            intake.counters.push(decoder.counters());
            intake.decoders.insert(format, Mutex::new(decoder));
        }
        let is_lossless = options.session.lossless;
        let (ticks, mut newest) = (
            queue.flat_map(|ticks| ticks).named("ticks"),
            Newest::default(),
        );
        (
            intake,
            ticks
                .filter(move |tick| is_lossless || newest.admits(tick))
                .named(OVERTAKEN),
        )
    }

    pub async fn take(&self, format: Format, body: &[u8]) -> Fate {
        // Held until the ticks are queued, or two posts could overtake each other.
        let mut decoder = self.decoders[&format].lock().await;
        if format == Format::Csv {
            // Each post brings its own header.
            decoder.restart();
        }
        let (mut tally, ticks) = decode(&mut decoder, body).await;
        if ticks.is_empty() {
            if tally.refused > 0 {
                return Fate::Refused(tally);
            } else if tally.counts.malformed > 0 {
                return Fate::Unreadable(tally);
            } else if tally.counts.skipped == 0 {
                tally.errors.push("the body is empty".into());
                return Fate::Unreadable(tally);
            } else if format == Format::Csv {
                let why = "each post needs a header with bid and ask, or price and size, and a row";
                tally.errors.push(why.into());
                return Fate::Unreadable(tally);
            }
        }
        match self.posts.offer(ticks) {
            offer if offer.is_accepted() => Fate::Accepted(tally),
            Offer::Closed(_) => Fate::Closed,
            _ => Fate::QueueFull,
        }
    }
}

async fn decode(decoder: &mut Decoder, body: &[u8]) -> (Tally, Vec<Tick>) {
    let (mut tally, mut ticks) = (Tally::default(), Vec::new());
    let received = Some(UnixNanos::now());
    for (line, frame) in frames(body) {
        match decoder.push_frame(frame, received) {
            Ok(Outcome::Quote) => tally.counts.quotes += 1,
            Ok(Outcome::Trade) => tally.counts.trades += 1,
            Ok(Outcome::Skipped) => tally.counts.skipped += 1,
            Ok(Outcome::Malformed(reason)) => {
                tally.counts.malformed += 1;
                tally.note(line, &reason);
            }
            Err(error) => {
                tally.refused += 1;
                tally.note(line, &format_args!("{}: {}", error.feed, error.cause));
            }
        }
        while let Ok(Some(tick)) = decoder.next_tick() {
            ticks.push(tick);
        }
        consume_budget().await;
    }
    (tally, ticks)
}

impl Tally {
    fn note(&mut self, line: usize, error: &dyn std::fmt::Display) {
        if self.errors.len() < MAX_SAMPLES {
            self.errors.push(format!("line {line}: {error}"));
        }
    }
}
