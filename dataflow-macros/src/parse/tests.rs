use quote::ToTokens;

use crate::syntax::{End, Fork, Link, Source, Start, Store};
use crate::tests::{parsed, valid};

fn problems(declaration: &str) -> Vec<String> {
    parsed(declaration).1.problems()
}

#[test]
fn a_source_is_any_expression_up_to_its_arrow() {
    let pipeline = valid("feed: feeds[n - 1].open()? -[e: latest]-> @out");
    let Start::Source(Some(name), Source::Expression(source)) = &pipeline.chains[0].start else {
        panic!("not a named expression");
    };
    assert_eq!(name, "feed");
    assert_eq!(
        source.to_token_stream().to_string(),
        "feeds [n - 1] . open () ?"
    );
}

#[test]
fn each_branch_is_a_chain_after_its_fork() {
    let pipeline = valid(
        "x -> split(f) => {
            -[a: latest]-> fan_out => { -[b: coupled(1)]-> @b }
            -[c: latest]-> lanes(4) => -[d: latest]-> @d;
        }",
    );
    let branches = |fork| pipeline.branches(fork).map(|edge| edge.name.to_string());
    let branches = [0, 1, 3].map(|fork| branches(fork).collect::<Vec<_>>());
    assert_eq!(branches, [vec!["a", "c"], vec!["b"], vec!["d"]]);
    assert!(matches!(pipeline.chains[3].end, End::Fork(Fork::One(_))));
}

#[test]
fn streams_are_found_wherever_they_are_arguments() {
    let pipeline = valid("all([x, @a], [0; 2]) -> zip(@b).concat(@c) -> sink s: record(_, @d)");
    assert_eq!(pipeline.chains[0].inputs(), ["a", "b", "c", "d"]);
}

#[test]
fn keywords_can_name_variables_and_operators() {
    let pipeline = valid("hot -> sink(1) -> lossless: lossless() -> lossless sink sink: sink()");
    let chain = &pipeline.chains[0];
    assert!(matches!(chain.start, Start::Source(None, _)));
    assert_eq!(chain.node_names(), ["lossless", "sink"]);
    assert!(chain.sink().is_some_and(|sink| sink.is_lossless));
}

#[test]
fn a_broken_store_keeps_its_chain() {
    let (pipeline, errors) = parsed("x -[a]-> f() -[b: qeueu(1, Wait)]-> @out");
    assert_eq!(
        errors.problems(),
        ["edge `a` has no bound", "`qeueu` is no kind of edge"]
    );
    let first = &pipeline.chains[0].links[0];
    assert!(matches!(first, Link::Edge(edge) if matches!(edge.store, Store::Invalid)));
}

#[test]
fn a_broken_statement_spares_the_others() {
    let (pipeline, errors) = parsed("@a -> 1; x -> f() => { -> @b; -[c: latest]-> @c } y -> @d");
    assert_eq!(errors.problems().len(), 2);
    assert_eq!(pipeline.chains.len(), 3);
    assert_eq!(pipeline.unparsed_streams, ["a", "b"]);
}

#[test]
fn each_slip_is_named() {
    for (declaration, problem) in [
        ("", "this pipeline is empty"),
        ("-> @a", "this chain has no source"),
        ("x -[a: latest]->", "this chain leads nowhere"),
        ("x -> f() g()", "expected an arrow"),
        ("x -[a: latest] f()", "this edge has no arrowhead"),
        ("x -> a::f() -> @a", "this function is not given the stream"),
        ("x -> f(_, _) -> @a", "there is no stream to put here"),
        ("x -> f() => {}", "this fork has no branches"),
        ("x -> f() => ;", "this fork has no branches"),
        ("x -> a: f() => {}", "a fork takes no name"),
        (
            "x -> fan_out -> @a",
            "a fan-out lists its branches in braces",
        ),
        ("x -[a: latest.f(@b)]-> @a", "an edge takes no named stream"),
        (
            "inlet<u8> -> @a",
            "an inlet needs an edge with a bound and a policy",
        ),
    ] {
        assert_eq!(problems(declaration), [problem], "{declaration}");
    }
}
