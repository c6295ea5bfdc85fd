//! One connection to a venue.

use std::time::Duration;

use axum::body::Bytes;
use futures::{FutureExt, SinkExt, StreamExt};
use humantime::format_duration;
use tick_fan_in::feed::Format;
use tokio::net::TcpStream;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, timeout};
use tokio_tungstenite::tungstenite::error::CapacityError;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use super::options::{Care, Feed};

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// A venue that pings and does not read would otherwise have its pongs pile up.
const WRITE_BUFFER_BYTES: usize = 4 << 20;
const LONGEST_PONG: usize = 256;

/// Why a connection ended, or never began.
#[derive(Debug, thiserror::Error)]
pub enum Lost {
    #[error("cannot connect: {0}")]
    Unreachable(Error),
    #[error("cannot connect: no answer in {}", format_duration(*.0))]
    Unanswered(Duration),
    #[error("silent for {} (--idle-timeout)", format_duration(*.0))]
    Silent(Duration),
    #[error("a message is over {0} bytes (--max-frame)")]
    TooLong(usize),
    #[error("closed by the server{0}")]
    Closed(String),
    #[error("the connection broke: {0}")]
    Broken(Error),
}

impl From<Error> for Lost {
    fn from(error: Error) -> Self {
        match error {
            Error::Capacity(CapacityError::MessageTooLong { max_size, .. }) => {
                Self::TooLong(max_size)
            }
            error => Self::Broken(error),
        }
    }
}

pub struct Connection {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    pings: Interval,
    /// What the venue wants in place of the protocol's ping.
    own_ping: Option<&'static str>,
    idle_timeout: Duration,
}

impl Connection {
    /// Connects and subscribes.
    pub async fn open(feed: &Feed, subscriptions: &[String], care: Care) -> Result<Self, Lost> {
        let config = WebSocketConfig::default()
            .max_message_size(Some(care.max_frame))
            .max_frame_size(Some(care.max_frame))
            .max_write_buffer_size(WRITE_BUFFER_BYTES);
        let connect = async {
            let (mut socket, _) = connect_async_with_config(&feed.url, Some(config), true).await?;
            for message in subscriptions {
                socket.send(Message::text(message)).await?;
            }
            Ok(socket)
        };
        let patience = CONNECT_PATIENCE.min(care.idle_timeout);
        let connected = timeout(patience, connect).await;
        let connected = connected.map_err(|_| Lost::Unanswered(patience))?;
        let mut pings = interval_at(Instant::now() + care.ping_every, care.ping_every);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            socket: connected.map_err(Lost::Unreachable)?,
            pings,
            own_ping: match feed.format {
                Format::Okx => Some("ping"),
                Format::Bybit => Some(r#"{"op":"ping"}"#),
                _ => None,
            },
            idle_timeout: care.idle_timeout,
        })
    }

    /// The next message. Only time spent in here is silence, so backpressure is not taken for it.
    pub async fn next(&mut self) -> Result<Bytes, Lost> {
        let limit = self.idle_timeout;
        let message = timeout(limit, self.listen()).await;
        message.unwrap_or(Err(Lost::Silent(limit)))
    }

    async fn listen(&mut self) -> Result<Bytes, Lost> {
        loop {
            let message = tokio::select! {
                biased;
                _ = self.pings.tick() => {
                    let ping = self.own_ping.map_or(Message::Ping(Bytes::new()), Message::text);
                    self.socket.send(ping).await?;
                    continue;
                }
                message = self.socket.next() => message.unwrap_or(Ok(Message::Close(None)))?,
            };
            match message {
                Message::Text(text) if self.own_ping.is_some() && is_pong(&text) => {}
                Message::Text(_) | Message::Binary(_) => return Ok(message.into_data()),
                Message::Close(frame) => {
                    // That sends the reply, if it can go at once.
                    self.socket.flush().now_or_never();
                    let why = frame.map(|frame| format!(": {frame}"));
                    return Err(Lost::Closed(why.unwrap_or_default()));
                }
                Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => {}
            }
        }
    }
}

/// A venue whose subscription has died still answers pings.
fn is_pong(text: &str) -> bool {
    text == "pong" || (text.len() <= LONGEST_PONG && text.contains(r#""pong""#))
}
