//! Overload control for HTTP servers, as tower layers, and a tower service as a pipeline stage.
//!
//! | to | use | which answers |
//! |---|---|---|
//! | cap a rate | [`Admission::rate_limit`], [`Admission::rate_limit_by`] | 429 |
//! | give up what matters least | [`Admission::shed`] | 503 |
//! | cap the requests under way | [`Admission::concurrency_limit`] | 503 |
//! | call a service for each item | [`call_service`](TowerExt::call_service) | |
//!
//! The layers decide on a request's head, so the body of one that is rejected is never read.

mod admission;
mod gate;
mod layer;
mod ledger;
#[cfg(feature = "prometheus")]
mod metrics;
mod rejection;
mod stage;

pub use admission::Admission;
pub use gate::{ConcurrencyGate, Gate, RateGate, ShedGate};
pub use layer::{Admit, AdmitLayer, Answer};
pub use ledger::Admitted;
pub use rejection::{Cause, Rejection, Rejections};
pub use stage::{CallService, Requests, TowerExt};
