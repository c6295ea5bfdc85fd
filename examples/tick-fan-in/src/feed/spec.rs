use std::io::{self, Read};
use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueEnum;

use super::{Cause, FeedError, Format, Progress};
use crate::input;
use crate::lines::excerpt;

/// A feed on the command line: `FORMAT=PATH`, where `-` is standard input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeedSpec {
    /// What the file holds.
    pub format: Format,
    /// Where it is.
    pub path: PathBuf,
}

/// Why text is no [`FeedSpec`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    /// The `=`, or what follows it, is missing.
    #[error(
        "a feed is FORMAT=PATH, such as binance=btc.log; the formats are {}",
        formats()
    )]
    Shape,
    /// No format has this name.
    #[error("{} is not a format; the formats are {}", excerpt(.0), formats())]
    UnknownFormat(String),
    /// The path is a WebSocket address.
    #[error("{} is a WebSocket address, which only `live` reads", excerpt(.0))]
    WebSocket(String),
}

fn formats() -> String {
    let names: Vec<_> = Format::value_variants()
        .iter()
        .map(|format| format.name())
        .collect();
    names.join(", ")
}

impl FromStr for FeedSpec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(_, path)| !path.is_empty());
        let (format, path) = parts.ok_or(SpecError::Shape)?;
        let format =
            Format::from_str(format, true).map_err(|_| SpecError::UnknownFormat(format.into()))?;
        if path.starts_with("ws://") || path.starts_with("wss://") {
            return Err(SpecError::WebSocket(path.into()));
        }
        Ok(Self {
            format,
            path: path.into(),
        })
    }
}

impl FeedSpec {
    /// Whether the feed is standard input, which can be read only once.
    pub fn is_stdin(&self) -> bool {
        input::is_stdin(&self.path)
    }

    /// The file's name without its folders, or `stdin`.
    pub fn name(&self) -> String {
        if self.is_stdin() {
            return "stdin".to_owned();
        }
        self.path
            .file_name()
            .unwrap_or(self.path.as_os_str())
            .to_string_lossy()
            .into_owned()
    }

    /// Opens the feed. Blocks, as does reading it.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened.
    pub fn open(&self) -> Result<Source, FeedError> {
        let label = self.path.display().to_string();
        match input::open(&self.path) {
            Ok((reader, progress)) => {
                let is_text = self.format != Format::Dbn;
                let reader = if is_text {
                    input::decode_text(reader)
                } else {
                    reader
                };
                Ok(Source {
                    label,
                    reader,
                    progress,
                })
            }
            Err(error) => Err(FeedError {
                feed: label.into(),
                line: None,
                cause: Cause::Open(error),
            }),
        }
    }
}

/// An open feed, unpacked and ready for a [`Decoder`](super::Decoder).
///
/// Its read errors name the file. A truncated archive ends in one.
pub struct Source {
    label: String,
    reader: input::Reader,
    progress: Progress,
}

impl Source {
    /// A handle for watching from another thread.
    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).map_err(|error| {
            let cause = match error.kind() {
                io::ErrorKind::UnexpectedEof => "the file is truncated",
                _ => "cannot be read",
            };
            io::Error::new(error.kind(), format!("{}: {cause}: {error}", self.label))
        })
    }
}
