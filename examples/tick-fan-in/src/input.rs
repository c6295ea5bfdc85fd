//! Opens files: unpacks them, decodes their text and counts their bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) type Reader = Box<dyn Read + Send>;

/// How far a file has been read, in bytes as stored. Clones see the same count.
#[derive(Clone, Debug)]
pub struct Progress {
    consumed: Arc<AtomicU64>,
    total: Option<u64>,
}

impl Progress {
    /// Bytes read so far, before unpacking.
    pub fn consumed(&self) -> u64 {
        self.consumed.load(Relaxed)
    }

    /// The size of the file. A pipe has none.
    pub fn total(&self) -> Option<u64> {
        self.total
    }
}

struct Metered {
    inner: Reader,
    consumed: Arc<AtomicU64>,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.consumed.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Opens `path`, or standard input for `-`, and unpacks it as its extension says.
pub(crate) fn open(path: &Path) -> io::Result<(Reader, Progress)> {
    let (inner, total): (Reader, _) = if is_stdin(path) {
        (Box::new(io::stdin()), None)
    } else {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        (Box::new(file), metadata.is_file().then_some(metadata.len()))
    };
    let progress = Progress {
        consumed: Arc::default(),
        total,
    };
    let stored = Metered {
        inner,
        consumed: Arc::clone(&progress.consumed),
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let unpacked: Reader = match extension.to_str() {
        Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(stored)),
        Some("zst" | "zstd") => Box::new(zstd::Decoder::new(stored)?),
        _ => Box::new(stored),
    };
    Ok((unpacked, progress))
}

/// Drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
pub(crate) fn decode_text(reader: Reader) -> Reader {
    Box::new(
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(reader),
    )
}

/// Input that was still compressed when it came to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Packed {
    /// It starts as gzip does.
    #[error("it is compressed with gzip: end its name in .gz, or unpack it first")]
    Gzip,
    /// It starts as Zstandard does.
    #[error("it is compressed with zstd: end its name in .zst, or unpack it first")]
    Zstd,
    /// It starts as a zip archive does.
    #[error("it is a zip archive or a spreadsheet: unzip it, or save it as CSV")]
    Zip,
}

impl Packed {
    pub(crate) fn recognise(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            _ => None,
        }
    }
}
