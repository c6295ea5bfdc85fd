use dataflow_core::{Accept, Consumer, Error, Outcome, Receipt};

/// See [`for_each`](super::SinkExt::for_each).
#[derive(Debug)]
pub struct ForEach<F>(pub(super) F);

impl<T, R: Receipt, F: FnMut(T)> Accept<T, R> for ForEach<F> {
    #[inline(always)]
    fn room(&self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        (self.0)(item);
        receipt.settle();
    }
}

impl<T, R: Receipt, F: FnMut(T)> Consumer<T, R> for ForEach<F> {
    type Output = ();

    fn holds(&self) -> usize {
        0
    }

    fn finish(self, outcome: Outcome) -> Outcome {
        outcome
    }
}

/// See [`fold`](super::SinkExt::fold).
#[derive(Debug)]
pub struct Fold<A, F> {
    /// Absent only while `f` has it, or after `f` has panicked.
    value: Option<A>,
    f: F,
}

impl<A, F> Fold<A, F> {
    pub(super) fn new(initial: A, f: F) -> Self {
        let value = Some(initial);
        Self { value, f }
    }
}

impl<T, R: Receipt, A, F: FnMut(A, T) -> A> Accept<T, R> for Fold<A, F> {
    #[inline(always)]
    fn room(&self) -> usize {
        if self.value.is_some() { usize::MAX } else { 0 }
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.value = self.value.take().map(|value| (self.f)(value, item));
        receipt.settle();
    }

    #[inline(always)]
    fn reduces(&self) -> bool {
        true
    }
}

impl<T, R: Receipt, A, F: FnMut(A, T) -> A> Consumer<T, R> for Fold<A, F> {
    type Output = A;

    fn holds(&self) -> usize {
        0
    }

    fn finish(self, outcome: Outcome) -> Result<A, Error> {
        outcome.map(|()| self.value.expect("a panic is an error"))
    }
}
