//! The lock of state that can be touched for each item.

use std::time::Duration;

use crossbeam_utils::Backoff;
use spin::mutex::{SpinMutex, SpinMutexGuard};

/// So many tries, most of them after giving up the processor, come before the first nap.
const TRIES: usize = 64;
const NAP: Duration = Duration::from_micros(20);

/// A lock that keeps no list of waiters, so that releasing it is a plain store. That halves its
/// cost, which is most of the cost of moving a single item.
///
/// A waiter spins, then yields, and then naps. So even a thread with real-time priority lets a
/// holder run that it has displaced.
pub(crate) struct QuickLock<T>(SpinMutex<T>);

impl<T> QuickLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(SpinMutex::new(value))
    }

    #[inline(always)]
    pub(crate) fn lock(&self) -> SpinMutexGuard<'_, T> {
        self.0.try_lock().unwrap_or_else(|| self.wait())
    }

    #[cold]
    fn wait(&self) -> SpinMutexGuard<'_, T> {
        let (backoff, mut tries) = (Backoff::new(), 0..TRIES);
        loop {
            match tries.next() {
                Some(_) => backoff.snooze(),
                None => std::thread::sleep(NAP),
            }
            // Looking first leaves the cache line with the holder.
            if !self.0.is_locked()
                && let Some(guard) = self.0.try_lock()
            {
                return guard;
            }
        }
    }
}
