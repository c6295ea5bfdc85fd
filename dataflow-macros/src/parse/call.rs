//! Operators, their arguments and their names.

use proc_macro2::Group;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{ExprPath, Ident, Result, Token, bracketed, parenthesized, token};

use crate::errors::{mistake, mistake_here};
use crate::syntax::{Argument, Call, Modifier};

/// `name:`, if it is there.
pub fn label(input: ParseStream) -> Result<Option<Ident>> {
    if !(input.peek(Ident) && input.peek2(Token![:]) && !input.peek2(Token![::])) {
        return Ok(None);
    }
    let name = input.parse()?;
    input.parse::<Token![:]>()?;
    Ok(Some(name))
}

/// `@name`
pub fn stream(input: ParseStream) -> Result<Ident> {
    input.parse::<Token![@]>()?;
    input.parse()
}

/// A call that is given the stream on its arrow.
pub fn operator(input: ParseStream) -> Result<Call> {
    let call = call(input)?;
    let is_method = call.callee.leading_colon.is_none() && call.callee.segments.len() == 1;
    if !is_method && call.input_position().is_none() {
        let fix = "put `_` among its arguments, where the stream goes";
        return Err(mistake(
            &call.callee,
            "this function is not given the stream",
            fix,
        ));
    }
    Ok(call)
}

pub fn call(input: ParseStream) -> Result<Call> {
    const FIX: &str = "call a method, as in `map(f)`, or a function, as in `enrich(_, table)`";
    let expected = mistake_here(input, "expected an operator", FIX);
    let Ok(ExprPath {
        qself: None,
        path: callee,
        ..
    }) = input.parse()
    else {
        return Err(expected);
    };
    if !input.peek(token::Paren) {
        let fix = format!("{FIX}; a stream's name begins with `@`");
        return Err(mistake(callee, "this operator is not called", fix));
    }
    Ok(Call {
        callee,
        arguments: arguments(input, 1)?,
        modifiers: modifiers(input)?,
    })
}

pub fn modifiers(input: ParseStream) -> Result<Vec<Modifier>> {
    let mut modifiers = Vec::new();
    while input.parse::<Option<Token![.]>>()?.is_some() {
        modifiers.push(Modifier {
            method: input.parse()?,
            turbofish: input.peek(Token![::]).then(|| input.parse()).transpose()?,
            arguments: arguments(input, 0)?,
        });
    }
    Ok(modifiers)
}

/// A list in parentheses, with `_` in it at most `inputs` times.
pub fn arguments(input: ParseStream, inputs: usize) -> Result<Vec<Argument>> {
    let arguments: Vec<Argument> = list(input)?;
    if let Some(Argument::Input(extra)) = arguments.iter().filter(|a| a.is_input()).nth(inputs) {
        let fix = "`_` stands once, in the first call after an arrow";
        return Err(mistake(extra, "there is no stream to put here", fix));
    }
    Ok(arguments)
}

pub fn list<T: Parse>(input: ParseStream) -> Result<Vec<T>> {
    let content;
    parenthesized!(content in input);
    let list = Punctuated::<T, Token![,]>::parse_terminated(&content)?;
    Ok(list.into_iter().collect())
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(Token![_]) {
            input.parse().map(Self::Input)
        } else if input.peek(Token![@]) {
            stream(input).map(Self::Stream)
        } else if let Ok(Some(array)) = array_of_streams(&input.fork()) {
            input.parse::<Group>().map(|_| array)
        } else {
            input.parse().map(Self::Value)
        }
    }
}

/// Any other array is left to Rust's own grammar.
fn array_of_streams(input: ParseStream) -> Result<Option<Argument>> {
    let content;
    let brackets = bracketed!(content in input);
    let elements = content.parse_terminated(Argument::parse, Token![,])?;
    let has_input = elements.iter().any(Argument::is_input);
    let array = Argument::Array(brackets, elements.into_iter().collect());
    Ok((!has_input && !array.streams().is_empty()).then_some(array))
}
