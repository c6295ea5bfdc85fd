use quote::format_ident;

use super::expand;
use crate::tests::valid;

/// Spacing is ignored. The chains are built as written.
#[track_caller]
fn assert_expands(declaration: &str, fragment: &str) {
    let pipeline = valid(declaration);
    let order: Vec<_> = (0..pipeline.chains.len()).collect();
    let code = expand(&format_ident!("lib"), &pipeline, &order).to_string();
    assert!(
        code.replace(' ', "").contains(&fragment.replace(' ', "")),
        "{code}"
    );
}

#[test]
fn only_constant_bounds_are_checked_by_the_compiler() {
    for (bound, capacity) in [
        ("16", "lib::capacity!(16)"),
        ("2 * LANES", "lib::capacity!(2 * LANES)"),
        (
            "DEPTH",
            "lib::capacity!(lib::__pipeline::Constant(DEPTH).get())",
        ),
        ("depth", "depth"),
        ("CONFIG.depth", "CONFIG.depth"),
    ] {
        let declaration = format!("x -[e: queue({bound}, Wait)]-> @out");
        assert_expands(&declaration, &format!(".bounded({capacity}, Wait)"));
    }
}

#[test]
fn an_underscore_makes_a_method_a_function() {
    assert_expands("x -> f::<u8>(1).g() -> @out", "= __flow.f::<u8>(1).g();");
    assert_expands(
        "x -> f::<u8>(1, _).g() -> @out",
        "= f::<u8>(1, __flow).g();",
    );
}

#[test]
fn a_fork_is_given_its_names_after_the_stream() {
    let two = "=> { -[a: latest]-> @a; -[r#type: latest]-> @b }";
    assert_expands(&format!("x -> f(1) {two}"), r#"__flow.f(["a", "type"], 1)"#);
    assert_expands(
        &format!("x -> f(1, _, 2) {two}"),
        r#"f(1, __flow, ["a", "type"], 2)"#,
    );
    assert_expands(
        "f(1) => -[a: latest]-> @a",
        r#"let __branch_a = f("a", 1);"#,
    );
}

#[test]
fn modifiers_are_put_in_the_order_that_the_builder_takes() {
    assert_expands(
        "x -> fan_out => { -[a: decoupled queue(n, Fail).weighed(9, w).on_discard(d)]-> @a }",
        ".decoupled().on_discard(d).weighed(9, w).bounded(n, Fail)",
    );
}
