//! An operator of your own: one `Step`, a method to chain it, and the conformance check.

use dataflow_ops::prelude::*;
use dataflow_ops::{Step, Stepped, Verdict};

/// Passes an item only when its level has moved by `band` or more since the last that passed.
struct Deadband<F> {
    band: u64,
    level: F,
    last: Option<u64>,
}

// `Stepped` sees to demand, receipts, the ledger and the stage's name in a panic.
impl<T, F: FnMut(&T) -> u64> Step<T> for Deadband<F> {
    type Out = T;

    fn push(&mut self, item: T) -> Verdict<T, T> {
        let level = (self.level)(&item);
        if self
            .last
            .is_some_and(|last| last.abs_diff(level) < self.band)
        {
            return Verdict::Discard(item);
        }
        self.last = Some(level);
        Verdict::Emit(item)
    }
}

trait DeadbandExt: Publisher + Sized {
    fn deadband<F: FnMut(&Self::Item) -> u64>(
        self,
        band: u64,
        level: F,
    ) -> Stepped<Self, Deadband<F>> {
        let last = None;
        Stepped::new("deadband", self, Deadband { band, level, last })
    }
}

impl<P: Publisher> DeadbandExt for P {}

async fn moves() -> Result<Vec<u64>, Error> {
    let prices = from_iter([100, 101, 104, 105, 103, 99, 100]);
    prices
        .deadband(5, |&price| price)
        .collect(capacity!(16))
        .await
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    println!("prices that moved by 5 or more: {:?}", moves().await?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use dataflow_ops::testkit::{Conformance, Token};

    use super::*;

    #[tokio::test]
    async fn small_moves_add_up() {
        assert_eq!(moves().await.unwrap(), [100, 105, 99]);
    }

    /// Two hundred seeded runs of random demand, drains, cancellation and errors.
    #[test]
    fn it_conforms() {
        Conformance::new(
            |sources| sources.add().deadband(5, Token::value),
            Token::value,
        )
        .emits(|inputs| {
            let mut levels = inputs[0].clone();
            levels.dedup_by(|level, last| last.abs_diff(*level) < 5);
            levels
        });
    }
}
