use std::net::SocketAddr;

use clap::value_parser;
use dataflow_ops::prelude::*;

use super::rate;
use crate::supervise::Supervision;
use crate::values::{address, message_size};
use crate::{http, session};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// HOST:PORT, or a port on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
    #[command(flatten)]
    pub rate: rate::Options,

    /// The longest body of a post
    #[arg(long, value_name = "SIZE", default_value = "1MiB", value_parser = message_size)]
    #[arg(help_heading = "Limits")]
    pub max_body: usize,
    /// The most symbols of one format
    #[arg(
        long,
        value_name = "N",
        default_value_t = 10_000,
        alias = "max-instruments"
    )]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000_000), help_heading = "Limits")]
    pub max_listings: u32,
    /// The most posts that are being read and decoded at once
    #[arg(long, value_name = "N", default_value = "256", help_heading = "Limits")]
    pub max_requests: Capacity,
    /// The most posts that are accepted and wait for the graph
    #[arg(
        long,
        value_name = "N",
        default_value = "1024",
        help_heading = "Limits"
    )]
    pub queue: Capacity,
    #[command(flatten)]
    pub limits: http::Limits,
    #[command(flatten)]
    pub session: session::Options,
    #[command(flatten)]
    pub supervision: Supervision,
}
