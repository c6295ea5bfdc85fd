//! What feeds an [`Unbounded`](crate::Unbounded) edge. The kind decides which
//! [policies](crate::policy) the edge can have, and what giving it a bound returns.

use super::{Edge, HotInlet, Inlet};
use crate::Receipt;

/// One or more tasks.
#[derive(Debug)]
pub enum Tasks {}

/// A [`HotInlet`]: a source that cannot be slowed.
#[derive(Debug)]
pub enum Hot {}

/// An [`Inlet`]: a source that can wait.
#[derive(Debug)]
pub enum Waiting {}

/// A branch of a fan-out that is not yet coupled or decoupled.
#[derive(Debug)]
pub enum Branch {}

/// A task that must never wait: a decoupled branch of a fan-out, or a hot source such as a timer.
#[derive(Debug)]
pub enum Decoupled {}

mod sealed {
    /// Apart from `Kind`, so that a branch has it too. The compiler finds a method only if it can
    /// name its result, and only for a method that it has found does it print `Kind`'s message.
    pub trait Sealed {
        /// The edge, with its inlet if it has one.
        type Bounded<T, R>;
    }
}

impl sealed::Sealed for Tasks {
    type Bounded<T, R> = Edge<T, R>;
}

impl sealed::Sealed for Branch {
    type Bounded<T, R> = Edge<T, R>;
}

impl sealed::Sealed for Decoupled {
    type Bounded<T, R> = Edge<T, R>;
}

impl sealed::Sealed for Hot {
    type Bounded<T, R> = (HotInlet<T, R>, Edge<T, R>);
}

impl sealed::Sealed for Waiting {
    type Bounded<T, R> = (Inlet<T, R>, Edge<T, R>);
}

/// A kind of edge that is ready for its bound. `K::Bounded<T, R>` is what it then becomes: the
/// [`Edge`], with its inlet if it has one.
#[diagnostic::on_unimplemented(
    message = "a fan-out branch must say whether it may slow the others",
    label = "this branch is neither coupled nor decoupled",
    note = "`.coupled(capacity)` loses nothing, and the slowest branch sets the pace",
    note = "`.decoupled().bounded(capacity, DropOldest)` never stalls the other branches"
)]
pub trait Kind: sealed::Sealed {
    #[doc(hidden)]
    fn bounded<T, R: Receipt>(edge: Edge<T, R>) -> Self::Bounded<T, R>;
}

/// A kind of edge that tasks feed.
#[diagnostic::on_unimplemented(
    message = "an inlet has no task to put on a thread",
    note = "offer to it from a thread of your own"
)]
pub trait FedByTasks: sealed::Sealed {}

impl FedByTasks for Tasks {}
impl FedByTasks for Branch {}
impl FedByTasks for Decoupled {}

#[diagnostic::do_not_recommend]
impl Kind for Tasks {
    fn bounded<T, R: Receipt>(edge: Edge<T, R>) -> Edge<T, R> {
        edge
    }
}

#[diagnostic::do_not_recommend]
impl Kind for Decoupled {
    fn bounded<T, R: Receipt>(edge: Edge<T, R>) -> Edge<T, R> {
        edge
    }
}

#[diagnostic::do_not_recommend]
impl Kind for Hot {
    fn bounded<T, R: Receipt>(edge: Edge<T, R>) -> Self::Bounded<T, R> {
        (HotInlet::new(&edge), edge)
    }
}

#[diagnostic::do_not_recommend]
impl Kind for Waiting {
    fn bounded<T, R: Receipt>(edge: Edge<T, R>) -> Self::Bounded<T, R> {
        (Inlet::new(&edge), edge)
    }
}
