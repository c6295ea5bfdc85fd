//! The `tick-fan-in` command. Apart from the two for brokers, its subcommands differ only in what
//! they feed to [`tick_fan_in::graph`] and in what they report.

mod broker;
mod console;
mod frames;
mod http;
mod live;
mod plan;
mod publish;
mod reference;
mod replay;
mod report;
mod serve;
mod session;
mod spike;
mod supervise;
mod throttle;
mod values;
mod worker;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

use crate::console::Style;

/// Market-data feeds fanned into one fresh book on flat memory
///
/// With no command, it runs `spike`.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    spike: spike::Options,
    /// Print the report as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Act out an incident: a feed bursts, the book slows and the FX source stalls
    Spike(spike::Options),
    /// Run recordings through the same graph
    Replay(Box<replay::Options>),
    /// Read WebSocket feeds, and connect again whenever one is lost
    Live(Box<live::Options>),
    /// Take frames over HTTP, and publish the book
    Serve(Box<serve::Options>),
    /// Load a recording into a Kafka topic or Redis streams, keyed by symbol
    Publish(Box<publish::Options>),
    /// Join a consumer group, and turn its frames into quotes, at least once
    Worker(Box<worker::Options>),
    /// Print the graph's worst case and its diagram, without running it
    Plan(plan::Options),
}

/// A command line that parses, but asks for something that cannot be done.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

impl Usage {
    fn of(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

fn main() -> ExitCode {
    console::show_warnings();
    let Err(error) = run(Cli::parse()) else {
        return ExitCode::SUCCESS;
    };
    console::note("error", &error);
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

fn run(cli: Cli) -> Result<()> {
    ensure!(
        cli.command.is_none() || cli.spike == spike::Options::default(),
        Usage("options go after `spike`, or after the command that they are for".into())
    );
    let style = if cli.json { Style::Json } else { Style::Tables };
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = match cli.command.unwrap_or(Command::Spike(cli.spike)) {
        Command::Spike(options) => runtime.block_on(spike::run(options, style)),
        Command::Replay(options) => runtime.block_on(replay::run(&options, style)),
        Command::Live(options) => runtime.block_on(live::run(&options, style)),
        Command::Serve(options) => runtime.block_on(serve::run(&options, style)),
        Command::Publish(options) => runtime.block_on(publish::run(&options, style)),
        Command::Worker(options) => runtime.block_on(worker::run(&options, style)),
        Command::Plan(options) => plan::run(&options, style),
    };
    // A read of standard input cannot be interrupted, and dropping the runtime would wait for it.
    runtime.shutdown_background();
    outcome
}
