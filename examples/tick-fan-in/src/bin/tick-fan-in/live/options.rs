use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::http::Uri;
use clap::{ValueEnum, value_parser};
use tick_fan_in::feed::{DEFAULT_MAX_LISTINGS, Format, SpecError};

use crate::supervise::Supervision;
use crate::values::{address, message_size, period};
use crate::{Usage, http, session};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// FORMAT=ws://... or FORMAT=wss://..., where FORMAT is binance, coinbase, kraken, okx, bybit or csv
    #[arg(value_name = "FEED", required = true, value_parser = feed)]
    pub feeds: Vec<Feed>,
    /// Send this on each connection; it may be given more than once
    ///
    /// It goes to every feed. FORMAT=MESSAGE goes to the feeds of that format, and N=MESSAGE to the
    /// Nth feed.
    #[arg(long, value_name = "MESSAGE")]
    subscribe: Vec<Subscription>,
    /// Publish the book on this address
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub listen: Option<SocketAddr>,
    /// The most symbols that one feed may have
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_LISTINGS)]
    #[arg(value_parser = value_parser!(u32).range(1..), help_heading = "Reading")]
    pub max_listings: u32,
    #[command(flatten)]
    pub care: Care,
    #[command(flatten)]
    pub limits: http::Limits,
    #[command(flatten)]
    pub session: session::Options,
    #[command(flatten)]
    pub supervision: Supervision,
}

/// How a connection is kept up, and when it is given up.
#[derive(clap::Args, Clone, Copy)]
#[group(skip)]
pub struct Care {
    /// How often to ping
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = period)]
    #[arg(help_heading = "Connection")]
    pub ping_every: Duration,
    /// Connect again after this long with nothing but pongs
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = period)]
    #[arg(help_heading = "Connection")]
    pub idle_timeout: Duration,
    /// The first wait before connecting again; it doubles up to 30s
    #[arg(long, value_name = "TIME", default_value = "500ms", value_parser = period)]
    #[arg(help_heading = "Connection")]
    pub backoff: Duration,
    /// Drop a connection that sends a longer message
    #[arg(long, value_name = "SIZE", default_value = "16MiB", value_parser = message_size)]
    #[arg(help_heading = "Connection")]
    pub max_frame: usize,
}

#[derive(Clone)]
pub struct Feed {
    pub format: Format,
    pub url: Uri,
}

fn feed(text: &str) -> Result<Feed> {
    const SHAPE: &str = "a live feed is FORMAT=ws://HOST/PATH or FORMAT=wss://HOST/PATH";
    let parts = text.split_once('=').filter(|it| !it.0.contains("://"));
    let (name, url) = parts.context(SHAPE)?;
    let format = Format::from_str(name, true).map_err(|_| SpecError::UnknownFormat(name.into()))?;
    ensure!(format != Format::Dbn, "DBN does not come in frames");
    let url: Uri = url.parse().context(SHAPE)?;
    let has_host = url.host().is_some_and(|host| !host.is_empty());
    ensure!(
        has_host && matches!(url.scheme_str(), Some("ws" | "wss")),
        SHAPE
    );
    Ok(Feed { format, url })
}

impl Feed {
    /// Its host, and that with its path. Neither has the query, where a key may be.
    pub fn names(&self) -> (String, String) {
        let authority = self.url.authority().map_or("", |it| it.as_str());
        let host = authority.rsplit_once('@').map_or(authority, |it| it.1);
        (host.to_owned(), format!("{host}{}", self.url.path()))
    }
}

#[derive(Clone)]
struct Subscription {
    to: Addressee,
    message: String,
}

#[derive(Clone, Copy)]
enum Addressee {
    All,
    Format(Format),
    /// Counted from 1.
    Position(usize),
}

impl From<&str> for Subscription {
    fn from(text: &str) -> Self {
        let addressed = text.split_once('=').and_then(|(to, message)| {
            let position = to.parse().ok().map(Addressee::Position);
            let format = Format::from_str(to, true).ok().map(Addressee::Format);
            Some((position.or(format)?, message))
        });
        let (to, message) = addressed.unwrap_or((Addressee::All, text));
        let message = message.to_owned();
        Self { to, message }
    }
}

impl Options {
    /// The messages of each feed.
    pub fn subscriptions(&self) -> Result<Vec<Vec<String>>> {
        let mut all = vec![Vec::new(); self.feeds.len()];
        for Subscription { to, message } in &self.subscribe {
            let mut is_sent = false;
            for ((feed, messages), position) in self.feeds.iter().zip(&mut all).zip(1..) {
                let is_addressed = match *to {
                    Addressee::All => true,
                    Addressee::Format(format) => format == feed.format,
                    Addressee::Position(wanted) => wanted == position,
                };
                messages.extend(is_addressed.then(|| message.clone()));
                is_sent |= is_addressed;
            }
            if !is_sent {
                bail!(Usage(format!("no feed is given for --subscribe {message}")));
            }
        }
        Ok(all)
    }
}
