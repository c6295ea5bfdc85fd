use std::mem::take;

use dataflow_core::{Name, Reason, Receipt, Stage};

/// What an operator's `on_discard` was given.
pub(crate) type Hook<T> = Box<dyn FnMut(T, Reason) + Send>;

/// A stage, and what it owes the ledger. Dropping it pays that, however the stage has ended.
#[derive(Debug)]
pub(crate) struct Books {
    pub(crate) stage: Stage,
    /// Items that count as cancelled if it is dropped now.
    pub(crate) held: usize,
    /// Discards for one reason, which are not yet in the ledger.
    unposted: (Reason, u64),
}

impl Books {
    pub(crate) fn new(name: impl Into<Name>) -> Self {
        Self {
            stage: Stage::new(name),
            held: 0,
            unposted: (Reason::Filtered, 0),
        }
    }

    /// Notes one discard, for the next [`post`](Self::post).
    #[inline(always)]
    pub(crate) fn discard(&mut self, reason: Reason) {
        if self.unposted.0 != reason {
            self.post();
            self.unposted.0 = reason;
        }
        self.unposted.1 += 1;
    }

    /// Discards an item that still exists: it goes to `hook`, and only then is its receipt done.
    #[inline(always)]
    pub(crate) fn give_up<T>(
        &mut self,
        item: T,
        receipt: impl Receipt,
        reason: Reason,
        hook: &mut Option<Hook<T>>,
    ) {
        self.discard(reason);
        match hook {
            Some(hook) => self.stage.guard(|| hook(item, reason)),
            None => drop(item),
        }
        reason.dispose(receipt);
    }

    /// Brings the ledger up to date. Call it at the end of a poll.
    #[inline]
    pub(crate) fn post(&mut self) {
        let (reason, items) = &mut self.unposted;
        self.stage.count(*reason, take(items));
    }

    /// Runs a user's code on one held item, which a panic counts as failed and no longer held.
    #[inline(always)]
    pub(crate) fn guard<T>(&mut self, user_code: impl FnOnce() -> T) -> T {
        self.held -= 1;
        let result = self.stage.guard_item(user_code);
        self.held += 1;
        result
    }

    /// Like [`guard`](Self::guard), but a panic gives `None`.
    #[inline]
    pub(crate) fn catch<T>(&mut self, user_code: impl FnOnce() -> T) -> Option<T> {
        let result = self.stage.catch(|| self.stage.guard_item(user_code)).ok();
        self.held -= usize::from(result.is_none());
        result
    }
}

impl Drop for Books {
    fn drop(&mut self) {
        self.post();
        self.stage.count(Reason::Cancelled, self.held as u64);
    }
}
