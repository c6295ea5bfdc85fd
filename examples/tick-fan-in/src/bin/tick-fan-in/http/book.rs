//! `GET /book`.

use std::iter::once;

use axum::Router;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use futures::stream;
use tick_fan_in::book::Book;

const ENTRIES_AT_A_TIME: usize = 64;

pub fn routes(book: &Book) -> Router {
    let book = book.clone();
    let respond = async move || ([(CONTENT_TYPE, "application/json")], body(book));
    Router::new().route("/book", get(respond))
}

/// Entries are copied as the client reads, so a slow one holds only the list of listings.
fn body(book: Book) -> Body {
    let listings = book.listings();
    let piece = move |start| {
        let mut json = Vec::new();
        for (index, &listing) in listings
            .iter()
            .enumerate()
            .skip(start)
            .take(ENTRIES_AT_A_TIME)
        {
            json.extend((index > 0).then_some(b','));
            serde_json::to_writer(&mut json, &book.get(listing)).expect("it has a JSON form");
        }
        (!json.is_empty()).then_some(json)
    };
    let entries = (0..).step_by(ENTRIES_AT_A_TIME).map_while(piece);
    let pieces = once(br#"{"book":["#.into())
        .chain(entries)
        .chain(once(b"]}\n".into()));
    Body::from_stream(stream::iter(
        pieces.map(Ok::<Vec<u8>, std::convert::Infallible>),
    ))
}
