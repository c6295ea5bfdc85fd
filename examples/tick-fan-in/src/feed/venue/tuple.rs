//! Arrays whose positions have meanings.

use std::fmt;

use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::field::Field;
use super::json::{self, MAX_BATCH, TOO_MANY};
use crate::feed::error::Reject;

/// The first `N` values of an array. Venues append to these, so any length will do.
pub(super) struct Tuple<'a, const N: usize>(pub [Field<'a>; N]);

impl<const N: usize> Default for Tuple<'_, N> {
    fn default() -> Self {
        Self([Field::ABSENT; N])
    }
}

impl<'de: 'a, 'a, const N: usize> Deserialize<'de> for Tuple<'a, N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a, const N: usize> Visitor<'de> for Tuple<'a, N> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<Self, A::Error> {
        for slot in &mut self.0 {
            let Some(field) = seq.next_element()? else {
                return Ok(self);
            };
            *slot = field;
        }
        IgnoredAny.visit_seq(seq).map(|_| self)
    }
}

/// Calls `each` with every tuple in `list`, such as book levels or trades, as it is parsed.
pub(super) fn for_each<'a, const N: usize>(
    list: Field<'a>,
    each: impl FnMut([Field<'a>; N]) -> Result<(), Reject>,
) -> Result<(), Reject> {
    let mut deserializer = serde_json::Deserializer::from_str(list.source());
    deserializer
        .deserialize_seq(ForEach(each))
        .map_err(json::describe)?
}

struct ForEach<F, const N: usize>(F);

impl<'de, F, const N: usize> Visitor<'de> for ForEach<F, N>
where
    F: FnMut([Field<'de>; N]) -> Result<(), Reject>,
{
    type Value = Result<(), Reject>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of arrays")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut outcome = Ok(());
        for _ in 0..=MAX_BATCH {
            let Some(Tuple(fields)) = seq.next_element()? else {
                return Ok(outcome);
            };
            outcome = outcome.and_then(|()| (self.0)(fields));
        }
        Err(A::Error::custom(TOO_MANY))
    }
}
