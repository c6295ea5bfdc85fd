//! Names are unique, and each stream is declared once and taken once.

use std::collections::HashSet;

use syn::Ident;
use syn::ext::IdentExt;

use crate::errors::{Errors, nearest};
use crate::syntax::{Chain, Link, Pipeline, flatten};

pub fn check_nodes(pipeline: &Pipeline, errors: &mut Errors) {
    for name in repeats(pipeline.chains.iter().flat_map(Chain::node_names)) {
        let fix = "rename one: the plan and the ledger know stages, edges and sinks by name";
        errors.report(name, format!("the name `{name}` is given twice"), fix);
    }
    for chain in &pipeline.chains {
        let handles = [chain.inlet(), chain.sink().map(|sink| &sink.name)];
        for name in handles.into_iter().flatten() {
            if name.unraw() == "graph" {
                let fix = "rename it: inlets and sinks become fields beside `graph`";
                errors.report(name, "the name `graph` is taken by the graph itself", fix);
            }
        }
    }
}

pub fn check_streams(pipeline: &Pipeline, errors: &mut Errors) {
    let declared: Vec<_> = pipeline.chains.iter().filter_map(Chain::output).collect();
    let (taken, unknown): (Vec<_>, Vec<_>) =
        (pipeline.chains.iter().flat_map(Chain::inputs)).partition(|name| declared.contains(name));
    // A stream that is only misspelt, or is in a broken statement, is not reported again.
    let mut excused: Vec<_> = pipeline.unparsed_streams.iter().collect();

    for name in repeats(declared.iter().copied()) {
        let fix = "rename one; to merge two streams, write `fan_in(@a, @b)`";
        errors.report(name, format!("stream `@{name}` is declared twice"), fix);
    }
    for name in unknown {
        if pipeline.unparsed_streams.contains(name) {
            continue;
        }
        let meant = nearest(&name.to_string(), declared.iter().copied());
        let fix = match meant {
            Some(meant) => format!("did you mean `@{meant}`?"),
            None => format!("declare it, by ending a chain with `-> @{name}`"),
        };
        errors.report(name, format!("there is no stream `@{name}`"), fix);
        excused.extend(meant);
    }
    for name in repeats(taken.iter().copied()) {
        let fix =
            format!("a stream has one consumer: share it with `@{name} -> fan_out => {{ .. }}`");
        errors.report(name, format!("stream `@{name}` is used twice"), fix);
    }
    for name in &declared {
        if !taken.contains(name) && !excused.contains(name) {
            let fix = format!("continue it: `@{name} -> sink name: for_each(..);`");
            errors.report(
                name,
                format!("stream `@{name}` is not connected to anything"),
                fix,
            );
        }
    }
    for name in pipeline.chains.iter().flat_map(conditional_inputs) {
        let problem = format!("stream `@{name}` would be connected only if a condition holds");
        errors.report(name, problem, "take it outside the `if`");
    }
}

fn conditional_inputs(chain: &Chain) -> impl Iterator<Item = &Ident> {
    let conditionals = chain
        .links
        .iter()
        .filter(|link| matches!(link, Link::If { .. }));
    conditionals
        .flat_map(|link| flatten(std::slice::from_ref(link)))
        .flat_map(Link::streams)
}

/// Each name that has come before.
fn repeats<'a>(names: impl Iterator<Item = &'a Ident>) -> impl Iterator<Item = &'a Ident> {
    let mut seen = HashSet::new();
    names.filter(move |name| !seen.insert(name.unraw()))
}
