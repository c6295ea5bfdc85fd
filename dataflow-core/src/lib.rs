//! The protocol, the edge, the ledger and the graph of dataflow.
//!
//! Programs depend on `dataflow-ops`, which re-exports all of this beside the operators. Come
//! here to write an operator of your own: [`Step`] for one that works item by item, [`Publisher`]
//! for the rest, [`Consumer`] for a sink.

mod ack;
mod backlog;
mod boxed;
mod bridge;
mod capacity;
mod commits;
mod consumer;
mod control;
mod demand;
mod edge;
mod error;
mod fan_in;
mod fan_out;
mod grace;
mod graph;
pub mod hub;
mod input;
mod ledger;
mod no_bound;
mod observe;
mod pace;
mod plan;
pub mod policy;
mod prefix;
mod publisher;
mod pump;
#[cfg(not(dataflow_loom))]
mod quick_lock;
mod receipt;
mod registry;
mod rings;
mod route;
mod running;
mod scope;
mod stage;
mod step;
mod stream;
mod subscriber;
pub mod sync;

pub use ack::{
    Ack, Acknowledged, Bypassed, Feeder, PartitionReading, PartitionSnapshot, PendingEntries,
    Settled, SourceSnapshot, acknowledged,
};
pub use backlog::{Backlog, Eta};
pub use boxed::Boxed;
pub use bridge::Bridge;
pub use capacity::{Capacity, CapacityError, burst};
pub use consumer::{Consumer, Run, Terminal};
pub use control::Signals;
pub use demand::{Accept, Demand, Permit};
pub use edge::{
    Depth, Edge, HotInlet, Inlet, Level, Offer, SendError, Unbounded, Weighed, hot, inlet,
    inlet_with_receipts, kind,
};
pub use error::{BoxError, Error, ErrorKind, Outcome};
pub use fan_in::{FanIn, fan_in};
pub use fan_out::fan_out;
pub use graph::{Graph, Output};
pub use hub::{Hub, HubSnapshot, KeyedHub, Update, hub};
pub use input::Input;
pub use ledger::{Discards, EdgeSnapshot, Reason, Snapshot, StageSnapshot};
pub use observe::{Loss, LossCause, Observer, Timing, Waits};
pub use pace::Pace;
pub use plan::{Gathers, Node, NodeId, Path, Plan, Role, Warning};
pub use prefix::Within;
pub use publisher::{Progress, Publisher};
pub use receipt::{Claiming, Nests, Receipt};
pub use route::{balance, partition};
pub use running::{Monitor, Running, Status};
pub use scope::Scope;
pub use stage::{Name, Stage};
pub use step::{Hooked, Step, Stepped, Verdict};
pub use stream::IntoStream;
pub use subscriber::{Subscribed, Subscriber, Subscription};
