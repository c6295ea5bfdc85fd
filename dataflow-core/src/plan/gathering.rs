//! Whether stages that gather items could wait for records that their source will not read.

use serde::Serialize;

use super::check::refuse;
use super::{Node, Plan};
use crate::Outcome;

/// How a stage keeps the receipts of several items, and what makes it let go of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gathers {
    /// It waits for this many items, however long that takes.
    UntilFull(usize),
    /// It waits for this many, or for a timer.
    UntilFullOrTimer(usize),
    /// It makes one item of up to this many, and waits for none.
    WhatIsReady(usize),
}

impl Gathers {
    fn items(self) -> usize {
        let (Self::UntilFull(items) | Self::UntilFullOrTimer(items) | Self::WhatIsReady(items)) =
            self;
        items
    }
}

impl Plan {
    pub(crate) fn acknowledges(&self) -> bool {
        self.nodes.iter().any(|node| node.max_unsettled.is_some())
    }

    pub(crate) fn check_gathering(&self) -> Outcome {
        let sources = self.nodes.iter().enumerate();
        sources
            .filter_map(|(index, node)| Some((index, node.max_unsettled?)))
            .try_for_each(|(index, bound)| self.check_gathering_from(index, bound))
    }

    fn check_gathering_from(&self, source: usize, bound: usize) -> Outcome {
        // For each node, the most records of the source that one of its results can claim.
        let mut claims = vec![0_usize; self.nodes.len()];
        claims[source] = 1;
        // Branches add up, since they may hold different records.
        let mut kept = 0_usize;
        for (index, node) in self.nodes.iter().enumerate().skip(source + 1) {
            let inputs = node.inputs.iter().map(|input| claims[input.0]);
            let each = match node.joins_inputs {
                true => inputs.fold(0, usize::saturating_add),
                false => inputs.max().unwrap_or(0),
            };
            if each == 0 || node.settles_on_entry {
                continue;
            }
            claims[index] = each.saturating_mul(node.gathers.map_or(1, Gathers::items));
            let needed = match node.gathers {
                Some(Gathers::UntilFull(items)) => {
                    kept = kept.saturating_add(each.saturating_mul(items.saturating_sub(1)));
                    kept.saturating_add(1)
                }
                Some(Gathers::UntilFullOrTimer(items)) => items,
                _ => 0,
            };
            if needed > bound {
                return refuse(&node.name, never_fills(&self.nodes[source], bound, needed));
            }
        }
        Ok(())
    }
}

fn never_fills(source: &Node, bound: usize, needed: usize) -> String {
    let stops = format!("`{}` stops reading at {bound} unsettled", source.name);
    match needed {
        usize::MAX => format!(
            "it can wait for any number of records, but {stops}: give a window `with_item_limit`, \
             or a batch a timeout"
        ),
        _ => format!(
            "it can wait for {needed} records, but {stops}: raise that bound, or gather fewer"
        ),
    }
}
