use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::json;
use crate::feed::error::Reject;
use crate::lines::excerpt;
use crate::market::{Decimal, Side, UnixNanos, decimal};

/// The source text of a JSON value of any type. Empty if its key was absent.
#[derive(Clone, Copy, Default)]
pub(super) struct Field<'a>(&'a str);

impl<'de: 'a, 'a> Deserialize<'de> for Field<'a> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

impl<'a> Field<'a> {
    pub const ABSENT: Self = Self("");

    pub fn is_absent(self) -> bool {
        self.0.is_empty()
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_absent() { other } else { self }
    }

    /// The value without its quotes, as venues disagree on which numbers get them.
    #[inline]
    pub fn bare(self) -> &'a str {
        self.0
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(self.0)
    }

    /// As `bare`, but `None` for each way of sending no value.
    #[inline]
    pub fn scalar(self) -> Option<&'a str> {
        Some(self.bare()).filter(|text| !text.is_empty() && self.0 != "null")
    }

    #[inline]
    pub fn present(self, name: &str) -> Result<Self, Reject> {
        if self.is_absent() {
            Err(missing(name))
        } else {
            Ok(self)
        }
    }

    #[inline]
    pub fn string(self, name: &str) -> Result<Cow<'a, str>, Reject> {
        if !self.present(name)?.0.starts_with('"') {
            Err(self.is_not(name))
        } else if self.0.bytes().any(|byte| byte == b'\\') {
            self.parse().map(Cow::Owned)
        } else {
            Ok(Cow::Borrowed(self.bare()))
        }
    }

    #[inline]
    pub fn decimal(self) -> Result<Option<Decimal>, Reject> {
        let parse =
            |text| decimal::parse(text).ok_or_else(|| self.is_not("number of at most 28 digits"));
        self.scalar().map(parse).transpose()
    }

    pub fn required_decimal(self, name: &str) -> Result<Decimal, Reject> {
        self.decimal()?.ok_or_else(|| missing(name))
    }

    /// A sequence number. OKX sends -1 for none.
    pub fn whole(self) -> Option<u64> {
        self.bare().parse().ok()
    }

    pub fn side(self) -> Option<Side> {
        Side::recognise(self.bare())
    }

    /// A well-formed time that is too early to be real, such as 0, stands for none.
    #[inline]
    pub fn time(self) -> Result<Option<UnixNanos>, Reject> {
        let Some(text) = self.scalar() else {
            return Ok(None);
        };
        match UnixNanos::parse(text) {
            None if text.parse::<u32>().is_ok() || text.parse::<jiff::Timestamp>().is_ok() => {
                Ok(None)
            }
            None => Err(self.is_not("time")),
            time => Ok(time),
        }
    }

    /// Parses a nested value, now that its type is known.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, Reject> {
        json::parse(self.0)
    }

    #[cold]
    fn is_not(self, what: &str) -> Reject {
        Reject::malformed(format_args!("{} is not a {what}", excerpt(self.bare())))
    }
}

#[cold]
pub(super) fn missing(name: &str) -> Reject {
    Reject::malformed(format_args!("the message has no {name}"))
}
