//! Tokens to chains. A statement that does not parse is reported and left out, and the rest go on.

mod call;
mod chain;
mod edge;
mod sink;
#[cfg(test)]
mod tests;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser as _};

use crate::errors::Errors;
use crate::syntax::{ChainId, Pipeline};

mod keyword {
    syn::custom_keyword!(decoupled);
    syn::custom_keyword!(fan_in);
    syn::custom_keyword!(fan_out);
    syn::custom_keyword!(hot);
    syn::custom_keyword!(inlet);
    syn::custom_keyword!(lossless);
    syn::custom_keyword!(on_own_thread);
    syn::custom_keyword!(sink);
}

pub fn parse(declaration: TokenStream, errors: &mut Errors) -> Pipeline {
    if declaration.is_empty() {
        let fix = "declare a chain: `from_iter(1..=3) -> sink print: for_each(|n| ..);`";
        errors.report(&declaration, "this pipeline is empty", fix);
    }
    let mut parser = Parser {
        pipeline: Pipeline::default(),
        errors,
    };
    parser.statements(declaration, None);
    parser.pipeline
}

struct Parser<'a> {
    pipeline: Pipeline,
    errors: &'a mut Errors,
}

impl Parser<'_> {
    /// Parses the whole declaration, or the branches of `fork`.
    fn statements(&mut self, tokens: TokenStream, fork: Option<ChainId>) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for statement in split_statements(&tokens) {
            let tokens: TokenStream = statement.iter().cloned().collect();
            let parser = |input: ParseStream| self.chain(input, fork, &statement[0]);
            let parsed = parser.parse2(tokens.clone());
            if self.errors.recover(parsed).is_none() {
                mentioned_streams(tokens, &mut self.pipeline.unparsed_streams);
            }
        }
    }
}

/// A statement ends with `;` or with `=> { .. }`. None is empty.
fn split_statements(tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let mut statements = Vec::new();
    let mut start = 0;
    for end in 1..=tokens.len() {
        let statement = &tokens[start..end];
        let is_complete = match statement {
            [.., last] if is_punct(last, ';') => true,
            [.., equals, greater, TokenTree::Group(group)] => {
                is_punct(equals, '=')
                    && is_punct(greater, '>')
                    && group.delimiter() == Delimiter::Brace
            }
            _ => false,
        };
        if is_complete || end == tokens.len() {
            statements.push(statement);
            start = end;
        }
    }
    statements.retain(|statement| !matches!(statement, [only] if is_punct(only, ';')));
    statements
}

fn mentioned_streams(tokens: TokenStream, streams: &mut Vec<Ident>) {
    let mut follows_at = false;
    for token in tokens {
        match &token {
            TokenTree::Ident(name) if follows_at => streams.push(name.clone()),
            TokenTree::Group(group) => mentioned_streams(group.stream(), streams),
            _ => {}
        }
        follows_at = is_punct(&token, '@');
    }
}

fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}
