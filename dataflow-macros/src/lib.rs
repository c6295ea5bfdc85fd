//! The implementation of `dataflow_ops::pipeline!`, which is where it is documented.
//!
//! `parse` turns tokens into the chains of `syntax`, `check` finds what is wrong with them and
//! the order in which to build them, and `expand` writes the calls to the builder. The first two
//! go on after a mistake, so that one compilation shows them all.

mod check;
mod compile;
mod errors;
mod expand;
mod parse;
mod syntax;
#[cfg(test)]
mod tests;
mod vocabulary;

use proc_macro2::{TokenStream, TokenTree};

use crate::compile::compile;

/// Takes the `$crate` of `dataflow-ops`, and then a declaration.
#[doc(hidden)]
#[proc_macro]
pub fn pipeline(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let mut tokens = TokenStream::from(input).into_iter();
    let output = match tokens.next() {
        Some(TokenTree::Ident(library)) => compile(&library, tokens.collect()),
        _ => quote::quote!(::core::compile_error!("use `dataflow_ops::pipeline!`")),
    };
    output.into()
}
