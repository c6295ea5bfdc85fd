//! A sink that writes JSON lines without blocking the runtime.
//!
//! Lines gather in a buffer while the blocking pool writes the one before. A lone line therefore
//! goes out at once, a flood goes out in large writes, and a stalled file is backpressure.

use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use dataflow_ops::{Accept, Consumer, Outcome, Publisher, Scope, Stage, Terminal};
use futures::FutureExt;
use serde::Serialize;
use tokio::task::{JoinHandle, spawn_blocking};

/// The sink takes no more items while this much waits to be written.
const BUFFER_BYTES: usize = 256 << 10;

/// Writes each of `items` to `file`, if there is one, and then gives it to `then`.
///
/// The sink completes when all has been written, and fails with a [`WriteError`].
pub fn record<P, F>(items: P, file: Option<JsonLines>, then: F) -> Terminal<P, Record<F>>
where
    P: Publisher<Item: Serialize, Receipt = ()>,
    F: FnMut(P::Item),
{
    let stage = Stage::new("record");
    Terminal::new(stage.name().clone(), items, Record { file, then, stage })
}

/// A file of one JSON value a line.
#[derive(Debug)]
pub struct JsonLines {
    path: PathBuf,
    file: Arc<File>,
    buffer: Vec<u8>,
    writing: Option<JoinHandle<io::Result<()>>>,
}

/// Why a file of [`JsonLines`] is incomplete.
#[derive(Debug, thiserror::Error)]
#[error("{}: cannot be written: {cause}", path.display())]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl WriteError {
    fn new(path: &Path, cause: io::Error) -> Self {
        let path = path.to_owned();
        Self { path, cause }
    }
}

impl JsonLines {
    /// Creates the file, or empties it. Blocks.
    ///
    /// # Errors
    ///
    /// If it cannot be opened for writing.
    pub fn create(path: &Path) -> Result<Self, WriteError> {
        let file = File::create(path).map_err(|cause| WriteError::new(path, cause))?;
        Ok(Self {
            path: path.to_owned(),
            file: Arc::new(file),
            buffer: Vec::new(),
            writing: None,
        })
    }

    fn push(&mut self, item: &impl Serialize) {
        serde_json::to_writer(&mut self.buffer, item).expect("the item has a JSON form");
        self.buffer.push(b'\n');
    }

    fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), WriteError>> {
        loop {
            if let Some(writing) = &mut self.writing {
                let written = ready!(writing.poll_unpin(cx)).map_err(io::Error::from);
                self.writing = None;
                let written = written.flatten();
                written.map_err(|cause| WriteError::new(&self.path, cause))?;
            }
            if self.buffer.is_empty() {
                return Poll::Ready(Ok(()));
            }
            let (file, lines) = (self.file.clone(), std::mem::take(&mut self.buffer));
            self.writing = Some(spawn_blocking(move || (&*file).write_all(&lines)));
        }
    }
}

/// See [`record`].
#[derive(Debug)]
pub struct Record<F> {
    file: Option<JsonLines>,
    then: F,
    stage: Stage,
}

impl<T: Serialize, F: FnMut(T)> Accept<T, ()> for Record<F> {
    fn room(&self) -> usize {
        match &self.file {
            Some(file) if file.buffer.len() >= BUFFER_BYTES => 0,
            _ => usize::MAX,
        }
    }

    fn accept(&mut self, item: T, (): ()) {
        if let Some(file) = &mut self.file {
            file.push(&item);
        }
        (self.then)(item);
    }
}

impl<T: Serialize, F: FnMut(T)> Consumer<T, ()> for Record<F> {
    type Output = ();

    /// It holds bytes, not items.
    fn holds(&self) -> usize {
        0
    }

    fn start(&mut self, stage: &Stage, _: &mut Scope) {
        self.stage = stage.clone();
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        match self.poll_close(cx, &Ok(())) {
            Poll::Ready(Err(error)) => ControlFlow::Break(Err(error)),
            Poll::Ready(Ok(())) | Poll::Pending => ControlFlow::Continue(()),
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>, _: &Outcome) -> Poll<Outcome> {
        let Some(file) = &mut self.file else {
            return Poll::Ready(Ok(()));
        };
        file.poll_flush(cx).map_err(|cause| self.stage.error(cause))
    }

    fn finish(self, outcome: Outcome) -> Outcome {
        outcome
    }
}
