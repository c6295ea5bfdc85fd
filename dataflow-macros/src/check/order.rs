//! The order in which chains are built, and the cycles that leave none.

use syn::Ident;

use crate::errors::Errors;
use crate::syntax::{ChainId, Pipeline, Start};

/// Each chain after those that feed it, and otherwise as written.
pub fn inputs_first(pipeline: &Pipeline, errors: &mut Errors) -> Vec<ChainId> {
    let mut search = Search {
        pipeline,
        errors,
        path: Vec::new(),
        order: Vec::new(),
    };
    (0..pipeline.chains.len()).for_each(|chain| search.visit(chain));
    search.order
}

/// How a chain is fed by another.
#[derive(Clone, Copy)]
struct Input<'a> {
    from: ChainId,
    /// A stream, or the edge that begins a branch.
    name: &'a Ident,
    is_stream: bool,
}

struct Search<'a> {
    pipeline: &'a Pipeline,
    errors: &'a mut Errors,
    /// The chains being visited, going upstream, each with the input being followed.
    path: Vec<(ChainId, Input<'a>)>,
    order: Vec<ChainId>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, chain: ChainId) {
        if self.order.contains(&chain) {
            return;
        }
        for input in self.inputs(chain) {
            self.path.push((chain, input));
            match self.path.iter().position(|&(id, _)| id == input.from) {
                Some(start) => self.report_cycle(start, input),
                None => self.visit(input.from),
            }
            self.path.pop();
        }
        self.order.push(chain);
    }

    fn inputs(&self, chain: ChainId) -> Vec<Input<'a>> {
        let chains = &self.pipeline.chains;
        let fork = match &chains[chain].start {
            Start::Branch(parent, edge) => Some(Input {
                from: *parent,
                name: &edge.name,
                is_stream: false,
            }),
            _ => None,
        };
        let streams = chains[chain].inputs().into_iter().filter_map(|name| {
            Some(Input {
                from: chains
                    .iter()
                    .position(|chain| chain.output() == Some(name))?,
                name,
                is_stream: true,
            })
        });
        fork.into_iter().chain(streams).collect()
    }

    fn report_cycle(&mut self, start: usize, closing: Input<'a>) {
        let downstream = self.path[start..].iter().rev().map(|&(_, input)| input);
        let spelt =
            |input: Input| format!("{}{}", if input.is_stream { "@" } else { "" }, input.name);
        let names: Vec<_> = downstream.chain([closing]).map(spelt).collect();
        self.errors.report(
            closing.name,
            format!("this is a cycle: {}", names.join(" -> ")),
            "its tasks could wait for each other for ever: feed items back through a hot inlet",
        );
    }
}
