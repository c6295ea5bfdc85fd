use tick_fan_in::feed::Format;
use tick_fan_in::fx::{Conversion, Rates, Unconverted};
use tick_fan_in::table::Notation;

use crate::support::{Scratch, assert_mentions, read};

const HISTORY: &str = "Date,USD,JPY,RUB,\n2024-03-18,1.25,150,N/A,\n2024-03-01,1.5,160,100,\n";

fn load(table: impl AsRef<[u8]>) -> Result<Rates, String> {
    let file = Scratch::new("rates.csv", table);
    Rates::load(&file.path, Notation::default()).map_err(|error| error.to_string())
}

fn to(base: &str) -> Conversion {
    Conversion::new(base.parse().unwrap(), None)
}

/// Converts the bid of a row of symbol, bid, venue time and receive time.
fn bid_in(conversion: Conversion, rates: Option<&str>, row: &str) -> Result<String, Unconverted> {
    let run = read(Format::Csv, format!("ask,symbol,bid,time,received\n,{row}"));
    let prices = conversion.convert(run.quote(0), rates.map(|it| load(it).unwrap()).as_ref())?;
    assert_eq!(prices.ask, None);
    Ok(prices.bid.unwrap().normalize().to_string())
}

fn dollars(row: &str) -> Result<String, Unconverted> {
    bid_in(to("USD"), Some(HISTORY), row)
}

#[test]
fn uses_the_newest_row_at_most_seven_days_before_the_quote() {
    for (times, expected) in [
        ("2024-02-29T23:59:59Z,", None),
        ("2024-03-01T00:00:00Z,", Some("3")),
        ("2024-03-08T23:59:59Z,", Some("3")),
        ("2024-03-09T00:00:00Z,", None),
        ("2024-03-17T23:00:00-02:00,", Some("2.5")),
        ("2024-03-26,", None),
        ("2024-03-01,2024-03-18", Some("3")),
        (",2024-03-01", Some("3")),
        (",", Some("2.5")),
    ] {
        let expected = expected.map(str::to_owned).ok_or(Unconverted::NoRecentRow);
        assert_eq!(dollars(&format!("A/EUR,2,{times}")), expected, "{times}");
    }
}

#[test]
fn a_fixed_date_overrides_the_quotes_own() {
    let conversion = Conversion::new("usd".parse().unwrap(), "2024-03-03".parse().ok());
    for row in ["A/EUR,2,2020-01-01,", "A/EUR,2,,"] {
        assert_eq!(bid_in(conversion, Some(HISTORY), row).unwrap(), "3");
    }
}

#[test]
fn crosses_through_the_euro_and_rounds_to_fifteen_digits() {
    assert_eq!(dollars("A/JPY,120,,").unwrap(), "1");
    assert_eq!(dollars("A/JPY,0,,").unwrap(), "0");
    assert_eq!(dollars("A/JPY,-80,,").unwrap(), "-0.666666666666667");
    assert_eq!(
        dollars("A/JPY,0.000000452,,").unwrap(),
        "0.00000000376666666666667"
    );
    assert_eq!(dollars("A/EUR,0.800000000000004,,").unwrap(), "1");
    assert_eq!(bid_in(to("EUR"), Some(HISTORY), "A/USD,5,,").unwrap(), "4");
}

#[test]
fn the_base_currency_needs_no_table_and_is_not_rounded() {
    let price = "1.00000000000000000001";
    assert_eq!(
        bid_in(to("USDT"), None, &format!("A/USDT,{price},,")).unwrap(),
        price
    );
}

#[test]
fn says_why_a_quote_is_not_converted() {
    let no_rate = |code: &str| Err(Unconverted::NoRate(code.parse().unwrap()));
    assert_eq!(dollars("HNTUSD,1,,"), Err(Unconverted::UnknownCurrency));
    assert_eq!(dollars("A/USDT,1,,"), no_rate("USDT"));
    assert_eq!(dollars("A/RUB,1,,"), no_rate("RUB"));
    assert_eq!(
        bid_in(to("CHF"), Some(HISTORY), "A/EUR,1,,"),
        no_rate("CHF")
    );
    assert_eq!(
        bid_in(to("USD"), None, "A/EUR,1,,"),
        Err(Unconverted::NoTable)
    );
    assert_eq!(dollars("A/EUR,7e28,,"), Err(Unconverted::OutOfRange));
    assert_eq!(dollars("A/JPY,1e-28,,"), Err(Unconverted::OutOfRange));
}

#[test]
fn reads_the_daily_layout_and_spreadsheet_copies() {
    for table in [
        "Date, USD, JPY, RUB, \n18 March 2024, 1.25, 150, N/A, \n1\u{a0}March\u{a0}2024, 1.5, 160, 100, \n",
        "\u{feff}Rates;;;\r\ndate;usd;jpy;rub\r\n01.03.2024;1,5;160;100\r\n18.03.2024;1,25;150;\r\n",
        "Date,USD,JPY,RUB\n3/1/2024,1.5,160,100\n3/18/2024,1.25,150,\n",
        "Date,USD,JPY,RUB\n45352,1.5,160,100\n18-Mar-24,1.25,150,\n20240318,1.25,150,\n",
    ] {
        assert_eq!(load(table), load(HISTORY), "{table}");
    }
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let mebibyte = zstd::encode_all(&vec![b'\n'; 1 << 20][..], 0).unwrap();
    let file = Scratch::new("rates.csv.zst", mebibyte.repeat(257));
    let error = Rates::load(&file.path, Notation::default()).unwrap_err();
    assert_mentions(error, "larger than 256 MiB");
}

#[test]
fn any_flaw_refuses_the_whole_file() {
    for (table, expected) in [
        ("", "rates.csv: it has no rows"),
        ("Date,USD\n", "rates.csv: it has no rows"),
        ("PK\x03\x04", "unzip it"),
        (
            "date,bid,ask\n2024-03-01,1,2",
            "rates.csv: found no header row",
        ),
        (
            "Date,USD,JPY\n2024-03-01,1.5",
            "rates.csv:2: the header has 3 columns",
        ),
        ("Date,USD\n2024-03-01,0", "rates.csv:2: the USD rate is 0"),
        (
            "Date,USD\n2024-02-30,1",
            "rates.csv:2: `2024-02-30` is not a date",
        ),
        (
            "Date,USD\n01/03/2024,1",
            "rates.csv:2: `01/03/2024` may be two dates",
        ),
        (
            "Date,USD\n2024-03-01,1\n2024-03-01,2",
            "rates.csv:3: an earlier row has other rates",
        ),
    ] {
        assert_mentions(load(table).unwrap_err(), expected);
    }
}
