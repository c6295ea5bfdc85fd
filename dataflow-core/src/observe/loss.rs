use std::fmt;

use serde::{Serialize, Serializer};

use crate::{Bypassed, Discards, Name, Reason, Snapshot};

/// Items that were given up in one place, for one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// The name of the source, edge or stage.
    pub at: Name,
    /// Why.
    pub cause: LossCause,
    /// How many.
    pub items: u64,
}

/// Why items never reached their sink.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LossCause {
    /// An edge or a stage discarded them.
    Discarded(Reason),
    /// A source's group passed them unread or unsettled.
    Bypassed(Bypassed),
}

impl LossCause {
    /// Its name in metrics and events.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Discarded(reason) => reason.as_str(),
            Self::Bypassed(Bypassed::Lost) => "lost",
            Self::Bypassed(Bypassed::Skipped) => "skipped",
            Self::Bypassed(Bypassed::DeadLettered) => Reason::DeadLettered.as_str(),
        }
    }
}

impl fmt::Display for LossCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for LossCause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl Reason {
    /// Whether somebody may miss an item that was discarded for it. Conflation and filters discard
    /// by design, and cancellation is how streams end.
    pub fn is_loss(self) -> bool {
        !matches!(self, Self::Superseded | Self::Filtered | Self::Cancelled)
    }
}

impl Discards {
    /// The count over the reasons that [are losses](Reason::is_loss).
    pub fn lost(&self) -> u64 {
        self.losses().map(|(_, items)| items).sum()
    }

    fn losses(&self) -> impl Iterator<Item = (Reason, u64)> + use<> {
        self.iter().filter(|(reason, _)| reason.is_loss())
    }
}

impl Snapshot {
    /// What has been [lost](Reason::is_loss) since an `earlier` snapshot of the same graph. The
    /// default snapshot stands for its start.
    pub fn losses_since(&self, earlier: &Self) -> Vec<Loss> {
        let before = earlier.losses();
        let since = |((at, cause), items): ((&Name, LossCause), u64)| {
            let items = items.saturating_sub(before.get(&(at, cause)).copied().unwrap_or(0));
            (items > 0).then(|| Loss {
                at: at.clone(),
                cause,
                items,
            })
        };
        self.losses().into_iter().filter_map(since).collect()
    }

    fn losses(&self) -> indexmap::IndexMap<(&Name, LossCause), u64> {
        let bypassed = self.sources.iter().flat_map(|source| {
            let counts = source.bypassed().into_iter();
            counts.map(|(why, records)| (&source.name, LossCause::Bypassed(why), records))
        });
        let edges = self.edges.iter().map(|edge| (&edge.name, &edge.discarded));
        let stages = self.stages.iter().map(|s| (&s.name, &s.discarded));
        let discarded = edges.chain(stages).flat_map(|(name, discarded)| {
            let counts = discarded.losses();
            counts.map(move |(reason, items)| (name, LossCause::Discarded(reason), items))
        });
        let mut totals = indexmap::IndexMap::new();
        for (name, cause, items) in bypassed.chain(discarded) {
            *totals.entry((name, cause)).or_default() += items;
        }
        totals
    }
}
