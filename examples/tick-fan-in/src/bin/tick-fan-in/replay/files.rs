//! Opens what the command line names, and refuses what would lose data.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use same_file::Handle;
use tick_fan_in::feed::{self, Decoder, FeedSpec};
use tick_fan_in::market::Instruments;
use tick_fan_in::record::JsonLines;

use super::Options;
use super::recording::Recording;
use crate::Usage;

const STANDARD_STREAM: &str = "-";

impl Options {
    /// Looks at the paths alone, before anything is read or emptied.
    pub(super) fn check_paths(&self) -> Result<()> {
        let feeds = self.feeds.iter().map(|feed| &feed.path);
        let inputs: Vec<_> = feeds.chain(&self.fx).chain(&self.instruments).collect();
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

    pub(super) fn open_feeds(&self) -> Result<Vec<Recording>> {
        let instruments = self.instruments.as_ref().map(Instruments::load);
        let options = feed::Options {
            symbol: self.symbol.clone(),
            instruments: Arc::new(instruments.transpose()?.unwrap_or_default()),
            notation: self.notation,
            max_listings: self.max_listings,
        };
        let open = |((spec, name), index): ((&FeedSpec, String), u32)| {
            let source = spec.open()?;
            ensure!(
                self.repeat.get() == 1 || source.progress().total().is_some(),
                Usage(format!(
                    "--repeat needs files: {name} can be read only once"
                ))
            );
            let decoder = Decoder::new(spec.format, index, name, options.clone());
            Ok(Recording {
                spec: spec.clone(),
                source,
                decoder,
            })
        };
        let named = self.feeds.iter().zip(distinct_names(&self.feeds));
        named.zip(0..).map(open).collect()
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

/// File names. Where two are alike, their paths; and where those are too, `#2` and so on.
fn distinct_names(feeds: &[FeedSpec]) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |feed: &FeedSpec| {
        let short = feed.name();
        let is_namesake = |other: &FeedSpec| other.path != feed.path && other.name() == short;
        let stem = if feeds.iter().any(is_namesake) {
            feed.path.display().to_string()
        } else {
            short
        };
        let (mut name, mut copy) = (stem.clone(), 1);
        while !taken.insert(name.clone()) {
            copy += 1;
            name = format!("{stem}#{copy}");
        }
        name
    };
    feeds.iter().map(name).collect()
}
