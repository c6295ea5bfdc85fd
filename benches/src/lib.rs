//! dataflow and its peers, doing the same jobs on the same runtime.

mod channels;
mod scenario;
mod scenarios;
mod tick;

pub use scenario::{Comparison, Contender, Disagreement, Measure, Scenario, runtime};
pub use scenarios::all;
