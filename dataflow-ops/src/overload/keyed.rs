//! A token bucket for each key, with a bound on keys.

use std::collections::BTreeMap;
use std::future::{Ready, ready};
use std::hash::Hash;
use std::time::Duration;

use dashmap::DashMap;
use dataflow_core::Capacity;
use dataflow_core::sync::Mutex;

use super::bucket::{Meter, Ticks};
use super::{Rate, RateLimiter, Refusal, Shortfall};

/// A token bucket for each key, such as a tenant. Share it between threads in an `Arc`.
///
/// At its bound on keys it forgets one whose bucket is full again, which changes no answer. If
/// there is none, the new key is refused with [`Refusal::TooManyKeys`], so a flood of keys cannot
/// win anyone a fresh bucket. Allow for the keys that can be active while one bucket refills.
pub struct KeyedBuckets<K> {
    meter: Meter,
    keys: Capacity,
    full_at: DashMap<K, Ticks>,
    /// Locked only to admit a key, and before any shard of `full_at`.
    roll: Mutex<Roll<K>>,
}

/// Every key, under a time before which its bucket cannot be full. Taking tokens leaves that time
/// behind, and it is brought up to date only when the key is considered for eviction.
struct Roll<K> {
    /// The number tells equal times apart.
    by_time: BTreeMap<(Ticks, u64), K>,
    admitted: u64,
}

impl<K: Hash + Eq + Clone> KeyedBuckets<K> {
    /// At most `keys` buckets, each of which fills at `rate`.
    pub fn new(keys: Capacity, rate: Rate) -> Self {
        let roll = Roll {
            by_time: BTreeMap::new(),
            admitted: 0,
        };
        Self {
            meter: Meter::new(rate),
            keys,
            full_at: DashMap::new(),
            roll: Mutex::new(roll),
        }
    }

    /// Takes `cost` tokens from the bucket of `key`, if it has them now.
    ///
    /// # Errors
    ///
    /// If it has too few, or there is no room for a new key, with when to retry.
    pub fn try_take(&self, key: K, cost: u32) -> Result<(), Refusal> {
        self.take(key, cost, Shortfall::Refuse).into_inner()?;
        Ok(())
    }

    fn take_if_known(
        &self,
        key: &K,
        cost: u32,
        shortfall: Shortfall,
    ) -> Option<Result<Duration, Refusal>> {
        let mut full_at = self.full_at.get_mut(key)?;
        Some(self.meter.take(&mut full_at, cost, shortfall))
    }

    fn admit(&self, key: K, cost: u32, shortfall: Shortfall) -> Result<Duration, Refusal> {
        let roll = &mut *self.roll.lock();
        // Another thread may have admitted it since.
        if let Some(answer) = self.take_if_known(&key, cost, shortfall) {
            return answer;
        }
        let mut full_at = 0;
        let wait = self.meter.take(&mut full_at, cost, shortfall)?;
        self.make_room(roll)?;
        roll.admitted += 1;
        roll.by_time.insert((full_at, roll.admitted), key.clone());
        self.full_at.insert(key, full_at);
        Ok(wait)
    }

    fn make_room(&self, roll: &mut Roll<K>) -> Result<(), Refusal> {
        let now = self.meter.now();
        while roll.by_time.len() == self.keys.get()
            && let Some(first) = roll.by_time.first_entry()
        {
            let (earliest, number) = *first.key();
            if earliest > now {
                return Err(Refusal::TooManyKeys(self.meter.duration(earliest - now)));
            }
            let key = first.remove();
            self.full_at.remove_if(&key, |_, &full_at| full_at <= now);
            if let Some(full_at) = self.full_at.get(&key).map(|full_at| *full_at) {
                roll.by_time.insert((full_at, number), key);
            }
        }
        Ok(())
    }
}

impl<K: Hash + Eq + Clone> RateLimiter<K> for KeyedBuckets<K> {
    type Answer = Ready<Result<Duration, Refusal>>;

    #[inline]
    fn take(&self, key: K, cost: u32, shortfall: Shortfall) -> Self::Answer {
        let answer = self.take_if_known(&key, cost, shortfall);
        ready(answer.unwrap_or_else(|| self.admit(key, cost, shortfall)))
    }
}
