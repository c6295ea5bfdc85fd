//! Runs dataflow and its peers interleaved in one process, and prints a line for each scenario.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use benches::Comparison;
use clap::{CommandFactory, Parser, error::ErrorKind};

/// Runs dataflow beside its peers. A ratio above 1 means that dataflow is better.
#[derive(Parser)]
struct Options {
    /// The scenarios to run; `hop/` stands for all that start so [default: all]
    scenarios: Vec<String>,
    /// Print a JSON object for each scenario
    #[arg(long)]
    json: bool,
    /// Show every peer, not only the best
    #[arg(long, conflicts_with = "json")]
    peers: bool,
    /// Run dataflow without its peers and print nothing, for a profiler
    #[arg(long, conflicts_with_all = ["json", "peers"])]
    alone: bool,
    /// How often each contender runs; the median counts
    #[arg(long, default_value = "7")]
    rounds: NonZeroUsize,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let mut scenarios = benches::all();
    let names: Vec<_> = scenarios.iter().map(|scenario| scenario.name).collect();
    if let Some(unknown) = options
        .scenarios
        .iter()
        .find(|choice| !names.iter().any(|name| chooses(choice, name)))
    {
        let message = format!("no scenario `{unknown}`: choose from {}", names.join(", "));
        Options::command()
            .error(ErrorKind::InvalidValue, message)
            .exit();
    }
    if !options.scenarios.is_empty() {
        scenarios.retain(|scenario| {
            options
                .scenarios
                .iter()
                .any(|choice| chooses(choice, scenario.name))
        });
    }

    let runtime = benches::runtime();
    for scenario in scenarios {
        if options.alone {
            for _ in 0..options.rounds.get() {
                scenario.ours.run(&runtime, scenario.items);
            }
            continue;
        }
        match scenario.compare(&runtime, options.rounds.get()) {
            Ok(result) if options.json => println!("{}", serde_json::json!(result)),
            Ok(result) => print(&result, options.peers),
            Err(disagreement) => {
                eprintln!("{disagreement}");
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}

fn chooses(choice: &str, name: &str) -> bool {
    name == choice || (choice.ends_with('/') && name.starts_with(choice))
}

fn print(result: &Comparison, every_peer: bool) {
    let Comparison {
        scenario,
        ours,
        peer,
        peer_name,
        ratio,
        unit,
        peers,
    } = result;
    println!("{scenario:<32}{ratio:>7.2}x{ours:>10.3} {unit:<3} against{peer:>10.3}  {peer_name}");
    for (name, score) in peers.iter().skip(1).filter(|_| every_peer) {
        println!("{score:>72.3}  {name}");
    }
}
