//! A declaration as a flat list of chains.
//!
//! Each branch of a fork is a chain of its own. A chain therefore gives its outputs only at its
//! end, and ordering the chains is enough to order everything.

use proc_macro2::TokenStream;
use syn::token::Bracket;
use syn::{Expr, Ident, Path, Token, Type};

use crate::vocabulary::StoreKind;

/// A position in [`Pipeline::chains`].
pub type ChainId = usize;

#[derive(Default)]
pub struct Pipeline {
    /// In the order in which they were written.
    pub chains: Vec<Chain>,
    /// Streams mentioned where parsing failed, of which nothing can be concluded.
    pub unparsed_streams: Vec<Ident>,
}

pub struct Chain {
    pub start: Start,
    pub links: Vec<Link>,
    pub end: End,
}

pub enum Start {
    /// `name: expression`
    Source(Option<Ident>, Source),
    /// `@name`
    Stream(Ident),
    /// `hot<T> -[..]->` or `inlet<T> -[..]->`
    Inlet(Inlet, Edge),
    /// `fan_in(..) -[..]->`. It lacks the edge only if it forks at once.
    FanIn(FanIn, Option<Edge>),
    /// One output of the fork that ends another chain.
    Branch(ChainId, Edge),
    /// `interval(period) => ..`: the chain is only a fork, whose operator takes no input.
    Nothing,
}

pub enum Source {
    /// Kept apart because its arguments may be streams.
    Call(Call),
    Expression(Box<Expr>),
}

pub struct Inlet {
    pub keyword: Ident,
    pub is_hot: bool,
    pub item: Box<Type>,
    pub receipt: Option<Box<Type>>,
}

pub struct FanIn {
    pub keyword: Ident,
    pub inputs: Vec<Argument>,
}

pub enum Link {
    /// `name: operator(..)`
    Stage(Option<Ident>, Call),
    Edge(Edge),
    /// `if condition { .. } else { .. }`
    If {
        keyword: Token![if],
        condition: Box<Expr>,
        then: Vec<Link>,
        otherwise: Vec<Link>,
    },
}

pub enum End {
    /// `-> @name`
    Stream(Ident),
    Sink(Sink),
    Fork(Fork),
}

pub struct Sink {
    pub name: Ident,
    pub is_lossless: bool,
    pub thread: Thread,
    pub call: Call,
}

pub enum Thread {
    Shared,
    /// `on_own_thread`
    Own,
    /// `on_own_thread if condition`
    OwnIf(Box<Expr>),
}

/// An operator whose outputs have no bound yet.
pub enum Fork {
    /// `fan_out => { .. }`
    FanOut(Ident),
    /// `operator(..) => { .. }`
    Many(Call),
    /// `operator(..) => -[..]-> ..`
    One(Call),
}

/// `callee(arguments).modifier(..)`: a method of the stream, unless an argument is `_`.
pub struct Call {
    pub callee: Path,
    pub arguments: Vec<Argument>,
    pub modifiers: Vec<Modifier>,
}

pub struct Modifier {
    pub method: Ident,
    pub turbofish: Option<syn::AngleBracketedGenericArguments>,
    pub arguments: Vec<Argument>,
}

pub enum Argument {
    /// `_`: the stream that arrives on the arrow.
    Input(Token![_]),
    /// `@name`
    Stream(Ident),
    /// `[@a, @b]`: an array with a stream in it.
    Array(Bracket, Vec<Argument>),
    Value(Box<Expr>),
}

/// `-[name: store]->`
pub struct Edge {
    pub name: Ident,
    pub store: Store,
}

pub enum Store {
    Fixed(Fixed),
    /// `match scrutinee { pattern => store, .. }`
    Match(Box<Expr>, Vec<(TokenStream, Store)>),
    /// It has been reported, so it is never expanded.
    Invalid,
}

/// `decoupled kind(arguments).modifier(..)`
pub struct Fixed {
    pub decoupled: Option<Ident>,
    pub keyword: Ident,
    pub kind: &'static StoreKind,
    pub arguments: Vec<Expr>,
    pub modifiers: Vec<Modifier>,
}

impl Pipeline {
    /// The edges that begin the branches of `fork`.
    pub fn branches(&self, fork: ChainId) -> impl Iterator<Item = &Edge> {
        self.chains
            .iter()
            .filter_map(move |chain| match &chain.start {
                Start::Branch(parent, edge) if *parent == fork => Some(edge),
                _ => None,
            })
    }
}

impl Chain {
    /// The named streams that it takes.
    pub fn inputs(&self) -> Vec<&Ident> {
        let mut inputs = match &self.start {
            Start::Stream(name) => vec![name],
            Start::Source(_, Source::Call(call)) => call.streams().collect(),
            Start::FanIn(fan_in, _) => fan_in.inputs.iter().flat_map(Argument::streams).collect(),
            _ => Vec::new(),
        };
        inputs.extend(flatten(&self.links).into_iter().flat_map(Link::streams));
        if let End::Sink(Sink { call, .. }) | End::Fork(Fork::Many(call) | Fork::One(call)) =
            &self.end
        {
            inputs.extend(call.streams());
        }
        inputs
    }

    /// The named stream that it gives.
    pub fn output(&self) -> Option<&Ident> {
        match &self.end {
            End::Stream(name) => Some(name),
            _ => None,
        }
    }

    /// The names that it gives to nodes of the plan.
    pub fn node_names(&self) -> Vec<&Ident> {
        let first = match &self.start {
            Start::Source(name, _) => name.as_ref(),
            start => start.edge().map(|edge| &edge.name),
        };
        let between = flatten(&self.links).into_iter().filter_map(Link::name);
        let last = self.sink().map(|sink| &sink.name);
        first.into_iter().chain(between).chain(last).collect()
    }

    /// The name under which the caller gets its inlet.
    pub fn inlet(&self) -> Option<&Ident> {
        match &self.start {
            Start::Inlet(_, edge) => Some(&edge.name),
            _ => None,
        }
    }

    pub fn sink(&self) -> Option<&Sink> {
        match &self.end {
            End::Sink(sink) => Some(sink),
            _ => None,
        }
    }
}

impl Start {
    pub fn edge(&self) -> Option<&Edge> {
        match self {
            Self::Inlet(_, edge) | Self::Branch(_, edge) => Some(edge),
            Self::FanIn(_, edge) => edge.as_ref(),
            Self::Source(..) | Self::Stream(_) | Self::Nothing => None,
        }
    }
}

impl Link {
    fn name(&self) -> Option<&Ident> {
        match self {
            Self::Stage(name, _) => name.as_ref(),
            Self::Edge(edge) => Some(&edge.name),
            Self::If { .. } => None,
        }
    }

    pub fn streams(&self) -> Vec<&Ident> {
        match self {
            Self::Stage(_, call) => call.streams().collect(),
            Self::Edge(_) | Self::If { .. } => Vec::new(),
        }
    }
}

/// The stages and edges of `links`, with those of both arms in the place of an `if`.
pub fn flatten(links: &[Link]) -> Vec<&Link> {
    let unfolded = links.iter().flat_map(|link| match link {
        Link::If {
            then, otherwise, ..
        } => [flatten(then), flatten(otherwise)].concat(),
        _ => vec![link],
    });
    unfolded.collect()
}

impl Call {
    /// The position of `_` among its arguments.
    pub fn input_position(&self) -> Option<usize> {
        self.arguments.iter().position(Argument::is_input)
    }

    fn streams(&self) -> impl Iterator<Item = &Ident> {
        let later = self.modifiers.iter().flat_map(|each| &each.arguments);
        let arguments = self.arguments.iter().chain(later);
        arguments.flat_map(Argument::streams)
    }
}

impl Argument {
    pub fn is_input(&self) -> bool {
        matches!(self, Self::Input(_))
    }

    pub fn streams(&self) -> Vec<&Ident> {
        match self {
            Self::Stream(name) => vec![name],
            Self::Array(_, elements) => elements.iter().flat_map(Self::streams).collect(),
            Self::Input(_) | Self::Value(_) => Vec::new(),
        }
    }
}
