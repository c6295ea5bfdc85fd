//! What is wrong with a declaration that parsed. Whatever takes types is left to the builder.

mod edges;
mod names;
mod order;
#[cfg(test)]
mod tests;

use crate::errors::Errors;
use crate::syntax::{ChainId, Pipeline};

/// Reports every mistake, and gives the chains in an order in which each follows its inputs.
pub fn check(pipeline: &Pipeline, errors: &mut Errors) -> Vec<ChainId> {
    edges::check(pipeline, errors);
    names::check_nodes(pipeline, errors);
    names::check_streams(pipeline, errors);
    order::inputs_first(pipeline, errors)
}
