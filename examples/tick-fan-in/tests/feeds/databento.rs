use dbn::encode::{DbnEncoder, EncodeRecordRef};
use dbn::{
    BboMsg, BidAskPair, CbboMsg, Cmbp1Msg, ConsolidatedBidAskPair, MappingInterval, Mbp1Msg,
    Metadata, RecordHeader, RecordRef, SType, Schema, SymbolMapping, SymbolMappingMsg, SystemMsg,
    TradeMsg, UNDEF_PRICE, UNDEF_TIMESTAMP, WithTsOut, rtype,
};
use proptest::prelude::{any, prop, proptest};
use tick_fan_in::feed::Format::Dbn;
use tick_fan_in::feed::Options;

use crate::support::{assert_mentions, decoder, failure, read, read_with};

const UNIT: i64 = 1_000_000_000;
const TIME: u64 = 1_700_000_000_000_000_000;

fn metadata(schema: Option<Schema>, ts_out: bool) -> Metadata {
    Metadata::builder()
        .dataset("GLBX.MDP3")
        .schema(schema)
        .start(TIME)
        .stype_in(Some(SType::RawSymbol))
        .stype_out(SType::InstrumentId)
        .ts_out(ts_out)
        .build()
}

fn encode(schema: Option<Schema>, ts_out: bool, records: &[RecordRef<'_>]) -> Vec<u8> {
    encode_under(&metadata(schema, ts_out), records)
}

fn encode_under(metadata: &Metadata, records: &[RecordRef<'_>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = DbnEncoder::new(&mut bytes, metadata).unwrap();
    records
        .iter()
        .for_each(|&record| encoder.encode_record_ref(record).unwrap());
    bytes
}

fn mbp1(publisher: u16, action: u8) -> Mbp1Msg {
    let top = BidAskPair {
        bid_px: -UNIT / 4,
        bid_sz: 3,
        ask_px: UNDEF_PRICE,
        ..Default::default()
    };
    Mbp1Msg {
        hd: RecordHeader::new::<Mbp1Msg>(rtype::MBP_1, publisher, 77, TIME),
        price: 2 * UNIT,
        size: 1,
        action: action as _,
        side: b'A' as _,
        ts_recv: TIME + 1,
        sequence: 5,
        levels: [top],
        ..Default::default()
    }
}

/// As a live gateway sends it: no schema, mappings in records, and a send time after each.
pub fn live_session() -> Vec<u8> {
    let raw = SType::RawSymbol;
    let mapping = SymbolMappingMsg::new(77, TIME, raw, "EURUSD", raw, "EURUSD", 0, 0).unwrap();
    encode(
        None,
        true,
        &[
            (&WithTsOut::new(mapping, TIME)).into(),
            (&WithTsOut::new(SystemMsg::heartbeat(TIME), TIME)).into(),
            (&WithTsOut::new(mbp1(1, b'A'), TIME)).into(),
            (&WithTsOut::new(mbp1(1, b'T'), TIME)).into(),
        ],
    )
}

#[test]
fn a_trade_record_counts_once_and_also_quotes() {
    let run = read(Dbn, live_session());
    assert_eq!(
        run.summary(),
        ["EURUSD -0.25@3 -", "EURUSD Sell 2@1", "EURUSD -0.25@3 -"]
    );
    assert_eq!(run.tally(), [1, 1, 2, 0]);
    assert_eq!(
        run.stamp(0),
        "2023-11-14T22:13:20Z 2023-11-14T22:13:20.000000001Z 5"
    );
}

#[test]
fn symbols_are_resolved_but_never_split() {
    let listing = read(Dbn, live_session()).quote(0).listing.clone();
    assert_eq!(listing.venue.as_deref(), Some("GLBX.MDP3.GLBX"));
    assert_eq!(
        (listing.instrument_id, &listing.instrument, listing.currency),
        (Some(77), &None, None)
    );
}

#[test]
fn publishers_have_their_own_listings_known_or_not() {
    let run = read(
        Dbn,
        encode(
            None,
            false,
            &[(&mbp1(1, b'A')).into(), (&mbp1(60_000, b'A')).into()],
        ),
    );
    assert_ne!(run.quote(0).listing.id, run.quote(1).listing.id);
    assert_eq!(run.quote(1).listing.venue.as_deref(), Some("60000"));
}

#[test]
fn reads_sampled_consolidated_and_trade_schemas() {
    let top = ConsolidatedBidAskPair {
        bid_px: UNIT,
        bid_sz: 2,
        ask_px: 3 * UNIT,
        ask_sz: 4,
        ..Default::default()
    };
    let (price, size, levels) = (UNIT, 9, [top]);
    let mut bbo = BboMsg {
        price,
        size,
        ..BboMsg::default_for_schema(Schema::Bbo1M)
    };
    bbo.hd.ts_event = UNDEF_TIMESTAMP;
    let cbbo = CbboMsg {
        price,
        size,
        levels: levels.clone(),
        ..CbboMsg::default_for_schema(Schema::Cbbo1S)
    };
    let tcbbo = Cmbp1Msg {
        price,
        size,
        levels,
        action: b'T' as _,
        ..Cmbp1Msg::default_for_schema(Schema::Tcbbo)
    };
    let trade = TradeMsg {
        price,
        size,
        side: b'B' as _,
        ..Default::default()
    };
    let records = [
        (&bbo).into(),
        (&cbbo).into(),
        (&tcbbo).into(),
        (&trade).into(),
    ];
    let run = read(Dbn, encode(None, false, &records));
    assert_eq!(
        run.summary(),
        ["0 - -", "0 1@2 3@4", "0 - 1@9", "0 1@2 3@4", "0 Buy 1@9"]
    );
    assert_eq!(run.quote(0).stamp.venue_time, None);
}

#[test]
fn a_new_record_type_is_skipped() {
    let mut novel = mbp1(1, b'A');
    novel.hd.rtype = 0xEE;
    let run = read(
        Dbn,
        encode(None, false, &[(&novel).into(), (&mbp1(1, b'Z')).into()]),
    );
    assert_eq!(run.tally(), [1, 0, 1, 0]);
}

#[test]
fn a_file_cut_anywhere_but_between_records_is_truncated() {
    let whole = encode(Some(Schema::Mbp1), false, &[(&mbp1(1, b'A')).into()]);
    let first_record = whole.len() - size_of::<Mbp1Msg>();
    for end in (1..whole.len()).filter(|&end| end != first_record) {
        assert_mentions(failure(Dbn, &whole[..end]), "the file is truncated");
    }
}

#[test]
fn refuses_other_schemas_corrupt_lengths_and_single_frames() {
    assert_mentions(
        failure(Dbn, encode(Some(Schema::Mbo), false, &[])),
        "its schema is mbo",
    );
    assert_mentions(failure(Dbn, b"DBN\x03\xff\xff\xff\xff"), "over 1 GiB");

    let mut corrupt = encode(None, false, &[(&mbp1(1, b'A')).into()]);
    let length_byte = corrupt.len() - size_of::<Mbp1Msg>();
    corrupt[length_byte] -= 1;
    assert_mentions(failure(Dbn, corrupt), "feed:1: it cannot be read as DBN");
    assert_mentions(
        decoder(Dbn).push_frame(&live_session(), None).unwrap_err(),
        "single frames",
    );
}

const DAY: u64 = 86_400 * 1_000_000_000;

/// Maps instrument 77 to `S0`, `S1` and so on, each for its days, counted from `TIME`'s.
fn mapped(days: impl IntoIterator<Item = (u64, u64)>, is_inverse: bool) -> Metadata {
    let mut metadata = metadata(None, false);
    let first = metadata.start();
    let date = |day: u64| (first + std::time::Duration::from_hours(24 * day)).date();
    let mapping = |(n, (start, end))| {
        let mut names = [format!("S{n}"), "77".to_owned()];
        names.rotate_left(usize::from(is_inverse));
        let [raw_symbol, symbol] = names;
        let intervals = vec![MappingInterval {
            start_date: date(start),
            end_date: date(end),
            symbol,
        }];
        SymbolMapping {
            raw_symbol,
            intervals,
        }
    };
    metadata.mappings = days.into_iter().enumerate().map(mapping).collect();
    if is_inverse {
        (metadata.stype_in, metadata.stype_out) = (Some(SType::InstrumentId), SType::RawSymbol);
    }
    metadata
}

fn symbol_on(day: u64, metadata: &Metadata) -> String {
    let mut quote = mbp1(1, b'A');
    quote.ts_recv = TIME + day * DAY;
    let run = read(Dbn, encode_under(metadata, &[(&quote).into()]));
    run.quote(0).listing.symbol.to_string()
}

proptest! {
    #[test]
    fn mappings_mean_what_they_do_to_databento(
        spans in prop::collection::vec((0..12_u64, 0..6_u64), 0..8),
        day in 0..18_u64,
        is_inverse in any::<bool>(),
    ) {
        let metadata = mapped(spans.into_iter().map(|(start, days)| (start, start + days)), is_inverse);
        let theirs = metadata.symbol_map().unwrap();
        let expected = theirs.get_for_ts(TIME + day * DAY, 77);
        assert_eq!(symbol_on(day, &metadata), expected.map_or("77", String::as_str));
    }
}

/// Rebuilding an instrument's list for each would take minutes.
#[test]
fn many_mappings_may_come_newest_first() {
    let metadata = mapped((0..100_000).rev().map(|day| (day, day + 1)), false);
    assert_eq!(symbol_on(2, &metadata), "S99997");
}

#[test]
fn mappings_in_records_are_bounded_as_listings_are() {
    let raw = SType::RawSymbol;
    let mappings =
        [1, 2, 1, 3].map(|id| SymbolMappingMsg::new(id, TIME, raw, "A", raw, "A", 0, 0).unwrap());
    let options = Options {
        max_listings: 2,
        ..Options::default()
    };
    let input = encode(None, false, &mappings.each_ref().map(Into::into));
    assert_mentions(
        read_with(Dbn, options, input).unwrap_err(),
        "feed:4: it has more than 2 symbols",
    );
}

#[test]
fn a_mapping_to_bytes_that_are_not_text_is_malformed() {
    let raw = SType::RawSymbol;
    let mut mapping = SymbolMappingMsg::new(77, TIME, raw, "A", raw, "A", 0, 0).unwrap();
    mapping.stype_out_symbol[0] = 0xCA_u8 as _;
    let run = read(
        Dbn,
        encode(None, false, &[(&mapping).into(), (&mbp1(1, b'A')).into()]),
    );
    assert_eq!(run.summary(), ["77 -0.25@3 -"]);
    assert_eq!(
        run.samples[0].reason,
        "the mapped symbol is not terminated UTF-8 text"
    );
}
