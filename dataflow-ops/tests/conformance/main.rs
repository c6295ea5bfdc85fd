//! Every operator, through the same races of demand, drain, cancellation and errors.

/// A test for each row: `name: check;`.
macro_rules! table {
    ($($name:ident: $check:expr;)+) => {$(
        #[test]
        fn $name() {
            $check;
        }
    )+};
}

mod combining;
mod concurrent;
mod edges;
mod ends;
mod keyed;
mod kit;
mod simple;

use dataflow_ops::Publisher;
use dataflow_ops::testkit::{Claim, Conformance, ProbePublisher, Token};

/// A check of an operator with one input, which emits tokens.
fn unary<P>(operator: impl Fn(ProbePublisher<Token>) -> P + 'static) -> Conformance<Token, u64>
where
    P: Publisher<Item = Token, Receipt = Claim> + Send + 'static,
{
    Conformance::new(move |sources| operator(sources.add()), Token::value)
}

/// The model of an operator that passes its one input on.
fn unchanged(inputs: &[Vec<u64>]) -> Vec<u64> {
    inputs[0].clone()
}

/// The property of an operator that may leave items out, but keeps their order.
fn is_subsequence(inputs: &[Vec<u64>], outputs: &[u64], _whole: bool) -> bool {
    let mut inputs = inputs[0].iter();
    outputs
        .iter()
        .all(|output| inputs.any(|input| input == output))
}

/// The property of an operator that may leave out any item but the last.
fn ends_on_the_last(inputs: &[Vec<u64>], outputs: &[u64], whole: bool) -> bool {
    is_subsequence(inputs, outputs, whole) && (!whole || inputs[0].last() == outputs.last())
}
