use std::mem::take;
use std::task::Context;

use dataflow_core::{BoxError, Node, Outcome, Reason, Receipt, Stage};

use super::{Burst, Holder};

/// See [`flat_map`](super::TransformExt::flat_map).
pub struct FlatMap<F, I: IntoIterator, R> {
    expand: F,
    current: Option<I::IntoIter>,
    /// Each result gets a share. This one is kept until there are no more.
    receipt: R,
    has_emitted: bool,
    filtered: u64,
}

impl<F, I: IntoIterator, R: Receipt> FlatMap<F, I, R> {
    pub(super) fn new(expand: F) -> Self {
        Self {
            expand,
            current: None,
            receipt: R::default(),
            has_emitted: false,
            filtered: 0,
        }
    }
}

impl<T, R: Receipt, I: IntoIterator, F: FnMut(T) -> I> Holder<T, R> for FlatMap<F, I, R> {
    type Out = I::Item;

    #[inline(always)]
    fn room(&self, has_demand: bool) -> usize {
        usize::from(has_demand && self.current.is_none())
    }

    #[inline(always)]
    fn put(&mut self, item: T, receipt: R, _: &Stage) -> Outcome {
        self.current = Some((self.expand)(item).into_iter());
        (self.receipt, self.has_emitted) = (receipt, false);
        Ok(())
    }

    #[inline(always)]
    fn refresh(&mut self, _: &mut Context<'_>, _: Burst) -> Result<(), BoxError> {
        Ok(())
    }

    #[inline(always)]
    fn is_ready(&self) -> bool {
        self.current.is_some()
    }

    #[inline(always)]
    fn take(&mut self) -> Option<(I::Item, R)> {
        let results = self.current.as_mut()?;
        let Some(result) = results.next() else {
            self.current = None;
            self.filtered += u64::from(!self.has_emitted);
            take(&mut self.receipt).settle();
            return None;
        };
        // Seeing the end now lets the receipt settle, and the stream complete, with no more demand.
        if results.size_hint().1 == Some(0) {
            self.current = None;
            return Some((result, take(&mut self.receipt)));
        }
        self.has_emitted = true;
        Some((result, self.receipt.split()))
    }

    fn held(&self) -> usize {
        usize::from(self.current.is_some())
    }

    fn describe(&self, node: Node) -> Node {
        node.holding::<I::IntoIter>(1)
    }

    fn count_discards(&mut self, stage: &Stage) {
        stage.count(Reason::Filtered, take(&mut self.filtered));
    }
}
