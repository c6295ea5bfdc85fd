use tick_fan_in::feed::Format::Csv;
use tick_fan_in::feed::Options;
use tick_fan_in::table::{DateOrder, DecimalMark, Notation};

use crate::support::{assert_mentions, failure, read, read_lines, read_with};

#[test]
fn reads_the_tardis_layouts() {
    let quotes = read_lines(
        Csv,
        &[
            "exchange,symbol,timestamp,local_timestamp,ask_amount,ask_price,bid_price,bid_amount",
            "deribit,ETH-PERPETUAL,1700000000000001,1700000000000002,1,2,,",
        ],
    );
    assert_eq!(quotes.summary(), ["ETH-PERPETUAL - 2@1"]);
    assert_eq!(
        quotes.stamp(0),
        "2023-11-14T22:13:20.000001Z 2023-11-14T22:13:20.000002Z -"
    );
    assert_eq!(quotes.tally(), [1, 0, 1, 0]);

    let trades = read(
        Csv,
        "exchange,symbol,id,side,price,amount\nx,A,1,sell,5,6\nx,A,,unknown,7,8",
    );
    assert_eq!(trades.summary(), ["A Sell 5@6", "A - 7@8"]);
}

#[test]
fn reads_tables_as_people_save_them() {
    for table in [
        "symbol,bid,ask,bid_size\nA,1234.5,1235,2",
        "Ticker\tBest Bid\tOffer\tBidQty\r\nA\t1234.5\t1235\t2\r\n",
        "sym|bid_px|ask_px|bid_sz\rA|1.2345E+03|1235.0|2\r",
        "sep=;\nReport;;;\n;;;\nSYMBOL;BID;ASK;BID SIZE\nA;1.234,5;1.235;2\n;;;\n",
        "symbol;bid;ask;bid_size\nA;1\u{a0}234,5;1'235;2",
        "\"symbol\", \"bid\", \"ask\", \"bid_size\",\n\"A\",\"1,234.5\",\"1,235\", \"2\",",
        "```csv\n# note\nsymbol,bids[0].price,asks[0].price,bids[0].amount\n\n A ,1234.5,1235,2\n```",
        "note,symbol,bid,ask,bidVolume\nnote,symbol,bid,ask,bidVolume\n\"a, b\",A,1234.5,1235,2",
    ] {
        let run = read(Csv, table);
        assert_eq!(run.summary(), ["A 1234.5@2 1235@-"], "{table}");
        assert_eq!(run.samples, [], "{table}");
    }
}

#[test]
fn reads_times_in_their_usual_spellings() {
    for time in [
        "1707919500",
        "1707919500000",
        "1707919500.0",
        "1,707,919,500,000",
        "2024-02-14T14:05:00Z",
        "2024-02-14 19:35:00.000+0530",
        "2024-02-14 14:05:00 UTC",
        "20240214 14:05:00.000",
        "2024/02/14 14:05",
        "14.02.2024 15:05:00+01:00",
        "14/02/2024 14:05",
        "2/14/24 2:05 PM",
        "14\u{a0}Feb\u{a0}2024 14:05",
    ] {
        let run = read(Csv, format!("symbol,bid,ask,time\nA,1,2,\"{time}\""));
        assert_eq!(run.stamp(0), "2024-02-14T14:05:00Z - -", "{time}");
    }
    let split = read(Csv, "date,time,symbol,bid,ask\n2024.02.14,14:05:00,A,1,2");
    assert_eq!(split.stamp(0), "2024-02-14T14:05:00Z - -");
}

#[test]
fn ambiguity_stops_the_feed_until_an_option_settles_it() {
    let table = "symbol,time,bid,ask\nA,01/02/2024,\"1,234\",";
    let with = |decimal_mark, date_order| {
        let notation = Notation {
            decimal_mark,
            date_order,
        };
        read_with(
            Csv,
            Options {
                notation,
                ..Options::default()
            },
            table,
        )
    };
    assert_mentions(
        with(None, None).unwrap_err(),
        "feed:2: `1,234` may hold decimals or thousands",
    );
    assert_mentions(
        with(Some(DecimalMark::Point), None).unwrap_err(),
        "pass --date-order",
    );

    let european = with(Some(DecimalMark::Comma), Some(DateOrder::DayFirst)).unwrap();
    assert_eq!(
        [&european.summary()[0], &european.stamp(0)],
        ["A 1.234@- -", "2024-02-01T00:00:00Z - -"]
    );
    let american = with(Some(DecimalMark::Point), Some(DateOrder::MonthFirst)).unwrap();
    assert_eq!(
        [&american.summary()[0], &american.stamp(0)],
        ["A 1234@- -", "2024-01-02T00:00:00Z - -"]
    );
}

#[test]
fn earlier_rows_settle_the_notation() {
    let run = read(
        Csv,
        "symbol;time;bid;ask\nA;31/01/2024;1,234;2\nA;01/02/2024;1.234;2\nA;;1.5;2",
    );
    assert_eq!(run.summary(), ["A 1.234@- 2@-", "A 1234@- 2@-"]);
    assert_eq!(run.stamp(1), "2024-02-01T00:00:00Z - -");
    assert_mentions(
        &run.samples[0],
        "`1.5` is not a number with a decimal comma",
    );
}

#[test]
fn a_broken_row_costs_only_itself() {
    for (row, reason) in [
        (&b",A,1"[..], "the header has 4 columns, but the row has 3"),
        (b",A,1,5,2,5", "the header has 4 columns, but the row has 6"),
        (b",\"A,1,2", "a quote is left open"),
        (b",,1,2", "the row has no symbol"),
        (b",\xe9,1,2", "is not UTF-8"),
        (b",A,#DIV/0!,2", "`#DIV/0!` is not a number"),
        (b"Total,A,1,2", "`Total` is neither a date nor a Unix time"),
        (b"34200.5,A,1,2", "`34200.5` is neither"),
        (&[b','; 5000], "more than 4096 cells"),
    ] {
        let run = read(Csv, [b"time,symbol,bid,ask\n", row, b"\n,A,NaN,2"].concat());
        assert_eq!(run.summary(), ["A - 2@-"]);
        assert_mentions(&run.samples[0], reason);
    }
}

#[test]
fn the_symbol_option_fills_in_for_a_missing_column_only() {
    let options = Options {
        symbol: Some("EURGBP".into()),
        ..Options::default()
    };
    for (table, expected) in [
        ("bid,ask\n1,2", "EURGBP 1@- 2@-"),
        ("pair,bid,ask\nA,1,2", "A 1@- 2@-"),
    ] {
        assert_eq!(
            read_with(Csv, options.clone(), table).unwrap().summary(),
            [expected]
        );
    }
}

#[test]
fn refuses_headers_that_would_be_misread() {
    assert_mentions(
        failure(Csv, "symbol,bid,ask,Bid\nA,1,2,3"),
        "two columns are named `bid`",
    );
    for header in [
        "symbol,is_snapshot,side,price,amount",
        "symbol,bid,price,size",
        "symbol,price",
    ] {
        assert_mentions(failure(Csv, header), "found no header row");
    }
}
