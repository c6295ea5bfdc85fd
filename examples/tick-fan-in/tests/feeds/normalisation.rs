use serde_json::json;
use tick_fan_in::feed::{Decoder, Format, Options};
use tick_fan_in::market::{BasePrices, BookEntry, Decimal, Instruments, Tick};

use crate::databento::live_session;
use crate::support::{
    BOOK_TICKER, Run, Scratch, assert_mentions, feed, or_dash, read, read_lines, read_with,
};

fn meanings(run: &Run) -> Vec<String> {
    let listings = run.ticks.iter().map(Tick::listing);
    listings
        .map(|it| {
            format!(
                "{} {}",
                or_dash(it.instrument.as_ref()),
                or_dash(it.currency)
            )
        })
        .collect()
}

fn meaning(symbol: &str) -> String {
    meanings(&read(
        Format::Binance,
        BOOK_TICKER.replace("ETHEUR", symbol),
    ))
    .remove(0)
}

fn instruments(table: &str) -> Result<Options, String> {
    let file = Scratch::new("instruments.csv", table);
    let instruments = Instruments::load(&file.path).map_err(|error| error.to_string())?;
    Ok(Options {
        instruments: instruments.into(),
        ..Options::default()
    })
}

#[test]
fn symbols_become_canonical_instruments() {
    for (symbol, expected) in [
        ("XBT/USD", "BTC/USD USD"),
        ("XDG/XBT", "DOGE/BTC BTC"),
        ("ATOM/DOT", "ATOM/DOT DOT"),
        ("eth_gbp", "ETH/GBP GBP"),
        ("USDJPY", "USD/JPY JPY"),
        ("1000SHIBUSDT", "1000SHIB/USDT USDT"),
        ("PERP-USDT", "PERP/USDT USDT"),
        ("ETHUSD_PERP", "ETH/USD-PERP USD"),
        ("ETH-USDT-SWAP", "ETH/USDT-PERP USDT"),
        ("ETHUSD_270326", "ETH/USD-270326 USD"),
        ("ETH-USD-270326", "ETH/USD-270326 USD"),
        ("ETHUSDT-26MAR27", "ETH/USDT-270326 USDT"),
    ] {
        assert_eq!(meaning(symbol), expected);
    }
}

#[test]
fn nothing_is_guessed() {
    let two_splits = ["HNTUSD", "ETHBUSD", "ETHFDUSD"];
    let options = [
        "ETH-USD-270326-4000-C",
        "ETH-270326-4000-P",
        "ETH-26MAR27-4000-C-USDT",
    ];
    let no_pair = [
        "ETH-PERPETUAL",
        "ETH-26MAR27",
        "PI_ETHUSD",
        "AAPL",
        "ABNB",
        "BRK/B",
        "FDUSD",
        "/USD",
    ];
    for symbol in [&two_splits[..], &options, &no_pair].concat() {
        assert_eq!(meaning(symbol), "- -", "{symbol}");
    }
}

#[test]
fn an_instruments_file_overrides_the_spelling() {
    let table = "Exchange;Symbol;Instrument;Currency\n;hntusd;hnt/usd;\nb;HNTUSD;HN/TUSD;\n\
                 ;ETH-USD-270326-4000-C;ETH call;eth\n;77;ES Mar 27;USD";
    let options = instruments(table).unwrap();
    let quotes =
        "venue,symbol,bid,ask\na,HNTUSD,,\nB,HNTUSD,,\na,ETH-USD-270326-4000-C,,\na,OPEUR,,";
    let run = read_with(Format::Csv, options.clone(), quotes).unwrap();
    assert_eq!(
        meanings(&run),
        ["HNT/USD USD", "HN/TUSD TUSD", "ETH call ETH", "OP/EUR EUR"]
    );
    assert_eq!(
        meanings(&read_with(Format::Dbn, options, live_session()).unwrap())[0],
        "ES Mar 27 USD"
    );

    let options = instruments("symbol,base,quote\nEURUSD,XBT,USD").unwrap();
    assert_eq!(
        meanings(&read_with(Format::Dbn, options, live_session()).unwrap())[0],
        "BTC/USD USD"
    );
}

#[test]
fn a_bad_instruments_file_names_the_line() {
    for (table, expected) in [
        (
            "symbol,currency\nA,USD\na,EUR",
            ".csv:3: an earlier row says otherwise about `a`",
        ),
        (
            "symbol,currency\nA,US$",
            ".csv:2: `US$` is not a currency code",
        ),
        (
            "symbol,instrument\nA,B\0",
            ".csv:2: the instrument `B\u{fffd}` has control characters",
        ),
        ("symbol,name\nA,B", ".csv: found no header row"),
    ] {
        assert_mentions(instruments(table).unwrap_err(), expected);
    }
}

#[test]
fn a_listing_is_one_feed_venue_and_symbol() {
    let ids = |index| {
        let mut decoder = Decoder::new(Format::Csv, index, "feed", Options::default());
        let table = b"venue,symbol,bid,ask\nx,A,,\ny,A,,\nx,B,,\nx,A,,";
        let ticks = feed(&mut decoder, [&table[..]]).unwrap().ticks;
        ticks
            .iter()
            .map(|it| (it.listing().id.feed(), it.listing().id.index()))
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(0), [(0, 0), (0, 1), (0, 2), (0, 0)]);
    assert_eq!(ids(9)[1], (9, 1));
}

#[test]
fn numbers_are_exact_or_refused() {
    let read_bid = |bid: &str| {
        let run = read_lines(
            Format::Binance,
            &[&BOOK_TICKER.replace("10.5", bid), BOOK_TICKER],
        );
        (run.counts.malformed == 0).then(|| run.quote(0).bid.unwrap().price.normalize().to_string())
    };
    let longest = "1234567890.123456789012345678";
    let padded = format!("1.5{}", "0".repeat(40));
    for (text, exact) in [
        (longest, longest),
        (&padded, "1.5"),
        ("-25e-1", "-2.5"),
        ("1.0e2", "100"),
        ("0.E33", "0"),
        ("-.0e-99", "0"),
        ("100e-30", "0.0000000000000000000000000001"),
        (&format!("15{}e-41", "0".repeat(40)), "1.5"),
        (&format!("0.{}15e41", "0".repeat(40)), "1.5"),
    ] {
        assert_eq!(read_bid(text).as_deref(), Some(exact));
    }
    let too_precise = format!("{longest}901");
    let scaled = format!("{too_precise}e1");
    for text in [
        &too_precise,
        &scaled,
        "1e-29",
        "1e29",
        "1e99999999999",
        "1_0",
        "1.2.3",
        "e5",
        ".",
    ] {
        assert_eq!(read_bid(text), None, "{text}");
    }
}

#[test]
fn crossed_and_locked_quotes_are_kept_and_flagged() {
    let run = read(Format::Csv, "symbol,bid,ask\nA,1,2\nA,2,1\nA,1.0,1\nA,1,");
    let flags = [0, 1, 2, 3].map(|i| (run.quote(i).is_crossed(), run.quote(i).is_locked()));
    assert_eq!(
        flags,
        [(false, false), (true, false), (false, true), (false, false)]
    );
}

#[test]
fn entries_and_trades_serialise_flat_with_plain_decimals() {
    let run = read(
        Format::Csv,
        "venue,symbol,time,seq,bid,bid_size,ask\nx,XBT/EUR,1700000000,3,4.520e-7,100.00,",
    );
    let base = BasePrices {
        bid: Some(Decimal::new(500, 9)),
        ask: None,
    };
    assert_eq!(
        json!(BookEntry {
            quote: run.quote(0).clone(),
            base
        }),
        json!({
            "feed": "feed", "venue": "x", "symbol": "XBT/EUR", "instrument": "BTC/EUR",
            "currency": "EUR", "bid": "0.000000452", "bid_size": "100", "ask": null,
            "ask_size": null, "bid_base": "0.0000005", "ask_base": null, "crossed": false,
            "locked": false, "venue_time": "2023-11-14T22:13:20Z", "receive_time": null,
            "sequence": 3,
        })
    );

    let Tick::Trade(trade) = &read(Format::Dbn, live_session()).ticks[1] else {
        panic!()
    };
    assert_eq!(
        json!(trade),
        json!({
            "feed": "feed", "venue": "GLBX.MDP3.GLBX", "symbol": "EURUSD", "instrument_id": 77,
            "instrument": null, "currency": null, "price": "2", "size": "1", "side": "sell",
            "id": null, "venue_time": "2023-11-14T22:13:20Z",
            "receive_time": "2023-11-14T22:13:20.000000001Z", "sequence": 5,
        })
    );
}
