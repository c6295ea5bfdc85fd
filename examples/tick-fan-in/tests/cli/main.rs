//! The commands, through the real binary.

mod conversion;
mod inputs;
#[cfg(unix)]
mod interrupts;
mod outputs;
mod plan;
mod recordings;
mod replay;
mod spike;
mod support;
mod usage;
