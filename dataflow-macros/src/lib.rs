//! The implementation of `dataflow_ops::pipeline!`, which is where it is documented.
//!
//! `parse` turns tokens into the chains of `syntax`, `check` finds what is wrong with them and
//! the order in which to build them, and `expand` writes the calls to the builder. The first two
//! go on after a mistake, so that one compilation shows them all.

mod check;
mod errors;
mod expand;
mod parse;
mod syntax;
#[cfg(test)]
mod tests;
mod vocabulary;

use proc_macro2::{Ident, TokenStream, TokenTree};

use crate::errors::Errors;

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

fn compile(library: &Ident, declaration: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let pipeline = parse::parse(declaration, &mut errors);
    let order = check::check(&pipeline, &mut errors);
    errors
        .into_compile_errors()
        .unwrap_or_else(|| expand::expand(library, &pipeline, &order))
}
