use dataflow_ops::prelude::*;

use crate::run;

#[tokio::test]
async fn the_users_names_mean_what_they_did_outside() {
    struct Pipeline(u32);
    let (__flow, __stream_sum, sum) = (1, 20, 300);
    let declared = pipeline! {
        from_iter([Pipeline(4000)]) -> @sum;
        @sum -> map(move |n| n.0 + __flow + __stream_sum) -> sink sum: fold(sum, |a, b| a + b);
    };
    run(declared.graph).await;
    assert_eq!((declared.sum.await.unwrap(), sum), (4321, 300));
}

#[no_implicit_prelude]
mod without_imports {
    use ::dataflow_ops as renamed;

    const DEPTH: usize = 4;

    pub fn declare() -> renamed::Graph {
        renamed::pipeline! {
            hot<u8> -[ticks: queue(DEPTH, renamed::policy::Fail)]-> @ticks;
            numbers: renamed::from_iter([1]) -> if true { -[newest: latest]-> } -> @numbers;
            fan_in(@ticks, @numbers) -[both: latest]-> fan_out => {
                -[only: coupled(4)]-> sink all: renamed::SinkExt::for_each(_, |_| ());
            }
        }
        .graph
    }
}

#[test]
fn the_expansion_needs_no_imports() {
    let plan = without_imports::declare().plan();
    let names: Vec<_> = plan.nodes().iter().map(|node| &node.name).collect();
    assert_eq!(names, ["ticks", "numbers", "newest", "both", "only", "all"]);
}

#[test]
fn another_macro_can_pass_names_and_bounds() {
    macro_rules! buffered {
        ($source:expr, $edge:ident, $bound:expr) => {
            pipeline! { $source -[$edge: queue($bound, Wait)]-> sink all: for_each(drop) }
        };
    }
    let mut built = Graph::new();
    let numbers = from_iter(0..9).edge("numbers").bounded(capacity!(6), Wait);
    built.sink("all", numbers.for_each(drop));
    assert_eq!(
        buffered!(from_iter(0..9), numbers, 2 * 3).graph.plan(),
        built.plan()
    );
}
