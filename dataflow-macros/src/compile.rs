//! The three passes in turn. Nothing from here on needs the compiler, so a fuzz target can run it.

use proc_macro2::{Ident, TokenStream};

use crate::errors::Errors;
use crate::{check, expand, parse};

pub fn compile(library: &Ident, declaration: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let pipeline = parse::parse(declaration, &mut errors);
    let order = check::check(&pipeline, &mut errors);
    errors
        .into_compile_errors()
        .unwrap_or_else(|| expand::expand(library, &pipeline, &order))
}
