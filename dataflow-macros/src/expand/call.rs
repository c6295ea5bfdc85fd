//! The user's operators, with streams and names put among their arguments.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;

use super::{flow, variable};
use crate::syntax::{Argument, Call, Modifier};

/// Calls it on the stream. `names`, of a fork's outputs, go right after the stream.
pub fn operator(call: &Call, names: Option<TokenStream>) -> TokenStream {
    let (callee, span) = (&call.callee, span(call));
    match call.input_position() {
        Some(input) => invoke(callee, call, input + 1, names),
        None => {
            let flow = flow(span);
            invoke(quote_spanned!(span=> #flow.#callee), call, 0, names)
        }
    }
}

/// Calls it with no stream.
pub fn source(call: &Call, names: Option<TokenStream>) -> TokenStream {
    invoke(&call.callee, call, 0, names)
}

fn invoke(
    callee: impl ToTokens,
    call: &Call,
    names_position: usize,
    names: Option<TokenStream>,
) -> TokenStream {
    let mut arguments: Vec<_> = call.arguments.iter().map(argument).collect();
    arguments.splice(names_position..names_position, names);
    let modifiers = call.modifiers.iter().map(modifier);
    quote_spanned!(span(call)=> #callee(#(#arguments),*) #(#modifiers)*)
}

pub fn modifier(modifier: &Modifier) -> TokenStream {
    let (method, turbofish) = (&modifier.method, &modifier.turbofish);
    let arguments = modifier.arguments.iter().map(argument);
    quote_spanned!(method.span()=> .#method #turbofish(#(#arguments),*))
}

pub fn argument(argument: &Argument) -> TokenStream {
    match argument {
        Argument::Input(underscore) => flow(underscore.span).into_token_stream(),
        Argument::Stream(name) => variable("stream", name).into_token_stream(),
        Argument::Array(brackets, elements) => {
            let elements = elements.iter().map(self::argument);
            quote_spanned!(brackets.span.join()=> [#(#elements),*])
        }
        Argument::Value(value) => value.to_token_stream(),
    }
}

pub fn span(call: &Call) -> Span {
    call.callee.span()
}
