//! The shapes that frames are made of.

use std::cell::Cell;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use smallvec::{Array, SmallVec};

use super::field::missing;
use crate::feed::error::Reject;

/// Bounds what one frame can unfold into. Real batches hold a thousand trades at most.
const MAX_ITEMS: usize = 65_536;

thread_local! {
    /// Arrays nest, so a limit for each would multiply. A derived `Deserialize` carries no state.
    static ITEMS_IN_FRAME: Cell<usize> = const { Cell::new(0) };
}

#[inline]
pub(super) fn start_frame() {
    ITEMS_IN_FRAME.set(1);
}

/// Adds to a list, within the frame's limit. A first item lies inline, and is not counted.
#[inline]
pub(super) fn push<A: Array, E: de::Error>(list: &mut SmallVec<A>, item: A::Item) -> Result<(), E> {
    if !list.is_empty() && ITEMS_IN_FRAME.replace(ITEMS_IN_FRAME.get() + 1) >= MAX_ITEMS {
        return Err(E::custom("the frame has more than 65,536 items"));
    }
    list.push(item);
    Ok(())
}

#[inline]
pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Reject> {
    serde_json::from_str(json).map_err(describe)
}

#[cold]
fn describe(error: serde_json::Error) -> Reject {
    // serde's line number would be taken for the file's, and it quotes strings of any length.
    let message = error.to_string();
    let reason = message
        .rsplit_once(" at line ")
        .map_or(&*message, |(reason, _)| reason);
    Reject::malformed(format_args!("bad JSON: {reason:.120}"))
}

/// Calls `each` with the object that a frame is, or with every object in an array of them.
#[inline]
pub(super) fn for_each_object<'a, T: Deserialize<'a>>(
    json: &'a str,
    mut each: impl FnMut(&T) -> Result<(), Reject>,
) -> Result<(), Reject> {
    if json.starts_with('{') {
        each(&parse(json)?)
    } else {
        parse::<Objects<T>>(json)?.iter().try_for_each(each)
    }
}

/// A payload of one object or an array of them. Only a batch allocates.
///
/// Any other value parses too, since it may belong to a channel that is not read.
pub(super) struct Objects<T> {
    objects: SmallVec<[T; 1]>,
    presence: Presence,
}

#[derive(Clone, Copy)]
enum Presence {
    Absent,
    OnlyObjects,
    OtherValues,
}

impl<T> Objects<T> {
    pub fn is_absent(&self) -> bool {
        matches!(self.presence, Presence::Absent)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.objects.iter()
    }

    /// Calls `each` with the payload of a channel that is read, which must hold only objects.
    pub fn each(&self, each: impl FnMut(&T) -> Result<(), Reject>) -> Result<(), Reject> {
        match self.presence {
            Presence::OnlyObjects => self.iter().try_for_each(each),
            Presence::Absent => Err(missing("data")),
            Presence::OtherValues => Err(Reject::malformed("the data is not made of objects")),
        }
    }
}

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Self {
            objects: SmallVec::new(),
            presence: Presence::Absent,
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Objects<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut found = Self {
            objects: SmallVec::new(),
            presence: Presence::OnlyObjects,
        };
        Collector(&mut found).deserialize(deserializer)?;
        Ok(found)
    }
}

struct Collector<'c, T>(&'c mut Objects<T>);

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Collector<'_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// Completes a visitor that takes any value: it answers every scalar with `$other(self)`.
macro_rules! visit_scalars {
    ($other:expr) => {
        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("any JSON value")
        }

        visit_scalars! {
            $other; visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64),
            visit_str(&str)
        }
    };
    ($other:expr; $($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E: serde::de::Error>(self $(, _: $value)?) -> Result<Self::Value, E> {
            Ok($other(self))
        }
    )*};
}
pub(super) use visit_scalars;

impl<'de, T: Deserialize<'de>> Visitor<'de> for Collector<'_, T> {
    type Value = ();

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        let object = T::deserialize(MapAccessDeserializer::new(map))?;
        push(&mut self.0.objects, object)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        while seq.next_element_seed(Collector(&mut *self.0))?.is_some() {}
        Ok(())
    }

    visit_scalars!(|it: Self| it.0.presence = Presence::OtherValues);
}
