//! `plan`: the graph's worst case and its diagram.

use std::fmt;
use std::num::NonZeroU32;

use anyhow::Result;
use clap::value_parser;
use dataflow_ops::prelude::*;
use dataflow_ops::{Path, Plan, Warning};
use serde::Serialize;
use tick_fan_in::book::Book;
use tick_fan_in::fx::{Conversion, Pricer};
use tick_fan_in::graph::{self, Delivery, Setup};

use crate::console::{self, Style};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// How many feeds to plan for
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = value_parser!(u16).range(1..=10_000))]
    feeds: u16,
    /// Plan for a queue in place of conflation
    #[arg(long)]
    lossless: bool,
    /// The quotes a second that the book takes at its slowest
    #[arg(long, value_name = "N", default_value = "4000")]
    book_rate: NonZeroU32,
    /// The trades a second that the tape takes at its slowest
    #[arg(long, value_name = "N", default_value = "100000")]
    tape_rate: NonZeroU32,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    plan: Plan,
    items: usize,
    bytes: u64,
    paths: Vec<Path>,
    warnings: Vec<Warning>,
    mermaid: String,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n```mermaid\n{}```\n", self.plan, self.mermaid)
    }
}

pub fn run(options: &Options, style: Style) -> Result<()> {
    let setup = Setup {
        delivery: Delivery::lossless_if(options.lossless),
        pricer: Pricer {
            conversion: Conversion::new("USD".parse()?, None),
            rates: None,
        },
        work: None,
        quotes_out: None,
        trades_out: None,
    };
    let feeds = (0..options.feeds).map(|_| empty().named("feed"));
    let plan = graph::build(feeds, Book::default(), setup)
        .with_service_rate("book", options.book_rate.get().into())
        .with_service_rate("tape", options.tape_rate.get().into())
        .plan();
    let report = Report {
        items: plan.holds(),
        bytes: plan.bytes(),
        paths: plan.paths(),
        warnings: plan.warnings(),
        mermaid: plan.to_mermaid(),
        plan,
    };
    console::print(&report, style)
}
