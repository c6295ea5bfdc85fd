use std::fmt::Debug;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use dataflow_core::{Boxed, Publisher};

use super::Claim;
use super::trial::{Sources, Trial};

type Build<U> = Box<dyn Fn(&mut Sources) -> Boxed<U, Claim>>;

/// Decides whether outputs are right for the inputs. The flag says that the run was whole.
pub(super) type Judge<V> = Box<dyn Fn(&[Vec<u64>], &[V], bool) -> Result<(), String>>;

/// Checks an operator under seeded random demand, timing, drains, cancellation and errors.
///
/// In every run the operator must:
///
/// - emit what the reference model says, and never more than was requested;
/// - end exactly once, with a source's error if it was given one;
/// - hold no more items than it tells the plan, and keep every edge's ledger balanced;
/// - settle a receipt only when nothing of its item is left, and all of them in a whole run;
/// - leave no item, receipt, source or task behind.
///
/// Items are [`Token`](super::Token)s with values below 20, so that keys repeat. Keep the tokens
/// in the output where you can: that is how an early settlement shows.
///
/// ```
/// use dataflow_ops::prelude::*;
/// use dataflow_ops::testkit::{Conformance, Token};
///
/// Conformance::new(|sources| sources.add().filter(|token| token.value() > 9), Token::value)
///     .emits(|inputs| inputs[0].iter().copied().filter(|&n| n > 9).collect());
/// ```
#[must_use = "nothing is checked until it has a model"]
pub struct Conformance<U, V> {
    pub(super) build: Build<U>,
    pub(super) observe: Box<dyn Fn(&U) -> V>,
    pub(super) ends_early: bool,
    pub(super) absorbs_errors: bool,
    seeds: Range<u64>,
}

impl<U: Send + 'static, V: Debug + PartialEq + 'static> Conformance<U, V> {
    /// `build` puts the operator on as many sources as it needs. `observe` turns an output into
    /// the plain value that the model speaks of.
    pub fn new<P>(
        build: impl Fn(&mut Sources) -> P + 'static,
        observe: impl Fn(&U) -> V + 'static,
    ) -> Self
    where
        P: Publisher<Item = U, Receipt = Claim> + Send + 'static,
    {
        Self {
            build: Box::new(move |sources| Boxed::new(build(sources))),
            observe: Box::new(observe),
            ends_early: false,
            absorbs_errors: false,
            seeds: 0..200,
        }
    }

    /// Runs these seeds in place of the first 200. A failure names its seed.
    pub fn with_seeds(mut self, seeds: Range<u64>) -> Self {
        self.seeds = seeds;
        self
    }

    /// The operator may complete while it holds items, as `zip` does, and leave those unsettled.
    pub fn ending_early(mut self) -> Self {
        self.ends_early = true;
        self
    }

    /// The operator may complete although a source has failed.
    pub fn absorbing_errors(mut self) -> Self {
        self.absorbs_errors = true;
        self
    }

    /// Checks that it emits what `model` makes of each source's values, in that order. A run that
    /// is cut short emits the start of it.
    ///
    /// # Panics
    ///
    /// If the operator does not conform, or this is called inside a tokio runtime.
    pub fn emits(self, model: impl Fn(&[Vec<u64>]) -> Vec<V> + 'static) {
        self.run(Box::new(move |inputs, outputs, whole| {
            let expected = model(inputs);
            let agrees = if whole {
                expected == outputs
            } else {
                expected.starts_with(outputs)
            };
            agrees
                .then_some(())
                .ok_or_else(|| format!("the model gives {expected:?}"))
        }));
    }

    /// Like [`emits`](Self::emits), in any order.
    pub fn emits_in_any_order(self, model: impl Fn(&[Vec<u64>]) -> Vec<V> + 'static) {
        self.run(Box::new(move |inputs, outputs, whole| {
            let mut missing = model(inputs);
            for output in outputs {
                let position = missing.iter().position(|expected| expected == output);
                missing.swap_remove(position.ok_or_else(|| format!("{output:?} is one too many"))?);
            }
            let agrees = !whole || missing.is_empty();
            agrees
                .then_some(())
                .ok_or_else(|| format!("{missing:?} never came"))
        }));
    }

    /// For an operator whose output depends on timing: checks that `holds` is true of each
    /// source's values, the outputs, and whether the run was whole.
    pub fn satisfies(self, holds: impl Fn(&[Vec<u64>], &[V], bool) -> bool + 'static) {
        self.run(Box::new(move |inputs, outputs, whole| {
            holds(inputs, outputs, whole)
                .then_some(())
                .ok_or_else(|| "the property is false".into())
        }));
    }

    fn run(self, judge: Judge<V>) {
        let runtime = super::paused_runtime();
        for seed in self.seeds.clone() {
            let trial = || runtime.block_on(async { Trial::start(&self, seed).run(&judge).await });
            if let Err(panic) = catch_unwind(AssertUnwindSafe(trial)) {
                eprintln!(
                    "to repeat this run alone: .with_seeds({seed}..{})",
                    seed + 1
                );
                resume_unwind(panic);
            }
        }
    }
}
