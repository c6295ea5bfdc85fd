//! Every edge has a bound, and a policy that suits what feeds it.

use syn::{Expr, Ident};

use crate::errors::Errors;
use crate::syntax::{Edge, End, Fixed, Fork, Link, Pipeline, Start, Store, flatten};
use crate::vocabulary::{COUPLED, Parameter, QUEUE, WEIGHED, is_zero, policy_name, waits};

const POLICIES: &str =
    "a full edge can `Wait`, `WaitThenShed(..)`, `DropNewest`, `DropOldest` or `Fail`";

/// What writes into an edge.
#[derive(Clone, Copy, PartialEq)]
enum Feeder {
    /// Tasks or an inlet.
    Patient,
    Hot,
    FanOut,
    /// Only its type says whether its outputs are branches.
    Operator,
}

pub fn check(pipeline: &Pipeline, errors: &mut Errors) {
    for chain in &pipeline.chains {
        let first = chain.start.edge();
        let first = first.map(|edge| (edge, feeder(pipeline, &chain.start)));
        let rest = flatten(&chain.links)
            .into_iter()
            .filter_map(|link| match link {
                Link::Edge(edge) => Some((edge, Feeder::Patient)),
                _ => None,
            });
        for (Edge { name, store }, feeder) in first.into_iter().chain(rest) {
            for store in alternatives(store) {
                let edge = Checked {
                    name,
                    store,
                    feeder,
                };
                edge.check_coupling(errors);
                edge.check_arguments(errors);
                edge.check_weighing(errors);
            }
        }
    }
}

fn feeder(pipeline: &Pipeline, start: &Start) -> Feeder {
    match start {
        Start::Inlet(inlet, _) if inlet.is_hot => Feeder::Hot,
        Start::Branch(parent, _) => match pipeline.chains[*parent].end {
            End::Fork(Fork::FanOut(_)) => Feeder::FanOut,
            _ => Feeder::Operator,
        },
        _ => Feeder::Patient,
    }
}

fn alternatives(store: &Store) -> Vec<&Fixed> {
    match store {
        Store::Fixed(fixed) => vec![fixed],
        Store::Match(_, arms) => arms.iter().flat_map(|(_, arm)| alternatives(arm)).collect(),
        Store::Invalid => Vec::new(),
    }
}

struct Checked<'a> {
    name: &'a Ident,
    store: &'a Fixed,
    feeder: Feeder,
}

impl Checked<'_> {
    fn check_coupling(&self, errors: &mut Errors) {
        let (name, keyword) = (self.name, &self.store.keyword);
        let coupled = (*self.store.kind == COUPLED).then_some(keyword);
        match (coupled, self.store.decoupled.as_ref(), self.feeder) {
            (Some(choice), _, Feeder::Patient | Feeder::Hot)
            | (_, Some(choice), Feeder::Patient | Feeder::Hot) => errors.report(
                choice,
                format!("edge `{name}` is no branch of a fan-out, so it cannot be {choice}"),
                format!(
                    "write `-[{name}: {}]->`",
                    QUEUE.example(self.suitable_policy())
                ),
            ),
            (Some(_), Some(decoupled), _) => errors.report(
                decoupled,
                format!("branch `{name}` is both coupled and decoupled"),
                "remove `decoupled`, or write `decoupled queue(1024, DropOldest)`",
            ),
            (None, None, Feeder::FanOut) => errors.report(
                keyword,
                format!("branch `{name}` must say whether it may slow the others"),
                "`coupled(1024)` loses nothing and may set the pace; \
                 `decoupled queue(1024, DropOldest)` or `decoupled latest` never stalls the others",
            ),
            _ => {}
        }
    }

    fn check_arguments(&self, errors: &mut Errors) {
        let Fixed {
            keyword,
            kind,
            arguments,
            ..
        } = self.store;
        let name = self.name;
        let usage = format!("write `{}`", kind.example(self.suitable_policy()));
        if let Some(extra) = arguments.get(kind.parameters.len()) {
            errors.report(extra, format!("too many arguments for `{keyword}`"), usage);
        } else if let Some(missing) = self.missing_parameter() {
            let fix = match missing {
                Parameter::Policy => format!("{usage}; {POLICIES}"),
                _ => usage,
            };
            errors.report(
                keyword,
                format!("edge `{name}` has no {}", missing.noun()),
                fix,
            );
        }
        for (parameter, argument) in kind.parameters.iter().zip(arguments) {
            if *parameter == Parameter::Bound && is_zero(argument) {
                let problem = format!("edge `{name}` has a bound of zero, so it holds nothing");
                errors.report(argument, problem, "use at least 1");
            }
            if let Some((what, alternative)) = self.cannot_wait()
                && policy_name(argument).is_some_and(waits)
            {
                let problem =
                    format!("edge `{name}` waits when it is full, but {what} cannot wait");
                let fix = format!("use `DropOldest`, `DropNewest` or `Fail`; {alternative}");
                errors.report(argument, problem, fix);
            }
        }
    }

    /// The first parameter that seems to have been left out, if there are too few arguments.
    fn missing_parameter(&self) -> Option<Parameter> {
        let Fixed {
            kind, arguments, ..
        } = self.store;
        let first_unfilled = kind.parameters.get(arguments.len())?;
        let mut pairs = kind.parameters.iter().zip(arguments);
        let skipped = pairs.find(|(parameter, argument)| match parameter {
            Parameter::Bound => {
                policy_name(argument).is_some() || matches!(argument, Expr::Closure(_))
            }
            Parameter::Policy => policy_name(argument).is_none(),
            Parameter::Key | Parameter::Merge => false,
        });
        Some(*skipped.map_or(first_unfilled, |(parameter, _)| parameter))
    }

    fn check_weighing(&self, errors: &mut Errors) {
        let Fixed {
            kind, modifiers, ..
        } = self.store;
        if let Some(weighed) = modifiers.iter().find(|modifier| modifier.method == WEIGHED)
            && ![QUEUE, COUPLED].contains(kind)
        {
            let problem = format!("`{}` cannot be bounded in bytes", kind.keyword);
            let fix = "use a `queue(..)`, or tell the plan with `Graph::with_heap_per_item`";
            errors.report(&weighed.method, problem, fix);
        }
    }

    /// What feeds the edge and what to use in its place, if it must never wait.
    fn cannot_wait(&self) -> Option<(&'static str, &'static str)> {
        match self.feeder {
            Feeder::Hot => Some(("a hot source", "a source that can wait is `inlet<T>`")),
            Feeder::FanOut | Feeder::Operator if self.store.decoupled.is_some() => Some((
                "a decoupled branch",
                "a branch that may set the pace is `coupled(..)`",
            )),
            _ => None,
        }
    }

    fn suitable_policy(&self) -> &'static str {
        self.cannot_wait().map_or("Wait", |_| "DropOldest")
    }
}
