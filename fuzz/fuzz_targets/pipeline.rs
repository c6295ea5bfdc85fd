//! Any tokens in `pipeline!` give a block of Rust: the calls to the builder, or compile errors.
//!
//! A procedural macro cannot be linked into a program, so its source is included.

#![no_main]

#[path = "../../dataflow-macros/src/check/mod.rs"]
mod check;
#[path = "../../dataflow-macros/src/compile.rs"]
mod compile;
#[path = "../../dataflow-macros/src/errors.rs"]
mod errors;
#[path = "../../dataflow-macros/src/expand/mod.rs"]
mod expand;
#[path = "../../dataflow-macros/src/parse/mod.rs"]
mod parse;
#[path = "../../dataflow-macros/src/syntax.rs"]
mod syntax;
#[path = "../../dataflow-macros/src/vocabulary.rs"]
mod vocabulary;

use dataflow_fuzz as _; // For its limit on the heap.
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|text: &str| -> Corpus {
    let Ok(declaration) = text.parse() else {
        return Corpus::Reject;
    };
    let output = compile::compile(&quote::format_ident!("library"), declaration);
    // The patterns of a `match` are passed on unread, for the compiler to judge.
    if !text.contains("match")
        && let Err(error) = syn::parse2::<syn::Block>(output.clone())
    {
        panic!("{error}: {output}");
    }
    Corpus::Keep
});
