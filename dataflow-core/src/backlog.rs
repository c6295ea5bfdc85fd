//! The arithmetic of a queue that has fallen behind.

use std::fmt;
use std::time::Duration;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

/// A queue's depth, and the steady rates at which it fills and empties.
///
/// ```
/// use dataflow_ops::Backlog;
///
/// let backlog = Backlog { items: 100_000, arrival_rate: 250.0, drain_rate: 300.0 };
/// assert_eq!(backlog.time_to_clear().to_string(), "33.3 min");
/// assert_eq!(backlog.wait_of_new_arrival().to_string(), "5.6 min");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backlog {
    /// Items that are waiting.
    pub items: u64,
    /// Items that arrive each second.
    pub arrival_rate: f64,
    /// Items that are served each second.
    pub drain_rate: f64,
}

impl Backlog {
    /// Items each second by which it shrinks. Below zero, it grows.
    pub fn surplus(&self) -> f64 {
        self.drain_rate - self.arrival_rate
    }

    /// The backlog over the surplus. A queue that is empty but growing never clears either.
    pub fn time_to_clear(&self) -> Eta {
        match self.surplus() {
            surplus if surplus < 0.0 => Eta::Never,
            surplus => Eta::of(self.items, surplus),
        }
    }

    /// How long an item that arrives now waits: the backlog over the drain rate.
    pub fn wait_of_new_arrival(&self) -> Eta {
        Eta::of(self.items, self.drain_rate)
    }

    /// The surplus that clears it within `deadline`, in items each second. `None` if there are
    /// items and no time.
    pub fn surplus_to_clear_within(&self, deadline: Duration) -> Option<f64> {
        match self.items {
            0 => Some(0.0),
            _ if deadline.is_zero() => None,
            items => Some(items as f64 / deadline.as_secs_f64()),
        }
    }
}

impl Serialize for Backlog {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Backlog", 6)?;
        fields.serialize_field("items", &self.items)?;
        fields.serialize_field("arrival_rate", &self.arrival_rate)?;
        fields.serialize_field("drain_rate", &self.drain_rate)?;
        fields.serialize_field("surplus", &self.surplus())?;
        fields.serialize_field("time_to_clear", &self.time_to_clear())?;
        fields.serialize_field("wait_of_new_arrival", &self.wait_of_new_arrival())?;
        fields.end()
    }
}

/// A time that may never come. Sooner is less. Serialises as seconds, or as null for never.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Eta {
    /// After this long.
    In(Duration),
    /// Not at these rates.
    Never,
}

impl Eta {
    fn of(items: u64, rate: f64) -> Self {
        match items {
            0 => Self::In(Duration::ZERO),
            // A rate that is zero, negative or not a number gives no duration.
            _ => Duration::try_from_secs_f64(items as f64 / rate).map_or(Self::Never, Self::In),
        }
    }
}

impl Serialize for Eta {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::In(time) => serializer.serialize_some(&time.as_secs_f64()),
            Self::Never => serializer.serialize_none(),
        }
    }
}

impl fmt::Display for Eta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::In(time) = self else {
            return f.pad("never");
        };
        f.pad(&match time.as_secs_f64() {
            seconds @ ..1.0 => format!("{:.0} ms", seconds * 1000.0),
            seconds @ ..60.0 => format!("{seconds:.1} s"),
            seconds @ ..3600.0 => format!("{:.1} min", seconds / 60.0),
            seconds => format!("{:.1} h", seconds / 3600.0),
        })
    }
}
