//! Databento's binary encoding, DBN.

use std::ffi::c_char;
use std::fmt::Display;
use std::sync::Arc;

use dbn::decode::dbn::fsm::{DbnFsm, ProcessResult};
use dbn::{
    BboMsg, CbboMsg, Cmbp1Msg, HasRType, Mbp1Msg, Metadata, Publisher, RecordHeader, RecordRef,
    Schema, TradeMsg, UNDEF_PRICE, UNDEF_TIMESTAMP, VersionUpgradePolicy,
};
use smol_str::{SmolStr, ToSmolStr};

use super::error::Reject;
use super::listings::Key;
use super::mappings::Mappings;
use super::sink::Sink;
use super::{Cause, FeedError, Options};
use crate::market::{Decimal, Level, Listing, Quote, Side, Stamp, Trade, UnixNanos};

const MAX_METADATA_BYTES: u32 = 1 << 30;
/// The magic, the version and the length of the metadata.
const PRELUDE_BYTES: usize = 8;
const PRICE_SCALE: u32 = 9;

pub(super) struct DbnFeed {
    fsm: DbnFsm,
    records: u64,
    mappings: Mappings,
}

impl DbnFeed {
    pub fn new(options: &Options) -> Self {
        // The records that are read are alike in every version, and upgrading a corrupt one panics.
        let fsm = DbnFsm::builder()
            .upgrade_policy(VersionUpgradePolicy::AsIs)
            .build();
        let fsm = fsm.expect("no version was set that the policy could conflict with");
        Self {
            fsm,
            records: 0,
            mappings: Mappings::new(options.max_listings),
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.fsm.write_all(chunk);
    }

    /// Decodes the metadata or one record, if a whole one is there.
    pub fn advance(&mut self, ended: bool, sink: &mut Sink) -> Result<bool, FeedError> {
        let number = self.records + 1;
        let position = self.fsm.has_decoded_metadata().then_some(number);
        let next = match position {
            None => self
                .process_metadata()
                .map_err(|cause| sink.error(None, cause))?,
            Some(_) => self.fsm.process(),
        };
        match next {
            ProcessResult::ReadMore(_) => {
                let is_between_records = position.is_some() && self.fsm.data().is_empty();
                if ended && !is_between_records {
                    return Err(sink.error(position, Cause::Truncated));
                }
                return Ok(false);
            }
            ProcessResult::Metadata(metadata) => {
                check_schema(&metadata).map_err(|cause| sink.error(None, cause))?;
                self.mappings.read_metadata(&metadata);
            }
            ProcessResult::Record(()) => {
                self.records = number;
                let record = self.fsm.last_record().expect("a record was just decoded");
                sink.message(number, |sink| decode(record, &mut self.mappings, sink))?;
            }
            ProcessResult::Err(error) => return Err(sink.error(position, invalid(error))),
        }
        Ok(true)
    }

    /// The state machine allocates whatever length the prelude claims, so it is shown the prelude
    /// only once that much has come.
    fn process_metadata(&mut self) -> Result<ProcessResult<()>, Cause> {
        let data = self.fsm.data();
        if let [b'D', b'B', b'N', _version, a, b, c, d, ..] = *data {
            let length = u32::from_le_bytes([a, b, c, d]);
            if length > MAX_METADATA_BYTES {
                return Err(invalid("its metadata claims to be over 1 GiB"));
            }
            if let missing @ 1.. = (PRELUDE_BYTES + length as usize).saturating_sub(data.len()) {
                return Ok(ProcessResult::ReadMore(missing));
            }
        }
        Ok(self.fsm.process())
    }
}

fn invalid(reason: impl Display) -> Cause {
    Cause::InvalidDbn(reason.to_string())
}

fn check_schema(metadata: &Metadata) -> Result<(), Cause> {
    use Schema::*;
    match metadata.schema {
        None | Some(Mbp1 | Cmbp1 | Bbo1S | Bbo1M | Cbbo1S | Cbbo1M | Tbbo | Tcbbo | Trades) => {
            Ok(())
        }
        Some(other) => Err(Cause::UnsupportedSchema(other.as_str())),
    }
}

fn listing(
    header: &RecordHeader,
    mapped: Option<&str>,
    sink: &mut Sink,
) -> Result<Arc<Listing>, Reject> {
    let id = header.instrument_id;
    let (mut unmapped, mut unknown) = (None, None);
    let symbol = name_or_number(mapped, id, &mut unmapped);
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

fn decode(record: RecordRef<'_>, mappings: &mut Mappings, sink: &mut Sink) -> Result<(), Reject> {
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
            mappings.read_record(record)?;
        }
        return Ok(());
    };
    let stamp = Stamp {
        venue_time: time(header.ts_event),
        receive_time: time(event.received),
        sequence: event.sequence.map(u64::from),
    };
    let symbol = mappings.symbol(header.instrument_id, stamp.receive_time);
    let listing = listing(header, symbol, sink)?;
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
