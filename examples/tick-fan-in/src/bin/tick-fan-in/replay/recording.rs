//! A file as a publisher of ticks: read on the blocking pool, and decoded in the feed's own task.

use std::io::{self, Read};
use std::num::NonZeroU32;

use anyhow::ensure;
use async_stream::try_stream;
use dataflow_ops::prelude::*;
use futures::Stream;
use indicatif::ProgressBar;
use tick_fan_in::feed::{Decoder, FeedError, FeedSpec, Source};
use tick_fan_in::market::Tick;
use tokio::task::{JoinError, JoinHandle, spawn_blocking};
use tokio::time::sleep;

use super::pacing::{Pacing, Speed};
use crate::{Usage, console};

const CHUNK_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
#[group(skip)]
pub struct Playing {
    /// Play at N times the recorded pace [default: flat out]
    #[arg(long, value_name = "N")]
    speed: Option<Speed>,
    /// Play each feed N times
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
}

impl Playing {
    pub fn playback<'a>(&self, recordings: impl IntoIterator<Item = &'a Recording>) -> Playback {
        let sizes = recordings
            .into_iter()
            .map(|it| it.source.progress().total());
        let passes = self.repeat.get().into();
        let bytes = sizes.sum::<Option<u64>>();
        Playback {
            passes: self.repeat,
            speed: self.speed,
            progress: console::progress_bar(bytes.map(|bytes| bytes.saturating_mul(passes))),
        }
    }
}

/// An open feed.
pub struct Recording {
    spec: FeedSpec,
    source: Source,
    pub decoder: Decoder,
}

/// How recordings are played.
#[derive(Clone)]
pub struct Playback {
    passes: NonZeroU32,
    speed: Option<Speed>,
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
    pub fn open(spec: &FeedSpec, decoder: Decoder, playing: &Playing) -> anyhow::Result<Self> {
        let (spec, source) = (spec.clone(), spec.open()?);
        let name = decoder.counters().feed().clone();
        ensure!(
            playing.repeat.get() == 1 || source.progress().total().is_some(),
            Usage(format!(
                "--repeat needs files: {name} can be read only once"
            ))
        );
        Ok(Self {
            spec,
            source,
            decoder,
        })
    }

    /// Emits what `next` takes from the decoder, each at the time of its `tick`.
    pub fn play<T: Send>(
        self,
        playback: Playback,
        next: impl Fn(&mut Decoder) -> Result<Option<T>, FeedError> + Send,
        tick: impl Fn(&T) -> &Tick + Send,
    ) -> impl Publisher<Item = T, Receipt = ()> + Send {
        let name = self.decoder.counters().feed().to_string();
        from_stream(self.items(playback, next, tick))
            .try_map(|item| item)
            .named(name)
    }

    /// A drain drops this stream where it stands, so half a line is never taken for a broken one.
    fn items<T>(
        self,
        playback: Playback,
        next: impl Fn(&mut Decoder) -> Result<Option<T>, FeedError>,
        tick: impl Fn(&T) -> &Tick,
    ) -> impl Stream<Item = Result<T, PlayError>> {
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
                    while let Some(item) = next(&mut decoder)? {
                        let wait = pacing.as_mut().and_then(|it| it.wait_for(tick(&item).stamp()));
                        if let Some(wait) = wait {
                            sleep(wait).await;
                        }
                        yield item;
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
