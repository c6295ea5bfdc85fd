//! Which symbol a DBN instrument id stands for.

use std::collections::BTreeMap;
use std::ops::Range;

use dbn::{Metadata, PitSymbolMap, RecordRef};
use foldhash::HashMap;
use smol_str::SmolStr;

use super::Cause;
use super::error::Reject;
use crate::market::UnixNanos;

const JULIAN_DAY_OF_1970: i64 = 2_440_588;

/// Files map instrument ids in their metadata; live streams do so in records.
pub(super) struct Mappings {
    from_metadata: HashMap<u32, Timeline>,
    from_records: PitSymbolMap,
    max_from_records: u32,
}

impl Mappings {
    pub fn new(max_from_records: u32) -> Self {
        Self {
            from_metadata: HashMap::default(),
            from_records: PitSymbolMap::new(),
            max_from_records,
        }
    }

    /// Without usable mappings, ids stand in for symbols.
    pub fn read_metadata(&mut self, metadata: &Metadata) {
        self.from_metadata = timelines(metadata).unwrap_or_default();
    }

    pub fn read_record(&mut self, record: RecordRef<'_>) -> Result<(), Reject> {
        // Its own error lists every byte of the symbol.
        let unreadable = |_| Reject::malformed("the mapped symbol is not terminated UTF-8 text");
        self.from_records.on_record(record).map_err(unreadable)?;
        if self.from_records.len() > self.max_from_records as usize {
            return Err(Cause::TooManyListings(self.max_from_records).into());
        }
        Ok(())
    }

    pub fn symbol(&self, id: u32, received: Option<UnixNanos>) -> Option<&str> {
        let dated = || {
            self.from_metadata
                .get(&id)?
                .on(received?.days_since_epoch())
        };
        let live = self.from_records.get(id).map(String::as_str);
        live.or_else(|| dated().map(SmolStr::as_str))
    }
}

fn timelines(metadata: &Metadata) -> Option<HashMap<u32, Timeline>> {
    let is_inverse = metadata.is_inverse().ok()?;
    let mut timelines = HashMap::<u32, Timeline>::default();
    for mapping in &metadata.mappings {
        for interval in mapping.intervals.iter().filter(|it| !it.symbol.is_empty()) {
            let (id, symbol) = match is_inverse {
                true => (&mapping.raw_symbol, &interval.symbol),
                false => (&interval.symbol, &mapping.raw_symbol),
            };
            let [start, end] = [interval.start_date, interval.end_date]
                .map(|date| i64::from(date.to_julian_day()) - JULIAN_DAY_OF_1970);
            let timeline = timelines.entry(id.parse().ok()?).or_default();
            timeline.assign(start..end, symbol.into());
        }
    }
    Some(timelines)
}

/// The days on which an id's symbol changes.
///
/// `dbn::TsSymbolMap` gives the same answers, but copies all of an id's intervals for each one
/// that is out of order, so a few megabytes of metadata can hold it up for minutes.
#[derive(Default)]
struct Timeline(BTreeMap<i64, Option<SmolStr>>);

impl Timeline {
    fn on(&self, day: i64) -> Option<&SmolStr> {
        self.0.range(..=day).next_back()?.1.as_ref()
    }

    /// Overrides what was assigned to these days before.
    fn assign(&mut self, days: Range<i64>, symbol: SmolStr) {
        if days.is_empty() {
            return;
        }
        self.0.insert(days.end, self.on(days.end).cloned());
        self.0.extract_if(days.clone(), |_, _| true).for_each(drop);
        self.0.insert(days.start, Some(symbol));
    }
}
