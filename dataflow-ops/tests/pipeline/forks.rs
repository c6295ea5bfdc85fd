use dataflow_ops::prelude::*;
use dataflow_ops::{Unbounded, kind};

use crate::{push, run};

fn by_parity(n: u32) -> Either<u32, String> {
    match n % 2 {
        0 => Either::Left(n),
        _ => Either::Right(n.to_string()),
    }
}

#[tokio::test]
async fn a_list_of_feeds_is_split_and_fanned_out() {
    let feeds = || (0..3).map(|feed| from_iter(feed * 10..feed * 10 + 10));
    let declared = pipeline! {
        fan_in(feeds()) -> split(by_parity) => {
            -[even: queue(4, Wait)]-> fan_out => {
                -[archive: coupled(8)]-> lossless sink sum: fold(0, |a, b| a + b);
                -[screen: decoupled latest]-> sink show: for_each(drop);
            }
            -[odd: queue(2, Wait)]-> sink words: fold(Vec::new(), push);
        }
    };

    let (even, odd) = fan_in(feeds()).split(["even", "odd"], by_parity);
    let [archive, screen] = even
        .bounded(capacity!(4), Wait)
        .fan_out(["archive", "screen"]);
    let mut built = Graph::new();
    built.sink(
        "sum",
        archive
            .coupled(capacity!(8))
            .fold(0, |a, b| a + b)
            .lossless(),
    );
    built.sink(
        "show",
        screen.decoupled().on_backpressure_latest().for_each(drop),
    );
    built.sink(
        "words",
        odd.bounded(capacity!(2), Wait).fold(Vec::new(), push),
    );

    assert_eq!(declared.graph.plan(), built.plan());
    run(declared.graph).await;
    assert_eq!(declared.sum.await.unwrap(), 210);
    assert_eq!(declared.words.await.unwrap().len(), 15);
}

fn deal<const N: usize>(input: Edge<usize>, names: [&'static str; N]) -> [Unbounded<usize>; N] {
    let hands = dataflow_ops::partition(input, names, |n| n % N);
    hands.try_into().ok().unwrap()
}

fn alarm(name: &'static str, times: usize) -> Unbounded<usize, (), kind::Decoupled> {
    from_iter(0..times).edge(name).hot()
}

#[tokio::test]
async fn a_users_operator_can_have_one_output_or_an_array_of_them() {
    let declared = pipeline! {
        alarm(6) => -[rings: queue(8, Fail)]-> deal(_) => {
            -[first: queue(1, Wait)]-> sink zeros: fold(Vec::new(), push);
            -[second: queue(1, Wait)]-> sink ones: fold(Vec::new(), push);
            -[third: queue(1, Wait)]-> sink twos: fold(Vec::new(), push);
        }
    };
    run(declared.graph).await;
    let hands = tokio::try_join!(declared.zeros, declared.ones, declared.twos).unwrap();
    assert_eq!(hands, (vec![0, 3], vec![1, 4], vec![2, 5]));
}

#[test]
fn a_fork_can_have_more_outputs_than_a_tuple() {
    macro_rules! deal_to {
        ($($hand:ident)*) => {
            pipeline! {
                hot<usize> -[cards: latest]-> deal(_) => { $(-[$hand: latest]-> @$hand;)* }
                fan_in($(@$hand),*) -[pile: queue(1, Wait)]-> sink all: for_each(drop);
            }
        };
    }
    let plan = deal_to!(a b c d e f g h i j k l m).graph.plan();
    assert_eq!(plan.node("pile").unwrap().inputs.len(), 13);
}

trait Beside: Publisher<Item = u32, Receipt = ()> + Sized + Send + 'static {
    fn beside(self, other: impl Beside) -> Edge<u32> {
        let both = fan_in([self.boxed(), other.boxed()]);
        both.edge("both").bounded(capacity!(4), Wait)
    }
}

impl<P: Publisher<Item = u32, Receipt = ()> + Send + 'static> Beside for P {}

#[tokio::test]
async fn statements_come_in_any_order_and_branches_can_meet_again() {
    let declared = pipeline! {
        @numbers -> fan_out => {
            -[plain: coupled(2)]-> beside(@hundreds) -> sink sum: fold(0, |a, b| a + b);
            -[scaled: coupled(2)]-> @copies;
        }
        @copies -> map(|n| n * 100) -> @hundreds;
        from_iter(1..=3_u32) -> @numbers;
    };
    run(declared.graph).await;
    assert_eq!(declared.sum.await.unwrap(), 606);
}
