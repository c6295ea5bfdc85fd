use serde::Serialize;

use super::Gathers;
use crate::policy::Overflow;
use crate::{Name, Reason, Stage};

/// A node's position in [`Plan::nodes`](super::Plan::nodes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct NodeId(pub(super) usize);

impl NodeId {
    /// That position.
    pub fn index(self) -> usize {
        self.0
    }
}

/// A stage or an edge, as it describes itself to a [`Plan`](super::Plan).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use = "add it to the plan"]
pub struct Node {
    /// Its name.
    pub name: Name,
    /// What it is.
    pub role: Role,
    /// The nodes that feed it. A source has none.
    pub inputs: Vec<NodeId>,
    /// The most items that it can hold, staging included.
    pub holds: usize,
    /// The most bytes that those take.
    pub bytes: u64,
    /// Whether they may own heap memory that `bytes` leaves out.
    pub unknown_heap: bool,
    /// Why it may give up items that a healthy run would deliver.
    pub loses: Vec<Reason>,
    /// Whether it may emit in another order than it was given.
    pub reorders: bool,
    /// Whether it limits the rate, so that the delay in front of it is unknown until that is stated.
    pub paces: bool,
    /// Whether its pace is set by something that more copies of it would share, such as a limiter.
    pub shares_dependency: bool,
    /// Whether it keeps items waiting once it has taken them, even behind conflation.
    pub delays: bool,
    /// Whether it runs streams that are made at run time, and so are not in the plan.
    pub has_inner_streams: bool,
    /// The most records that it leaves unsettled, if it is an acknowledged source.
    pub max_unsettled: Option<usize>,
    /// How it keeps the receipts of several items, if it does.
    pub gathers: Option<Gathers>,
    /// Whether a result claims an item of each of its inputs, and not of just one.
    pub joins_inputs: bool,
    /// Whether receipts end here, so that nothing behind it holds back a commit.
    pub settles_on_entry: bool,
    /// The items a second at which it is stated to work, or to be emptied.
    pub service_rate: Option<f64>,
}

/// What a [`Node`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A source, or an operator fused with its neighbours.
    Stage,
    /// A place where tasks meet.
    Edge {
        /// Its bound, over all of its lanes.
        capacity: usize,
        /// What it does when it is full.
        policy: Overflow,
        /// Whether it keeps only the latest value of each key.
        conflates: bool,
        /// Its bound in bytes, over all of its lanes, if it has one.
        max_bytes: Option<u64>,
    },
    /// Blocking calls on other threads.
    Bridge {
        /// The most calls at once.
        threads: usize,
        /// The most items that it holds.
        window: usize,
    },
    /// The end of a path.
    Sink {
        /// Whether it is declared to get every item.
        lossless: bool,
    },
}

impl Role {
    /// Whether it has a line among a snapshot's edges.
    pub fn has_ledger(self) -> bool {
        matches!(self, Self::Edge { .. } | Self::Bridge { .. })
    }
}

impl Node {
    /// A stage that has no inputs, and holds and loses nothing.
    pub fn of(stage: &Stage) -> Self {
        Self {
            name: stage.name().clone(),
            role: Role::Stage,
            inputs: Vec::new(),
            holds: 0,
            bytes: 0,
            unknown_heap: false,
            loses: Vec::new(),
            reorders: false,
            paces: false,
            shares_dependency: false,
            delays: false,
            has_inner_streams: false,
            max_unsettled: None,
            gathers: None,
            joins_inputs: false,
            settles_on_entry: false,
            service_rate: None,
        }
    }

    /// It is fed by `inputs`.
    pub fn after(mut self, inputs: impl IntoIterator<Item = NodeId>) -> Self {
        self.inputs.extend(inputs);
        self
    }

    /// It can hold `items` more, each of them a `T`.
    pub fn holding<T>(mut self, items: usize) -> Self {
        self.holds = self.holds.saturating_add(items);
        let bytes = (items as u64).saturating_mul(size_of::<T>() as u64);
        self.bytes = self.bytes.saturating_add(bytes);
        self.unknown_heap |= items > 0 && std::mem::needs_drop::<T>();
        self
    }

    /// It may discard items for `reason`. What a filter leaves out is no loss.
    pub fn losing(mut self, reason: Reason) -> Self {
        if reason != Reason::Filtered {
            self.loses.push(reason);
        }
        self
    }

    /// It may emit in another order than it was given.
    pub fn reordering(mut self) -> Self {
        self.reorders = true;
        self
    }

    /// It limits the rate at which items pass.
    pub fn pacing(mut self) -> Self {
        self.paces = true;
        self
    }

    /// Its pace is set by something that more copies of it would share.
    pub fn sharing_dependency(mut self) -> Self {
        self.shares_dependency = true;
        self
    }

    /// It keeps items waiting once it has taken them, even behind conflation.
    pub fn delaying(mut self) -> Self {
        self.delays = true;
        self
    }

    /// A result claims an item of each of its inputs.
    pub fn joining_inputs(mut self) -> Self {
        self.joins_inputs = true;
        self
    }

    /// It keeps the receipts of several items, so an acknowledged source must let it have them.
    pub fn gathering(mut self, gathers: Gathers) -> Self {
        self.gathers = Some(gathers);
        self
    }

    /// It runs streams that are made at run time.
    pub fn with_inner_streams(mut self) -> Self {
        self.has_inner_streams = true;
        self.unknown_heap = true;
        self
    }

    pub(crate) fn with_role(mut self, role: Role) -> Self {
        self.role = role;
        self
    }
}
