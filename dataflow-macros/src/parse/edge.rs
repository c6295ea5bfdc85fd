//! `-[name: store]->`

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser as _};
use syn::{Expr, Ident, Result, Token, braced, bracketed, token};

use super::{Parser, call, keyword};
use crate::errors::{mistake, mistake_here, nearest};
use crate::syntax::{Argument, Edge, Fixed, Store};
use crate::vocabulary::{STORE_KINDS, StoreKind};

const KINDS: &str =
    "write `queue(1024, Wait)`, `latest`, `latest_by(..)`, `conflate(..)` or `conflate_by(..)`";

pub fn is_next(input: ParseStream) -> bool {
    input.peek(Token![-]) && input.peek2(token::Bracket)
}

impl Parser<'_> {
    /// A mistake between the brackets does not cost the rest of the chain its checks.
    pub(super) fn edge(&mut self, input: ParseStream) -> Result<Edge> {
        input.parse::<Token![-]>()?;
        let brackets: Group = input.parse()?;
        if input.parse::<Option<Token![->]>>()?.is_none() {
            return Err(mistake(
                brackets,
                "this edge has no arrowhead",
                "end it with `]->`",
            ));
        }
        let name = name.parse2(brackets.stream()).map_err(|_| {
            let fix = "name it, for the plan and the ledger: `-[name: queue(1024, Wait)]->`";
            mistake(&brackets, "this edge has no name", fix)
        })?;
        let store = store_in_brackets.parse2(brackets.into_token_stream());
        let store = self.errors.recover(store).unwrap_or(Store::Invalid);
        Ok(Edge { name, store })
    }

    /// The edge without which `what` is no publisher.
    pub(super) fn required_edge(
        &mut self,
        input: ParseStream,
        what: &str,
        example: &str,
    ) -> Result<Edge> {
        if is_next(input) {
            return self.edge(input);
        }
        let problem = format!("{what} needs an edge with a bound and a policy");
        Err(mistake_here(
            input,
            &problem,
            &format!("write `-[name: {example}]->` here"),
        ))
    }
}

fn name(input: ParseStream) -> Result<Ident> {
    let name = input.parse()?;
    if !input.is_empty() {
        input.parse::<Token![:]>()?;
        input.parse::<TokenStream>()?;
    }
    Ok(name)
}

fn store_in_brackets(input: ParseStream) -> Result<Store> {
    let content;
    bracketed!(content in input);
    let name: Ident = content.parse()?;
    content.parse::<Option<Token![:]>>()?;
    if content.is_empty() {
        let fix = format!("write `-[{name}: queue(1024, Wait)]->`, or `-[{name}: latest]->`");
        return Err(mistake(&name, format!("edge `{name}` has no bound"), fix));
    }
    store(&content)
}

fn store(input: ParseStream) -> Result<Store> {
    if input.parse::<Option<Token![match]>>()?.is_none() {
        return fixed(input).map(Store::Fixed);
    }
    let scrutinee = Expr::parse_without_eager_brace(input)?;
    let content;
    braced!(content in input);
    let arms = content.parse_terminated(arm, Token![,])?;
    Ok(Store::Match(
        Box::new(scrutinee),
        arms.into_iter().collect(),
    ))
}

fn arm(input: ParseStream) -> Result<(TokenStream, Store)> {
    let mut pattern = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![=>]) {
        pattern.extend([input.parse::<TokenTree>()?]);
    }
    input.parse::<Token![=>]>()?;
    Ok((pattern, store(input)?))
}

fn fixed(input: ParseStream) -> Result<Fixed> {
    let decoupled = input.peek(keyword::decoupled).then(|| input.parse());
    let decoupled = decoupled.transpose()?;
    if !input.peek(Ident) {
        return Err(mistake_here(
            input,
            "expected a kind of edge, with its bound",
            KINDS,
        ));
    }
    let keyword = input.parse()?;
    let kind = kind(&keyword)?;
    let arguments = input.peek(token::Paren).then(|| call::list(input));
    let arguments = arguments.transpose()?.unwrap_or_default();
    let modifiers = call::modifiers(input)?;
    let given = modifiers.iter().flat_map(|modifier| &modifier.arguments);
    if let Some(stream) = given.flat_map(Argument::streams).next() {
        let fix = "give it to a stage, or to `fan_in(..)`";
        return Err(mistake(stream, "an edge takes no named stream", fix));
    }
    Ok(Fixed {
        decoupled,
        keyword,
        kind,
        arguments,
        modifiers,
    })
}

fn kind(keyword: &Ident) -> Result<&'static StoreKind> {
    let known = STORE_KINDS.iter().find(|kind| keyword == kind.keyword);
    known.ok_or_else(|| {
        let keywords = STORE_KINDS.iter().map(|kind| kind.keyword);
        let fix = nearest(&keyword.to_string(), keywords)
            .map_or(KINDS.to_owned(), |near| format!("did you mean `{near}`?"));
        mistake(keyword, format!("`{keyword}` is no kind of edge"), fix)
    })
}
