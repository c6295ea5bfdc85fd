//! `publish` and `worker` as real processes, on real brokers. `scripts/services` runs these.
#![cfg(unix)]

mod brokers;
mod crashes;
mod deltas;
mod records;
#[allow(
    dead_code,
    reason = "it is shared with the tests of the other commands"
)]
#[path = "../cli/support.rs"]
mod support;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::brokers::Broker;
use crate::support::{Folder, Process, list, number};

/// Starts a member of the group `g`, from `ticks` to `quotes`.
fn worker(broker: &impl Broker, options: &str) -> Process {
    let (at, own) = (broker.options(), broker.worker_options());
    let arguments =
        format!("worker {at} {own} --from ticks --to quotes --group g --json {options}");
    let mut command = Folder::new().command(&arguments);
    Process::start(command.current_dir(std::env::temp_dir()))
}

/// Publishes `frames` to `ticks`, and gives the report.
fn publish(broker: &impl Broker, format: &str, frames: &str) -> Value {
    let arguments = format!("publish {format}=frames {} --to ticks", broker.options());
    Folder::new().with("frames", frames).report(&arguments)
}

fn stop(worker: Process) -> Value {
    worker.press_ctrl_c();
    worker.wait().report()
}

/// What a reader makes of the output: for each symbol, the quote with the greatest position.
fn book(quotes: &[Value]) -> BTreeMap<&str, &Value> {
    let position = |quote: &Value| Vec::from_iter(list(&quote["position"]).iter().map(number));
    let mut book = BTreeMap::new();
    for quote in quotes {
        let newest: &mut &Value = book
            .entry(quote["symbol"].as_str().unwrap())
            .or_insert(quote);
        assert_eq!(newest["source"], quote["source"], "a symbol has one source");
        if position(quote) > position(newest) {
            *newest = quote;
        }
    }
    book
}
