use std::fmt;
use std::num::{NonZeroU32, ParseIntError};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A bound on items, keys or threads: at least 1 and at most [`Capacity::MAX`].
///
/// Write a constant one with [`capacity!`](crate::capacity). One from configuration is checked
/// once, by `TryFrom<usize>`, `FromStr` or `Deserialize`. Memory is taken as it is needed, so a
/// generous bound costs nothing until it fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "usize")]
pub struct Capacity(NonZeroU32);

/// A [`Capacity`] that the compiler checks: zero, or an absurd bound, fails in `cargo check`.
///
/// ```
/// # use dataflow_core::capacity;
/// assert_eq!(capacity!(4 * 256).get(), 1024);
/// ```
#[macro_export]
macro_rules! capacity {
    ($bound:expr $(,)?) => {{
        // An item, because `const {}` is evaluated only at code generation.
        const __CAPACITY: $crate::Capacity = $crate::Capacity::literal($bound);
        __CAPACITY
    }};
}

/// The items that arrive at `per_second` during `window`: the bound that absorbs such a burst.
///
/// ```
/// # use std::time::Duration;
/// # use dataflow_core::{burst, capacity};
/// assert_eq!(capacity!(burst(50_000, Duration::from_millis(200))).get(), 10_000);
/// ```
pub const fn burst(per_second: u64, window: Duration) -> usize {
    let items = window
        .as_nanos()
        .saturating_mul(per_second as u128)
        .div_ceil(1_000_000_000);
    if items > usize::MAX as u128 {
        usize::MAX
    } else {
        items as usize
    }
}

impl Capacity {
    /// The smallest bound.
    pub const ONE: Self = Self(NonZeroU32::MIN);
    /// The largest bound, 2^28. Anything above it is an unbounded queue by another name.
    pub const MAX: Self = Self(NonZeroU32::new(1 << 28).unwrap());

    const fn checked(bound: usize) -> Option<Self> {
        match NonZeroU32::new(bound as u32) {
            Some(checked) if bound <= Self::MAX.get() => Some(Self(checked)),
            _ => None,
        }
    }

    #[doc(hidden)]
    #[track_caller]
    pub const fn literal(bound: usize) -> Self {
        match Self::checked(bound) {
            Some(capacity) => capacity,
            None if bound == 0 => panic!("a capacity of zero holds nothing: use at least 1"),
            None => panic!("a capacity above 268,435,456 is no bound: state a real one"),
        }
    }

    /// The bound as a number.
    #[inline]
    pub const fn get(self) -> usize {
        self.0.get() as usize
    }
}

/// Why a value is no [`Capacity`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CapacityError {
    /// It is zero, or above [`Capacity::MAX`].
    #[error("a capacity must be from 1 to {max}, not {0}", max = Capacity::MAX)]
    OutOfRange(usize),
    /// It is not a whole number.
    #[error("a capacity must be a whole number: {0}")]
    NotANumber(#[from] ParseIntError),
}

impl TryFrom<usize> for Capacity {
    type Error = CapacityError;

    fn try_from(bound: usize) -> Result<Self, CapacityError> {
        Self::checked(bound).ok_or(CapacityError::OutOfRange(bound))
    }
}

impl FromStr for Capacity {
    type Err = CapacityError;

    fn from_str(text: &str) -> Result<Self, CapacityError> {
        text.parse::<usize>()?.try_into()
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
