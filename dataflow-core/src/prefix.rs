//! Sub-pipelines, whose stages and edges take a prefix so that one can be used twice.

use std::task::Context;

use crate::{Accept, Demand, Name, NodeId, Plan, Progress, Publisher, Scope, Stage};

/// The names of the sub-pipelines around a stage, outermost first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prefix(Vec<Name>);

impl Prefix {
    #[inline]
    pub(crate) fn apply(&self, name: &mut Name) {
        if !self.0.is_empty() {
            *name = self.before(name);
        }
    }

    #[cold]
    fn before(&self, name: &str) -> Name {
        format!("{}/{name}", self.0.join("/")).into()
    }

    /// The prefix on the other side of a boundary, going upstream.
    fn across(&self, entering: Option<&Name>) -> Self {
        let mut names = self.0.clone();
        match entering {
            Some(name) => names.push(name.clone()),
            None => drop(names.pop()),
        }
        Self(names)
    }
}

/// Either end of a sub-pipeline. It adds nothing but a change of prefix.
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Within<P> {
    publisher: P,
    /// The sub-pipeline's name at its output, and nothing at its input.
    name: Option<Name>,
}

impl<P: Publisher> Within<P> {
    /// Builds a sub-pipeline on `input`. What `build` adds is called `name/...`.
    pub fn new<I: Publisher>(
        name: impl Into<Name>,
        input: I,
        build: impl FnOnce(Within<I>) -> P,
    ) -> Self {
        let input = Within {
            publisher: input,
            name: None,
        };
        Self {
            publisher: build(input),
            name: Some(name.into()),
        }
    }
}

impl<P: Publisher> Publisher for Within<P> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    #[inline(always)]
    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        self.publisher.poll_emit(cx, out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let across = plan.prefix.across(self.name.as_ref());
        let here = std::mem::replace(&mut plan.prefix, across);
        let node = self.publisher.describe(plan);
        plan.prefix = here;
        node
    }

    fn start(&mut self, scope: &mut Scope) {
        let across = scope.prefix.across(self.name.as_ref());
        let here = std::mem::replace(&mut scope.prefix, across);
        self.publisher.start(scope);
        scope.prefix = here;
    }

    fn stage(&mut self) -> &mut Stage {
        self.publisher.stage()
    }
}
