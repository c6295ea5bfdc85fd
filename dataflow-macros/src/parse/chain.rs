//! One statement: a start, links joined by arrows, and an end.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::{Expr, Ident, Result, Token, braced, token};

use super::{Parser, call, edge, is_punct, keyword, sink};
use crate::errors::{mistake, mistake_here};
use crate::syntax::{Call, Chain, ChainId, Edge, End, FanIn, Fork, Inlet, Link, Source, Start};

impl Parser<'_> {
    /// Adds a chain, and then the branches of its fork. `first` is its statement's first token.
    pub(super) fn chain(
        &mut self,
        input: ParseStream,
        parent: Option<ChainId>,
        first: &TokenTree,
    ) -> Result<()> {
        let start = match parent {
            Some(parent) => Start::Branch(parent, self.branch_edge(input, parent)?),
            None => self.start(input)?,
        };
        let (start, links, end) = match start {
            Start::Source(None, Source::Call(call)) if input.peek(Token![=>]) => {
                (Start::Nothing, Vec::new(), fork(input, call)?)
            }
            start => {
                let (links, end) = self.links_and_end(input, start.edge().is_some(), first)?;
                (start, links, end)
            }
        };
        let id = self.pipeline.chains.len();
        let rest = match end {
            End::Fork(Fork::One(_)) => input.parse()?,
            End::Fork(_) => branches(input)?,
            _ => end_of_statement(input).map(|()| TokenStream::new())?,
        };
        self.pipeline.chains.push(Chain { start, links, end });
        self.statements(rest, Some(id));
        Ok(())
    }

    fn branch_edge(&mut self, input: ParseStream, parent: ChainId) -> Result<Edge> {
        let example = match self.pipeline.chains[parent].end {
            End::Fork(Fork::FanOut(_)) => "coupled(1024)",
            _ => "queue(1024, Wait)",
        };
        self.required_edge(input, "a branch", example)
    }

    fn start(&mut self, input: ParseStream) -> Result<Start> {
        let is_inlet = input.peek(keyword::hot) || input.peek(keyword::inlet);
        if input.peek(Token![@]) {
            call::stream(input).map(Start::Stream)
        } else if is_inlet && input.peek2(Token![<]) {
            let inlet = inlet(input)?;
            let edge = if inlet.is_hot {
                self.required_edge(input, "a hot source", "queue(1024, DropOldest)")?
            } else {
                self.required_edge(input, "an inlet", "queue(1024, Wait)")?
            };
            Ok(Start::Inlet(inlet, edge))
        } else if input.peek(keyword::fan_in) && input.peek2(token::Paren) {
            let fan_in = FanIn {
                keyword: input.parse()?,
                inputs: call::arguments(input, 0)?,
            };
            let edge = (!forks_at_once(input))
                .then(|| self.required_edge(input, "a fan-in", "queue(1024, Wait)"));
            Ok(Start::FanIn(fan_in, edge.transpose()?))
        } else {
            Ok(Start::Source(call::label(input)?, source(input)?))
        }
    }

    /// `has_arrow` says that the start ended in an edge, which is the first arrow.
    fn links_and_end(
        &mut self,
        input: ParseStream,
        mut has_arrow: bool,
        first: &TokenTree,
    ) -> Result<(Vec<Link>, End)> {
        let mut links = Vec::new();
        loop {
            if !has_arrow && !is_at_end(input) {
                links.extend(self.arrow(input)?);
            }
            has_arrow = false;
            if is_at_end(input) {
                let at = if input.is_empty() {
                    first.clone()
                } else {
                    input.parse()?
                };
                let fix = "end it with `-> sink name: for_each(..)`, or name it with `-> @name`";
                return Err(mistake(at, "this chain leads nowhere", fix));
            }
            if let Some(end) = end(input)? {
                return Ok((links, end));
            }
            match self.stage(input)? {
                Link::Stage(None, call) if input.peek(Token![=>]) => {
                    return Ok((links, fork(input, call)?));
                }
                Link::Stage(Some(name), _) if input.peek(Token![=>]) => {
                    let fix = "remove it: the edges after `=>` name its outputs";
                    return Err(mistake(name, "a fork takes no name", fix));
                }
                link => links.push(link),
            }
        }
    }

    /// `->` or an edge.
    fn arrow(&mut self, input: ParseStream) -> Result<Option<Link>> {
        if edge::is_next(input) {
            return Ok(Some(Link::Edge(self.edge(input)?)));
        }
        if input.parse::<Option<Token![->]>>()?.is_some() {
            return Ok(None);
        }
        let fix =
            "`->` stays in the same task, and `-[name: queue(1024, Wait)]->` crosses to another";
        Err(mistake_here(input, "expected an arrow", fix))
    }

    fn stage(&mut self, input: ParseStream) -> Result<Link> {
        let Some(keyword) = input.parse::<Option<Token![if]>>()? else {
            return Ok(Link::Stage(call::label(input)?, call::operator(input)?));
        };
        let condition = Box::new(Expr::parse_without_eager_brace(input)?);
        let then = self.arm(input)?;
        let otherwise = match input.parse::<Option<Token![else]>>()? {
            Some(_) if input.peek(Token![if]) => vec![self.stage(input)?],
            Some(_) => self.arm(input)?,
            None => Vec::new(),
        };
        Ok(Link::If {
            keyword,
            condition,
            then,
            otherwise,
        })
    }

    /// `{ stage -> stage }`, which may begin or end with an edge.
    fn arm(&mut self, input: ParseStream) -> Result<Vec<Link>> {
        let content;
        braced!(content in input);
        let mut links = Vec::new();
        while !content.is_empty() {
            if !links.is_empty() || edge::is_next(&content) {
                links.extend(self.arrow(&content)?);
            }
            if !content.is_empty() {
                links.push(self.stage(&content)?);
            }
        }
        Ok(links)
    }
}

/// `hot<Item>`, `inlet<Item>` or `inlet<Item, Receipt>`
fn inlet(input: ParseStream) -> Result<Inlet> {
    let is_hot = input.peek(keyword::hot);
    let keyword = input.parse()?;
    input.parse::<Token![<]>()?;
    let item = input.parse()?;
    let has_receipt = !is_hot && input.parse::<Option<Token![,]>>()?.is_some();
    let receipt = has_receipt.then(|| input.parse()).transpose()?;
    input.parse::<Token![>]>()?;
    Ok(Inlet {
        keyword,
        is_hot,
        item,
        receipt,
    })
}

fn source(input: ParseStream) -> Result<Source> {
    let ends_here = |input: ParseStream| {
        is_at_end(input) || edge::is_next(input) || input.peek(Token![->]) || input.peek(Token![=>])
    };
    if ends_here(input) {
        let fix = "begin with a publisher, `@name`, `hot<T>`, `inlet<T>` or `fan_in(..)`";
        return Err(mistake_here(input, "this chain has no source", fix));
    }
    let ahead = input.fork();
    if let Ok(call) = call::call(&ahead)
        && call.input_position().is_none()
        && ends_here(&ahead)
    {
        input.advance_to(&ahead);
        return Ok(Source::Call(call));
    }
    // Cut at the arrow first, or its `-` would be read as a subtraction.
    let mut tokens = TokenStream::new();
    while !ends_here(input) {
        input.parse::<TokenTree>()?.to_tokens(&mut tokens);
    }
    syn::parse2(tokens).map(Source::Expression)
}

/// The end of the chain, if it is next and is no operator's fork.
fn end(input: ParseStream) -> Result<Option<End>> {
    Ok(Some(if input.peek(Token![@]) {
        End::Stream(call::stream(input)?)
    } else if sink::is_next(input) {
        End::Sink(sink::sink(input)?)
    } else if input.peek(keyword::fan_out) && !input.peek2(Token![:]) {
        let keyword: Ident = input.parse()?;
        if input.parse::<Option<Token![=>]>>()?.is_none() || !input.peek(token::Brace) {
            let fix = "write `fan_out => { -[name: coupled(1024)]-> ..; .. }`";
            return Err(mistake(
                keyword,
                "a fan-out lists its branches in braces",
                fix,
            ));
        }
        End::Fork(Fork::FanOut(keyword))
    } else {
        return Ok(None);
    }))
}

fn forks_at_once(input: ParseStream) -> bool {
    let ahead = input.fork();
    ahead.parse::<Token![->]>().is_ok() && call::call(&ahead).is_ok() && ahead.peek(Token![=>])
}

/// Takes the `=>` after `call`.
fn fork(input: ParseStream, call: Call) -> Result<End> {
    let arrow: Token![=>] = input.parse()?;
    if is_at_end(input) {
        return Err(no_branches(arrow));
    }
    let has_many = input.peek(token::Brace);
    Ok(End::Fork(if has_many {
        Fork::Many(call)
    } else {
        Fork::One(call)
    }))
}

fn branches(input: ParseStream) -> Result<TokenStream> {
    let braces: Group = input.parse()?;
    if braces
        .stream()
        .into_iter()
        .all(|token| is_punct(&token, ';'))
    {
        return Err(no_branches(braces));
    }
    Ok(braces.stream())
}

fn no_branches(at: impl ToTokens) -> syn::Error {
    let fix = "give each output an edge: `=> { -[name: queue(1024, Wait)]-> ..; .. }`";
    mistake(at, "this fork has no branches", fix)
}

fn is_at_end(input: ParseStream) -> bool {
    input.is_empty() || input.peek(Token![;])
}

fn end_of_statement(input: ParseStream) -> Result<()> {
    if !is_at_end(input) {
        let fix = "a chain stops at its sink or its `@name`: put `;` before this";
        return Err(mistake_here(input, "expected `;`", fix));
    }
    input.parse::<Option<Token![;]>>().map(drop)
}
