//! Databento's binary encoding, DBN.

use std::ffi::c_char;
use std::fmt::Display;
use std::sync::Arc;

use dbn::decode::dbn::fsm::{DbnFsm, ProcessResult};
use dbn::{
    BboMsg, CbboMsg, Cmbp1Msg, HasRType, Mbp1Msg, Metadata, PitSymbolMap, Publisher, RecordHeader,
    RecordRef, Schema, TradeMsg, TsSymbolMap, UNDEF_PRICE, UNDEF_TIMESTAMP, VersionUpgradePolicy,
};
use smol_str::{SmolStr, ToSmolStr};

use super::error::Reject;
use super::listings::Key;
use super::sink::Sink;
use super::{Cause, FeedError};
use crate::market::{Decimal, Level, Listing, Quote, Side, Stamp, Trade, UnixNanos};

/// The state machine allocates whatever length a file claims for its metadata.
const MAX_METADATA_BYTES: u32 = 1 << 30;
const PRICE_SCALE: u32 = 9;

pub(super) struct DbnFeed {
    fsm: DbnFsm,
    prelude_checked: bool,
    records: u64,
    symbols: Symbols,
}

impl DbnFeed {
    pub fn new() -> Self {
        // The records that are read are alike in every version, and upgrading a corrupt one panics.
        let fsm = DbnFsm::builder()
            .upgrade_policy(VersionUpgradePolicy::AsIs)
            .build();
        let fsm = fsm.expect("no version was set that the policy could conflict with");
        Self {
            fsm,
            prelude_checked: false,
            records: 0,
            symbols: Symbols::default(),
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.fsm.write_all(chunk);
    }

    /// Decodes the metadata or one record, if a whole one is there.
    pub fn advance(&mut self, ended: bool, sink: &mut Sink) -> Result<bool, FeedError> {
        let number = self.records + 1;
        let position = self.fsm.has_decoded_metadata().then_some(number);
        self.check_prelude()
            .map_err(|cause| sink.error(None, cause))?;
        match self.fsm.process() {
            ProcessResult::ReadMore(_) => {
                let is_between_records = position.is_some() && self.fsm.data().is_empty();
                if ended && !is_between_records {
                    return Err(sink.error(position, Cause::Truncated));
                }
                return Ok(false);
            }
            ProcessResult::Metadata(metadata) => {
                self.symbols = Symbols::new(&metadata).map_err(|cause| sink.error(None, cause))?;
            }
            ProcessResult::Record(()) => {
                self.records = number;
                let record = self.fsm.last_record().expect("a record was just decoded");
                sink.message(number, |sink| decode(record, &mut self.symbols, sink))?;
            }
            ProcessResult::Err(error) => return Err(sink.error(position, invalid(error))),
        }
        Ok(true)
    }

    fn check_prelude(&mut self) -> Result<(), Cause> {
        if !self.prelude_checked
            && let [b'D', b'B', b'N', _version, a, b, c, d, ..] = *self.fsm.data()
        {
            self.prelude_checked = true;
            if u32::from_le_bytes([a, b, c, d]) > MAX_METADATA_BYTES {
                return Err(invalid("its metadata claims to be over 1 GiB"));
            }
        }
        Ok(())
    }
}

fn invalid(reason: impl Display) -> Cause {
    Cause::InvalidDbn(reason.to_string())
}

/// Files map instrument ids in their metadata; live streams do so in records.
#[derive(Default)]
struct Symbols {
    from_metadata: TsSymbolMap,
    from_records: PitSymbolMap,
}

impl Symbols {
    fn new(metadata: &Metadata) -> Result<Self, Cause> {
        use Schema::*;
        match metadata.schema {
            None | Some(Mbp1 | Cmbp1 | Bbo1S | Bbo1M | Cbbo1S | Cbbo1M | Tbbo | Tcbbo | Trades) => {
            }
            Some(other) => return Err(Cause::UnsupportedSchema(other.as_str())),
        }
        // Without usable mappings, ids stand in for symbols.
        let from_metadata = metadata.symbol_map().unwrap_or_default();
        Ok(Self {
            from_metadata,
            from_records: PitSymbolMap::new(),
        })
    }

    fn listing(
        &self,
        header: &RecordHeader,
        received: u64,
        sink: &mut Sink,
    ) -> Result<Arc<Listing>, Reject> {
        let id = header.instrument_id;
        let mapped = self
            .from_records
            .get(id)
            .or_else(|| self.from_metadata.get_for_ts(received, id));
        let (mut unmapped, mut unknown) = (None, None);
        let symbol = name_or_number(mapped.map(String::as_str), id, &mut unmapped);
        let publisher = Publisher::try_from(header.publisher_id)
            .ok()
            .map(|it| it.as_str());
        let venue = name_or_number(publisher, header.publisher_id.into(), &mut unknown);
        sink.listings.intern(Key {
            venue: Some(venue),
            symbol,
            instrument_id: Some(id),
        })
    }
}

fn name_or_number<'a>(
    name: Option<&'a str>,
    number: u32,
    text: &'a mut Option<SmolStr>,
) -> &'a str {
    name.unwrap_or_else(|| text.insert(number.to_smolstr()))
}

/// What the record types that are read have in common.
struct Event {
    received: u64,
    sequence: Option<u32>,
    /// Price, size and aggressor.
    trade: Option<(i64, u32, c_char)>,
    /// Price and size of the bid, then of the ask.
    top: Option<[(i64, u32); 2]>,
}

/// The four top-of-book records share their field names, but no trait.
macro_rules! top_of_book {
    ($message:ident, sequence: $sequence:expr, is_trade: $is_trade:expr) => {{
        let [top] = &$message.levels;
        Event {
            received: $message.ts_recv,
            sequence: $sequence,
            trade: $is_trade.then_some(($message.price, $message.size, $message.side)),
            top: Some([(top.bid_px, top.bid_sz), (top.ask_px, top.ask_sz)]),
        }
    }};
}

impl Event {
    /// A sampled `bbo` record repeats the last trade, which is not a new one.
    fn of(record: RecordRef<'_>) -> Result<Option<Self>, Reject> {
        const TRADE: c_char = b'T' as c_char;
        Ok(Some(if let Some(it) = view::<Mbp1Msg>(record)? {
            top_of_book!(it, sequence: Some(it.sequence), is_trade: it.action == TRADE)
        } else if let Some(it) = view::<Cmbp1Msg>(record)? {
            top_of_book!(it, sequence: None, is_trade: it.action == TRADE)
        } else if let Some(it) = view::<BboMsg>(record)? {
            top_of_book!(it, sequence: Some(it.sequence), is_trade: false)
        } else if let Some(it) = view::<CbboMsg>(record)? {
            top_of_book!(it, sequence: None, is_trade: false)
        } else if let Some(it) = view::<TradeMsg>(record)? {
            let trade = Some((it.price, it.size, it.side));
            Self {
                received: it.ts_recv,
                sequence: Some(it.sequence),
                trade,
                top: None,
            }
        } else {
            return Ok(None);
        }))
    }
}

fn view<T: HasRType<Header = RecordHeader>>(record: RecordRef<'_>) -> Result<Option<&T>, Reject> {
    let too_short = |_| Reject::malformed("the record is too short for its type");
    record
        .has::<T>()
        .then(|| record.try_get().map_err(too_short))
        .transpose()
}

fn decode(record: RecordRef<'_>, symbols: &mut Symbols, sink: &mut Sink) -> Result<(), Reject> {
    let header = record.header();
    // No record type has such a length, and whatever followed it would be misaligned.
    if !header
        .record_size()
        .is_multiple_of(align_of::<RecordHeader>())
    {
        return Err(invalid("a record has an impossible length").into());
    }
    let Some(event) = Event::of(record)? else {
        if record.has::<dbn::SymbolMappingMsg>() {
            symbols
                .from_records
                .on_record(record)
                .map_err(Reject::malformed)?;
        }
        return Ok(());
    };
    let listing = symbols.listing(header, event.received, sink)?;
    let stamp = Stamp {
        venue_time: time(header.ts_event),
        receive_time: time(event.received),
        sequence: event.sequence.map(u64::from),
    };
    if let Some((raw_price, size, aggressor)) = event.trade {
        let price = price(raw_price).ok_or_else(|| Reject::malformed("the trade has no price"))?;
        let side = match aggressor as u8 {
            b'B' => Some(Side::Buy),
            b'A' => Some(Side::Sell),
            _ => None,
        };
        let listing = Arc::clone(&listing);
        sink.trade(Trade {
            listing,
            price,
            size: size.into(),
            side,
            id: None,
            stamp,
        });
    }
    if let Some(top) = event.top {
        let [bid, ask] = top.map(|(raw, size)| Level::of(price(raw), Some(size.into())));
        sink.quote(Quote {
            listing,
            bid,
            ask,
            stamp,
        });
    }
    Ok(())
}

fn price(raw: i64) -> Option<Decimal> {
    (raw != UNDEF_PRICE).then(|| Decimal::new(raw, PRICE_SCALE))
}

fn time(raw: u64) -> Option<UnixNanos> {
    UnixNanos::new(raw).filter(|_| raw != UNDEF_TIMESTAMP)
}
