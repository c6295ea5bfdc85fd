//! The WebSocket `/stream`: the book, and then its changes, through a keyed hub.

use std::collections::HashSet;
use std::error::Error;
use std::io;
use std::iter::successors;

use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, close_code};
use axum::extract::{Query, State, WebSocketUpgrade};
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};
use dataflow_ops::hub::{HubSubscriber, KeyedHub, Latest, Update, hub};
use dataflow_ops::prelude::*;
use futures::{SinkExt, StreamExt, TryStreamExt, future};
use serde::Deserialize;
use tick_fan_in::book::{Book, Entry};
use tick_fan_in::market::ListingId;
use tokio::runtime::Handle;

use super::server::Shutdown;
use super::unavailable;

/// A client has nothing to say but pings and a farewell.
const READ_BYTES: usize = 1 << 10;
/// Messages that are ready together go out together, up to about this much.
const WRITE_BYTES: usize = 4 << 10;

/// An entry becomes JSON once, however many clients there are.
#[derive(Clone)]
pub struct Stream {
    hub: KeyedHub<ListingId, Utf8Bytes>,
    book: Book,
    writers: Handle,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    /// Symbols or instruments, with commas between them.
    symbols: Option<String>,
}

impl Stream {
    /// Adds the hub to the `graph` that fills `book`. Clients are written to from `writers`.
    pub fn join(
        graph: &mut Graph,
        book: &Book,
        listings: Capacity,
        clients: Capacity,
        writers: Handle,
    ) -> Self {
        let (hub, feed) = hub("stream", clients).latest_by_key(listings, Fail);
        let messages = book.changes(listings).map(message).named("json");
        graph.sink("publish", messages.into_hub(feed));
        let book = book.clone();
        Self { hub, book, writers }
    }

    pub fn routes(&self) -> Router {
        Router::new().route("/stream", get(subscribe).with_state(self.clone()))
    }

    /// Counts what the remaining clients have not taken.
    pub fn evict_all(&self) {
        self.hub.seats().iter().for_each(|seat| seat.evict());
    }
}

fn message(entry: Entry) -> Update<ListingId, Utf8Bytes> {
    let json = serde_json::to_string(&entry).expect("it has a JSON form");
    Update::Set(entry.quote().listing.id, json.into())
}

async fn subscribe(
    State(Stream { hub, book, writers }): State<Stream>,
    Query(filter): Query<Filter>,
    Extension(shutdown): Extension<Shutdown>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let subscriber = match filter.symbols {
        Some(names) => hub.subscribe_to(is_among(&names, book)),
        None => hub.subscribe(),
    };
    let Ok(subscriber) = subscriber else {
        let limit = hub.snapshot().max_subscribers;
        return unavailable(format!(
            "there are {limit} subscribers already (--max-subscribers)"
        ));
    };
    upgrade
        .read_buffer_size(READ_BYTES)
        .max_message_size(READ_BYTES)
        .max_frame_size(READ_BYTES)
        .write_buffer_size(WRITE_BYTES)
        .max_write_buffer_size(4 * WRITE_BYTES)
        .on_upgrade(async move |socket| {
            let _ = writers.spawn(publish(subscriber, socket)).await;
            drop(shutdown);
        })
}

fn is_among(names: &str, book: Book) -> impl FnMut(&ListingId) -> bool + use<> {
    let names: HashSet<_> = names.split(',').map(str::to_owned).collect();
    move |&id| {
        book.get(id).is_some_and(|entry| {
            let listing = &entry.quote().listing;
            let mut own = listing.instrument.iter().chain([&listing.symbol]);
            own.any(|name| names.contains(name.as_str()))
        })
    }
}

/// The socket's readiness is the subscriber's demand, so prices wait in the hub, where they stay fresh.
async fn publish(subscriber: HubSubscriber<Latest<ListingId, Utf8Bytes>>, socket: WebSocket) {
    let seat = subscriber.seat();
    let (mut outgoing, incoming) = socket.split();
    let mut updates = subscriber.into_stream();
    let talk = async {
        let mut messages = updates.by_ref().filter_map(|update| {
            let message = match update {
                Ok(update) => update.into_value().map(Message::Text),
                Err(_) => Some(farewell(close_code::ERROR, "the book was cut short")),
            };
            future::ready(message.map(Ok))
        });
        outgoing.send_all(&mut messages).await?;
        (outgoing.send(farewell(close_code::AWAY, "the server is stopping"))).await?;
        // Closing before the client has answered could cost it its last prices.
        future::pending().await
    };
    let outcome = tokio::select! {
        outcome = talk => outcome,
        outcome = incoming.try_for_each(|_| future::ok(())) => outcome,
    };
    if outcome.is_err_and(|error| is_stall(&error)) {
        seat.evict();
    }
}

fn farewell(code: u16, reason: &'static str) -> Message {
    let reason = Utf8Bytes::from_static(reason);
    Message::Close(Some(CloseFrame { code, reason }))
}

/// Whether a write has met `--stall-timeout`.
fn is_stall(error: &(dyn Error + 'static)) -> bool {
    let mut causes = successors(Some(error), |&error| error.source());
    let cause = causes.find_map(|cause| cause.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::TimedOut)
}
