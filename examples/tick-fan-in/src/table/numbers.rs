//! Numbers with a decimal comma or grouped digits.

use arrayvec::ArrayString;

use super::TableError;
use crate::market::{Decimal, decimal};

/// What separates the whole part of a number from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl DecimalMark {
    pub(super) fn parse(self, text: &str) -> Option<Decimal> {
        match self {
            Self::Point => decimal::parse(text).or_else(|| parse_grouped(text, '.', ',')),
            Self::Comma => parse_grouped(text, ',', '.'),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }

    /// The mark that a row shows, if any of its numbers has one.
    ///
    /// One number that reads only one way (`0,84`, `1.5`) settles it. Failing that, `1.234` has a
    /// decimal point, and `1,234` has a decimal comma between semicolons, which exist to allow it.
    pub(super) fn shown_by<'a>(
        numbers: impl Iterator<Item = &'a str>,
        separator: u8,
    ) -> Result<Option<Self>, TableError> {
        let mut ambiguous = None;
        for text in numbers {
            match (Self::Point.parse(text), Self::Comma.parse(text)) {
                (Some(_), None) => return Ok(Some(Self::Point)),
                (None, Some(_)) => return Ok(Some(Self::Comma)),
                (point, comma) if point != comma => ambiguous = ambiguous.or(Some(text)),
                _ => {}
            }
        }
        match ambiguous {
            None => Ok(None),
            Some(text) if text.contains('.') => Ok(Some(Self::Point)),
            Some(_) if separator == b';' => Ok(Some(Self::Comma)),
            Some(text) => Err(TableError::AmbiguousNumber(text.to_owned())),
        }
    }
}

/// Groups must be of three digits, so that a number in the other notation fails if it can.
fn parse_grouped(text: &str, mark: char, grouping: char) -> Option<Decimal> {
    let (whole, fraction) = text.split_once(mark).unzip();
    let mut groups = whole
        .unwrap_or(text)
        .split([grouping, ' ', '\u{a0}', '\u{202f}', '\'']);
    let leading = groups.next()?;
    let digits = leading.trim_start_matches(['-', '+']);
    let may_lead = (1..=3).contains(&digits.len()) && !digits.starts_with('0');

    let mut plain = ArrayString::<64>::from(leading).ok()?;
    for group in groups {
        if !may_lead || group.len() != 3 || !group.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
        plain.try_push_str(group).ok()?;
    }
    if let Some(fraction) = fraction {
        plain.try_push('.').ok()?;
        plain.try_push_str(fraction).ok()?;
    }
    decimal::parse(&plain)
}
