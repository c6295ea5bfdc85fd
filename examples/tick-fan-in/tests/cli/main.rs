//! The commands, through the real binary.

mod conversion;
#[cfg(unix)]
mod dashboard;
mod inputs;
#[cfg(unix)]
mod interrupts;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod live;
mod outputs;
mod plan;
mod recordings;
mod replay;
#[cfg(unix)]
mod serve;
#[cfg(unix)]
mod served;
mod spike;
#[cfg(unix)]
mod stream;
mod support;
mod usage;
#[cfg(unix)]
mod venue;
