use dataflow_core::{Reason, Stage};

/// How many items a stage holds. Those that are left when it is dropped count as cancelled.
pub(super) struct Holdings {
    pub(super) stage: Stage,
    pub(super) items: usize,
}

impl Holdings {
    pub(super) fn new(name: &'static str) -> Self {
        let stage = Stage::new(name);
        Self { stage, items: 0 }
    }

    /// Runs a user's code on one held item, which a panic counts as failed and not as cancelled.
    #[inline(always)]
    pub(super) fn guard<T>(&mut self, user_code: impl FnOnce() -> T) -> T {
        let others = self.items.saturating_sub(1);
        let held = std::mem::replace(&mut self.items, others);
        let result = self.stage.guard_item(user_code);
        self.items = held;
        result
    }
}

impl Drop for Holdings {
    fn drop(&mut self) {
        self.stage.count(Reason::Cancelled, self.items as u64);
    }
}
