use std::pin::Pin;
use std::task::Context;

use dataflow_core::{BoxError, Node, Outcome, Stage};

use crate::transform::{Burst, Holder};

/// See [`for_each_async`](super::SinkExt::for_each_async).
#[derive(Debug)]
pub struct Awaiting<F, Fut, R> {
    f: F,
    /// One allocation serves every item.
    future: Pin<Box<Option<Fut>>>,
    receipt: Option<R>,
}

impl<F, Fut, R> Awaiting<F, Fut, R> {
    pub(super) fn new(f: F) -> Self {
        Self {
            f,
            future: Box::pin(None),
            receipt: None,
        }
    }
}

impl<T, R, Fut: Future<Output = ()>, F: FnMut(T) -> Fut> Holder<T, R> for Awaiting<F, Fut, R> {
    type Out = ();

    #[inline]
    fn room(&self, _: bool) -> usize {
        usize::from(self.receipt.is_none())
    }

    #[inline]
    fn put(&mut self, item: T, receipt: R, _: &Stage) -> Outcome {
        self.future.set(Some((self.f)(item)));
        self.receipt = Some(receipt);
        Ok(())
    }

    #[inline]
    fn refresh(&mut self, cx: &mut Context<'_>, _: Burst) -> Result<(), BoxError> {
        let future = self.future.as_mut().as_pin_mut();
        if future.is_some_and(|future| future.poll(cx).is_ready()) {
            self.future.set(None);
        }
        Ok(())
    }

    #[inline]
    fn is_ready(&self) -> bool {
        self.receipt.is_some() && self.future.is_none()
    }

    #[inline]
    fn take(&mut self) -> Option<((), R)> {
        Some(((), self.receipt.take()?))
    }

    fn held(&self) -> usize {
        usize::from(self.receipt.is_some())
    }

    fn describe(&self, node: Node) -> Node {
        node.holding::<Fut>(1)
    }
}
