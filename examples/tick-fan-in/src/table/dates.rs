//! Dates and times as people and spreadsheets write them.

use jiff::ToSpan;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;

use super::TableError;
use crate::lines::excerpt;
use crate::market::UnixNanos;

#[rustfmt::skip]
const UNAMBIGUOUS: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d %B %Y", "%d %b %Y",
    "%d-%b-%Y", "%d-%b-%y", "%B %d, %Y", "%b %d, %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const CLOCKS: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// Spreadsheets count days from here.
const SERIAL_EPOCH: Date = Date::constant(1899, 12, 30);

/// Which comes first in a date like 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    /// 1 February
    DayFirst,
    /// 2 January
    MonthFirst,
}

/// Reads the dates of one table, and learns their order from the first that shows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dates(pub Option<DateOrder>);

impl Dates {
    /// A day, as a date or a spreadsheet's serial number. A time of day after it is ignored.
    pub fn day(&mut self, text: &str) -> Result<Date, TableError> {
        if let (5, Ok(serial @ 1..)) = (text.len(), text.parse::<i32>()) {
            return Ok(SERIAL_EPOCH.saturating_add(serial.days()));
        }
        let text = &plain_spaces(text);
        let date = self
            .leading_date(text)?
            .map(|(date, _)| date)
            .or_else(|| text.parse().ok());
        date.ok_or_else(|| TableError::BadRow(format!("{} is not a date", excerpt(text))))
    }

    /// A date with a time of day, which is in UTC unless it has an offset.
    pub fn instant(&mut self, text: &str) -> Result<Option<UnixNanos>, TableError> {
        let text = text
            .trim_end_matches("UTC")
            .trim_end_matches("GMT")
            .trim_end();
        if let Some(instant) = UnixNanos::parse_iso(text) {
            return Ok(Some(instant));
        }
        Ok(self
            .leading_date(&plain_spaces(text))?
            .and_then(|(date, clock)| {
                let iso = match CLOCKS
                    .iter()
                    .find_map(|layout| Time::strptime(layout, clock).ok())
                {
                    Some(time) => format!("{date}T{time}"),
                    None => format!("{date} {clock}"),
                };
                UnixNanos::parse_iso(iso.trim_end())
            }))
    }

    fn leading_date<'a>(&mut self, text: &'a str) -> Result<Option<(Date, &'a str)>, TableError> {
        if let Some(found) = split_date(UNAMBIGUOUS, text) {
            return Ok(Some(found));
        }
        match (
            self.0,
            split_date(DAY_FIRST, text),
            split_date(MONTH_FIRST, text),
        ) {
            (Some(DateOrder::DayFirst), found, _) | (Some(DateOrder::MonthFirst), _, found) => {
                Ok(found)
            }
            (None, day_first, month_first) if day_first == month_first => Ok(day_first),
            (None, Some(_), Some(_)) => Err(TableError::AmbiguousDate(text.to_owned())),
            (None, day_first, month_first) => {
                self.0 = Some(day_first.map_or(DateOrder::MonthFirst, |_| DateOrder::DayFirst));
                Ok(day_first.or(month_first))
            }
        }
    }
}

/// Web pages and some locales put no-break spaces in dates.
fn plain_spaces(text: &str) -> String {
    text.replace(['\u{a0}', '\u{202f}'], " ")
}

/// The date that `text` starts with, and the time of day that follows it.
fn split_date<'a>(layouts: &[&str], text: &'a str) -> Option<(Date, &'a str)> {
    layouts.iter().find_map(|layout| {
        let (fields, length) = BrokenDownTime::parse_prefix(layout, text).ok()?;
        // `%Y` would also take the 13 of 13/04/26 for a year.
        let date = fields.to_date().ok().filter(|date| date.year() >= 1900)?;
        match text.get(length..)? {
            "" => Some((date, "")),
            rest => Some((date, rest.strip_prefix([' ', 'T', ','])?.trim_start())),
        }
    })
}
