//! Which work to give up first.

use super::Load;

/// How much a piece of work matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// Shed first: analytics, prefetching.
    Low,
    /// Shed when there is little room left.
    Normal,
    /// Never shed by choice: only the bound itself stops it.
    Critical,
}

impl Priority {
    /// Every priority, least first.
    pub const ALL: [Self; 3] = [Self::Low, Self::Normal, Self::Critical];

    /// Its name in a label or a header.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Normal => "normal",
            Self::Critical => "critical",
        }
    }
}

/// The fullness from which each [`Priority`] is shed. What lies above is kept for critical work.
///
/// ```
/// use dataflow_ops::capacity;
/// use dataflow_ops::overload::{InFlight, Priority, Shedding};
///
/// let (requests, shedding) = (InFlight::new(capacity!(2)), Shedding::new(0.5, 0.9));
/// let admit = |priority| requests.enter_if(|load| shedding.admits(priority, load));
/// let first = admit(Priority::Low);
/// assert!(first.is_some() && admit(Priority::Low).is_none());
/// assert!(admit(Priority::Critical).is_some());
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shedding {
    low: f64,
    normal: f64,
}

impl Shedding {
    /// Sheds low work from a fullness of `low`, such as 0.8, and normal work from `normal`.
    ///
    /// # Panics
    ///
    /// Unless `0 <= low <= normal <= 1`.
    #[track_caller]
    pub const fn new(low: f64, normal: f64) -> Self {
        assert!(
            0.0 <= low && low <= normal && normal <= 1.0,
            "shedding needs 0 <= low <= normal <= 1: write 80% as 0.8"
        );
        Self { low, normal }
    }

    /// Whether work of `priority` is taken on at `load`.
    #[inline]
    pub fn admits(self, priority: Priority, load: Load) -> bool {
        match priority {
            Priority::Low => load.fullness() < self.low,
            Priority::Normal => load.fullness() < self.normal,
            Priority::Critical => true,
        }
    }
}
