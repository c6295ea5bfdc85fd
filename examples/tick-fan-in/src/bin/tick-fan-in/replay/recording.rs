//! A file as a publisher of ticks: read on the blocking pool, and decoded in the feed's own task.

use std::io::{self, Read};
use std::num::NonZeroU32;

use async_stream::try_stream;
use dataflow_ops::prelude::*;
use futures::Stream;
use indicatif::ProgressBar;
use tick_fan_in::feed::{Decoder, FeedError, FeedSpec, Source};
use tick_fan_in::market::Tick;
use tokio::task::{JoinError, JoinHandle, spawn_blocking};
use tokio::time::sleep;

use super::pacing::{Pacing, Speed};

const CHUNK_BYTES: usize = 64 << 10;

/// An open feed.
pub struct Recording {
    pub spec: FeedSpec,
    pub source: Source,
    pub decoder: Decoder,
}

/// How recordings are played.
#[derive(Clone)]
pub struct Playback {
    pub passes: NonZeroU32,
    pub speed: Option<Speed>,
    /// Counts the bytes read, as they are stored.
    pub progress: ProgressBar,
}

/// Why a recording stopped short. Its message names the file.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub enum PlayError {
    Feed(#[from] FeedError),
    Read(#[from] io::Error),
    Thread(#[from] JoinError),
}

impl Recording {
    pub fn play(self, playback: Playback) -> impl Publisher<Item = Tick, Receipt = ()> + Send {
        let name = self.decoder.counters().feed().to_string();
        from_stream(self.ticks(playback))
            .try_map(|tick| tick)
            .named(name)
    }

    /// A drain drops this stream where it stands, so half a line is never taken for a broken one.
    fn ticks(self, playback: Playback) -> impl Stream<Item = Result<Tick, PlayError>> {
        let Self {
            spec,
            mut source,
            mut decoder,
        } = self;
        try_stream! {
            for passes_left in (0..playback.passes.get()).rev() {
                let mut pacing = playback.speed.map(Pacing::new);
                let mut reading = Some(read(source, Vec::new(), &playback.progress));
                while let Some(chunk) = reading.take() {
                    let (source, chunk) = chunk.await??;
                    if chunk.is_empty() {
                        decoder.end_of_input();
                    } else {
                        decoder.push(&chunk);
                        // The next chunk is read and unpacked while this one is decoded.
                        reading = Some(read(source, chunk, &playback.progress));
                    }
                    while let Some(tick) = decoder.next_tick()? {
                        if let Some(wait) = pacing.as_mut().and_then(|it| it.wait_for(tick.stamp())) {
                            sleep(wait).await;
                        }
                        yield tick;
                    }
                }
                if passes_left == 0 {
                    break;
                }
                let spec = spec.clone();
                source = spawn_blocking(move || spec.open()).await??;
                decoder.restart();
            }
        }
    }
}

/// One read, so that a pipe gives what has arrived without waiting to fill `chunk`.
fn read(
    mut source: Source,
    mut chunk: Vec<u8>,
    bar: &ProgressBar,
) -> JoinHandle<io::Result<(Source, Vec<u8>)>> {
    let (bar, progress) = (bar.clone(), source.progress());
    spawn_blocking(move || {
        let before = progress.consumed();
        chunk.resize(CHUNK_BYTES, 0);
        let length = source.read(&mut chunk)?;
        chunk.truncate(length);
        bar.inc(progress.consumed() - before);
        Ok((source, chunk))
    })
}
