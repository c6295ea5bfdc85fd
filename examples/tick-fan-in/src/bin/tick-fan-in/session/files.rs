//! Opens what the command line names, and refuses what would lose data.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use same_file::Handle;
use tick_fan_in::feed;
use tick_fan_in::record::JsonLines;

use super::Options;
use crate::Usage;

const STANDARD_STREAM: &str = "-";

impl Options {
    /// Looks at the paths alone, its own and those of `feeds`, before anything is read or emptied.
    pub fn check_paths<'a>(&'a self, feeds: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        let tables = self.reference.paths();
        let inputs: Vec<_> = feeds.into_iter().chain(tables).collect();
        let from_stdin = inputs.iter().filter(|path| **path == STANDARD_STREAM);
        ensure!(
            from_stdin.count() <= 1,
            Usage("standard input (-) can be read only once".into())
        );
        for output in self.out.iter().chain(&self.trades_out) {
            ensure!(
                output != STANDARD_STREAM,
                Usage("standard output (-) is for the report: name a file or a pipe".into())
            );
            ensure!(
                !inputs.iter().any(|input| is_same_file(input, output)),
                Usage(format!("{} is both input and output", output.display()))
            );
        }
        Ok(())
    }

    /// What the decoders need.
    pub fn reading(&self, max_listings: u32) -> Result<feed::Options> {
        Ok(feed::Options {
            symbol: self.symbol.clone(),
            ..self.reference.reading(max_listings)?
        })
    }

    /// The files for quotes and for trades.
    pub(super) fn create_outputs(&self) -> Result<[Option<JsonLines>; 2]> {
        let create = |path: Option<&Path>| path.map(JsonLines::create).transpose();
        let quotes = create(self.out.as_deref())?;
        // Only now is there sure to be a file to compare with.
        if let (Some(out), Some(trades_out)) = (&self.out, &self.trades_out) {
            ensure!(
                !is_same_file(out, trades_out),
                Usage("--out and --trades-out need a file each".into())
            );
        }
        Ok([quotes, create(self.trades_out.as_deref())?])
    }
}

/// Sees through links and redirection. Pipes and devices are left unopened, since that can block.
fn is_same_file(source: &Path, output: &Path) -> bool {
    let regular = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let source = if source == STANDARD_STREAM {
        Handle::stdin().ok()
    } else {
        regular(source)
    };
    source.is_some() && source == regular(output)
}
