use super::check;
use crate::errors::Errors;
use crate::tests::{parsed, valid};

fn problems(declaration: &str) -> Vec<String> {
    let mut errors = Errors::default();
    check(&parsed(declaration).0, &mut errors);
    errors.problems()
}

#[test]
fn chains_follow_their_inputs() {
    let pipeline = valid("@b -> sink s: f(); @a -> g() -> @b; x -> @a; y -> sink t: f()");
    assert_eq!(check(&pipeline, &mut Errors::default()), [2, 1, 0, 3]);
}

#[test]
fn branches_that_meet_again_are_no_cycle() {
    let diamond = "
        x -> fan_out => { -[a: coupled(1)]-> zip(@c) -> sink s: f(); -[b: coupled(1)]-> @b }
        @b -> g() -> @c";
    assert_eq!(problems(diamond), [""; 0]);
}

#[test]
fn a_cycle_is_spelt_in_the_direction_of_flow() {
    let ring = "@a -> @b; @c -> @a; @b -> @c";
    assert_eq!(problems(ring), ["this is a cycle: @b -> @c -> @a -> @b"]);
    assert_eq!(problems("@a -> @a"), ["this is a cycle: @a -> @a"]);
}

#[test]
fn one_mistake_gives_one_error() {
    let misspelt = "x -> @quotes; @quoets -> sink s: f()";
    assert_eq!(problems(misspelt), ["there is no stream `@quoets`"]);
    assert_eq!(
        problems("x -> @a; @a -> 1 -> @b; @b -> sink s: f()"),
        [""; 0]
    );
}

#[test]
fn a_stream_is_connected_whatever_the_conditions() {
    assert_eq!(
        problems("x -> @a; y -> if c { zip(@a) } -> sink s: f()"),
        ["stream `@a` would be connected only if a condition holds"]
    );
}

#[test]
fn each_fault_of_an_edge_is_named() {
    for (store, problem) in [
        ("queue", "has no bound"),
        ("latest_by(Wait, key)", "has no bound"),
        ("latest_by(8, key)", "has no overflow policy"),
        ("latest_by(8, Wait)", "has no key function"),
        ("conflate_by(8, Wait, key)", "has no merge function"),
        ("latest(8)", "too many arguments"),
        ("queue((0x0_usize), Wait)", "bound of zero"),
        (
            "match m { A => latest, B => queue(0, Wait) }",
            "bound of zero",
        ),
        ("coupled(8)", "cannot be coupled"),
        ("decoupled latest", "cannot be decoupled"),
        ("latest.weighed(8, f)", "cannot be bounded in bytes"),
    ] {
        let found = problems(&format!("x -[e: {store}]-> sink s: f()"));
        assert!(
            matches!(&found[..], [only] if only.contains(problem)),
            "{store}: {found:?}"
        );
    }
}

#[test]
fn every_mistake_is_reported_at_once() {
    let found = problems(
        "hot<u8> -[a: queue(0, policy::Wait)]-> fan_out => {
            -[a: decoupled coupled(1)]-> @lost;
        }",
    );
    assert_eq!(
        found,
        [
            "edge `a` has a bound of zero, so it holds nothing",
            "edge `a` waits when it is full, but a hot source cannot wait",
            "branch `a` is both coupled and decoupled",
            "the name `a` is given twice",
            "stream `@lost` is not connected to anything",
        ]
    );
}
