use std::fmt;

/// What a feed's bytes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Format {
    /// bookTicker, trade and aggTrade, spot or futures
    Binance,
    /// ticker and trades, from Exchange or Advanced Trade
    Coinbase,
    /// ticker, spread and trade, v1 or v2
    Kraken,
    /// tickers, bbo-tbt, trades and trades-all
    Okx,
    /// orderbook.1, tickers and publicTrade
    Bybit,
    /// Quotes or trades under a header row
    Csv,
    /// Databento's binary top-of-book and trade records
    Dbn,
}

impl Format {
    /// The name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Binance => "binance",
            Self::Coinbase => "coinbase",
            Self::Kraken => "kraken",
            Self::Okx => "okx",
            Self::Bybit => "bybit",
            Self::Csv => "csv",
            Self::Dbn => "dbn",
        }
    }

    /// Whether a frame can make sense only after those before it.
    pub fn has_deltas(self) -> bool {
        self == Self::Bybit
    }

    /// The venue, if this is a format of JSON frames.
    pub fn venue(self) -> Option<Venue> {
        Venue::ALL.into_iter().find(|venue| venue.format() == self)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An exchange that sends JSON frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Venue {
    Binance,
    Coinbase,
    Kraken,
    Okx,
    Bybit,
}

impl Venue {
    /// Every venue.
    pub const ALL: [Self; 5] = [
        Self::Binance,
        Self::Coinbase,
        Self::Kraken,
        Self::Okx,
        Self::Bybit,
    ];

    /// The format that reads its frames.
    pub fn format(self) -> Format {
        match self {
            Self::Binance => Format::Binance,
            Self::Coinbase => Format::Coinbase,
            Self::Kraken => Format::Kraken,
            Self::Okx => Format::Okx,
            Self::Bybit => Format::Bybit,
        }
    }
}
