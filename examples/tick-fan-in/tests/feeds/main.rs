//! Feeds, normalisation and FX, through the public API. One binary, to link once.

mod binance;
mod bybit;
mod coinbase;
mod databento;
mod evolution;
mod failures;
mod files;
mod framing;
mod fx;
mod kraken;
mod limits;
mod normalisation;
mod okx;
mod streaming;
mod support;
mod tables;
mod wire;
