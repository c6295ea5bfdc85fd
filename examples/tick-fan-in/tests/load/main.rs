//! The real binary under real load. Each test needs the machine to itself, and prints its figures:
//!
//! ```sh
//! cargo test -p tick-fan-in --test load -- --ignored --test-threads 1 --nocapture
//! ```
#![cfg(target_os = "linux")]

mod admission;
mod global_rate;
mod hey;
mod memory;
mod scrape;
#[allow(dead_code, reason = "it is shared with the tests of the commands")]
#[path = "../cli/served.rs"]
mod served;
mod subscribers;
#[allow(dead_code, reason = "it is shared with the tests of the commands")]
#[path = "../cli/support.rs"]
mod support;
