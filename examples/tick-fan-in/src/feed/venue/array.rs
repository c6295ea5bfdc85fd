//! The arrays in frames: book levels, and all of Kraken v1.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use smallvec::SmallVec;

use super::field::Field;
use super::json::{push, visit_scalars};
use crate::feed::error::Reject;

/// `[[price, size], ...]`
pub(super) type Levels<'a> = IfArray<List<IfArray<Tuple<'a, 2>>>>;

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

/// An array. Two items, as in a deletion and its successor, fit inline.
pub(super) struct List<T>(pub SmallVec<[T; 2]>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(SmallVec::new()))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<Self, A::Error> {
        while let Some(item) = seq.next_element()? {
            push(&mut self.0, item)?;
        }
        Ok(self)
    }
}

/// A `T` if the value is an array. Another channel may use the same key for anything.
#[derive(Default)]
pub(super) enum IfArray<T> {
    #[default]
    Absent,
    Array(T),
    Other,
}

impl<T> IfArray<T> {
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn get(&self) -> Result<&T, Reject> {
        match self {
            Self::Array(array) => Ok(array),
            _ => Err(Reject::malformed("the levels are not arrays")),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for IfArray<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(IfArrayVisitor(PhantomData))
    }
}

struct IfArrayVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for IfArrayVisitor<T> {
    type Value = IfArray<T>;

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Self::Value, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(seq)).map(IfArray::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_map(map).map(|_| IfArray::Other)
    }

    visit_scalars!(|_| IfArray::Other);
}
