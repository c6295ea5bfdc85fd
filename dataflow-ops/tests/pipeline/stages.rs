use std::thread;

use dataflow_ops::prelude::*;

use crate::{push, run};

fn scale(
    by: u32,
    input: impl Publisher<Item = u32, Receipt = ()>,
) -> impl Publisher<Item = u32, Receipt = ()> {
    input.map(move |n| n * by)
}

#[tokio::test]
async fn stages_are_methods_or_functions_and_can_be_named() {
    let numbers = from_iter(0..4_u32);
    let declared = pipeline! {
        count: numbers
            -> divide: map(|n| 6 / n).skip_panics()
            -> scale(10, _)
            -> bounded_elastic("work", capacity!(2), capacity!(8), |n| n + 1).unordered()
            -> sink sum: fold(0, |a, b| a + b);
    };

    let divided = from_iter(0..4_u32)
        .named("count")
        .map(|n| 6 / n)
        .skip_panics()
        .named("divide");
    let worked = scale(10, divided).bounded_elastic("work", capacity!(2), capacity!(8), |n| n + 1);
    let mut built = Graph::new();
    built.sink("sum", worked.unordered().fold(0, |a, b| a + b));

    assert_eq!(declared.graph.plan(), built.plan());
    run(declared.graph).await;
    assert_eq!(declared.sum.await.unwrap(), 113);
}

#[tokio::test]
async fn stages_can_depend_on_options() {
    for (offset, doubles, expected) in [(Some(5), true, 6), (None, true, 2), (None, false, 1)] {
        let declared = pipeline! {
            from_iter([1_u32])
                -> if let Some(offset) = offset {
                    -[handover: queue(1, Wait)]-> take(1) -> map(move |n| n + offset)
                } else if doubles {
                    scale(2, _)
                }
                -> sink all: fold(Vec::new(), push);
        };
        assert_eq!(
            declared.graph.plan().node("handover").is_some(),
            offset.is_some()
        );
        run(declared.graph).await;
        assert_eq!(declared.all.await.unwrap(), [expected]);
    }
}

#[tokio::test]
async fn a_sink_can_have_its_own_thread() {
    let here = thread::current().id();
    let declared = pipeline! {
        from_iter([()]) -> sink near: fold(None, |_, ()| Some(thread::current().id()));
        from_iter([()]) -> sink far on_own_thread: fold(here, |_, ()| thread::current().id());
    };
    run(declared.graph).await;
    assert_eq!(declared.near.await.unwrap(), Some(here));
    assert_ne!(declared.far.await.unwrap(), here);
}

#[tokio::test]
async fn a_sinks_thread_can_depend_on_an_option_that_it_takes() {
    let here = thread::current().id();
    for work in [Some(String::from("slow")), None] {
        let declared = pipeline! {
            from_iter([()]) -> sink book on_own_thread if work.is_some():
                fold((work, here), |(work, _), ()| (work, thread::current().id()));
        };
        run(declared.graph).await;
        let (work, there) = declared.book.await.unwrap();
        assert_eq!(there != here, work.is_some());
    }
}

#[tokio::test]
async fn fifty_stages_fuse_within_the_compilers_limits() {
    macro_rules! add_each {
        ($($step:literal)*) => {
            pipeline! { from_iter([0]) $(-> map(|n| n + $step))* -> sink sum: fold(0, |_, n| n) }
        };
    }
    let declared = add_each!(
        1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
        1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
    );
    run(declared.graph).await;
    assert_eq!(declared.sum.await.unwrap(), 50);
}
