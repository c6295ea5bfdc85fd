//! Writes trades to SQLite, whose calls block, without blocking the async runtime.
//!
//! SQLite has one writer, so the bridge has one thread. Its window is all that can wait for the
//! disk: when that is full, the source is slowed.

use std::path::Path;
use std::sync::Mutex;

use dataflow_ops::BoxError;
use dataflow_ops::prelude::*;
use rusqlite::Connection;

struct Trade {
    id: u32,
    symbol: &'static str,
    quantity: u32,
}

fn trades() -> impl Iterator<Item = Trade> {
    let symbols = ["BTC", "ETH"].into_iter().cycle();
    (1..=1000).zip(symbols).map(|(id, symbol)| Trade {
        id,
        symbol,
        quantity: id % 10,
    })
}

fn create(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open(path)?;
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
         PRAGMA synchronous = NORMAL;
         CREATE TABLE trades (id INTEGER PRIMARY KEY, symbol TEXT, quantity INTEGER);",
    )?;
    Ok(db)
}

fn insert(db: &Connection, trade: &Trade) -> rusqlite::Result<usize> {
    db.prepare_cached("INSERT INTO trades VALUES (?, ?, ?)")?
        .execute((trade.id, trade.symbol, trade.quantity))
}

/// Gives the number of rows written. The first write that fails ends the stream.
async fn write(db: Connection, trades: impl Iterator<Item = Trade>) -> Result<usize, Error> {
    let db = Mutex::new(db);
    from_iter(trades)
        .bounded_elastic("sqlite", capacity!(1), capacity!(256), move |trade| {
            insert(&db.lock().expect("no write has panicked"), &trade)
        })
        .try_map(|written| written)
        .named("insert")
        .fold(0, |rows, written| rows + written)
        .await
}

fn volume(path: &Path, symbol: &str) -> rusqlite::Result<u32> {
    let sum = "SELECT sum(quantity) FROM trades WHERE symbol = ?";
    Connection::open(path)?.query_row(sum, [symbol], |row| row.get(0))
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("trades.db");
    let rows = write(create(&path)?, trades()).await?;
    println!("wrote {rows} trades");
    for symbol in ["BTC", "ETH"] {
        println!("{symbol}: a volume of {}", volume(&path, symbol)?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_trade_reaches_the_file() -> Result<(), BoxError> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("trades.db");
        assert_eq!(write(create(&path)?, trades()).await?, 1000);
        assert_eq!((volume(&path, "BTC")?, volume(&path, "ETH")?), (2500, 2000));
        Ok(())
    }

    #[tokio::test]
    async fn a_duplicate_ends_the_stream_with_sqlites_error() -> Result<(), BoxError> {
        let twice = trades().take(3).chain(trades());
        let error = write(create(":memory:".as_ref())?, twice)
            .await
            .unwrap_err();
        assert_eq!(error.stage(), "insert");
        assert!(error.downcast_ref::<rusqlite::Error>().is_some());
        Ok(())
    }
}
