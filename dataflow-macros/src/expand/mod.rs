//! Chains to calls of the public builder.
//!
//! Each link is a `let` of its own. The variables are hygienic, so the user's expressions cannot
//! see them, but they are *located* at the user's tokens, so that is where type errors point.

mod call;
mod edge;
mod sink;
#[cfg(test)]
mod tests;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::LitStr;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::syntax::{
    Argument, Chain, ChainId, End, FanIn, Fork, Inlet, Link, Pipeline, Source, Start,
};

/// The longest array that the standard library converts to a tuple.
const LONGEST_TUPLE: usize = 12;

pub fn expand(library: &Ident, pipeline: &Pipeline, order: &[ChainId]) -> TokenStream {
    let expander = Expander { library, pipeline };
    let chains = order.iter().map(|&id| expander.chain(id));
    // As written, whatever order they are built in, because that is the order of the plan.
    let sinks = pipeline.chains.iter().filter_map(Chain::sink);
    let additions = sinks.clone().map(sink::add_to_graph);

    let inlets = pipeline.chains.iter().filter_map(Chain::inlet);
    let fields: Vec<_> = inlets.chain(sinks.map(|sink| &sink.name)).collect();
    let handles = fields.iter().map(|name| variable("handle", name));
    let types: Vec<_> = (0..fields.len()).map(|n| format_ident!("T{n}")).collect();
    let graph = graph();
    quote!({
        #(#chains)*
        let mut #graph = #library::Graph::new();
        #(#additions)*
        // Items are not hygienic, so this one is out of the user's expressions' sight.
        {
            #[must_use = "a pipeline does nothing until its `graph` is run"]
            #[allow(dead_code)]
            struct Pipeline<#(#types),*> { graph: #library::Graph, #(#fields: #types),* }
            Pipeline { graph: #graph, #(#fields: #handles),* }
        }
    })
}

struct Expander<'a> {
    /// `$crate` of `dataflow-ops`.
    library: &'a Ident,
    pipeline: &'a Pipeline,
}

impl Expander<'_> {
    fn chain(&self, id: ChainId) -> TokenStream {
        let Chain { start, links, end } = &self.pipeline.chains[id];
        let start_statement = self.start(start);
        let links = links.iter().map(|link| self.link(link));
        let end = match end {
            End::Stream(name) => bind(variable("stream", name), flow(name.span())),
            End::Sink(sink) => sink::build(sink),
            End::Fork(fork) => self.fork(id, fork, !matches!(start, Start::Nothing)),
        };
        quote!(#start_statement #(#links)* #end)
    }

    fn start(&self, start: &Start) -> TokenStream {
        let value = match start {
            Start::Nothing => return TokenStream::new(),
            Start::Stream(name) => variable("stream", name).into_token_stream(),
            Start::Source(name, Source::Call(call)) => self.named(name, call::source(call, None)),
            Start::Source(name, Source::Expression(source)) => self.named(name, quote!(#source)),
            Start::Branch(_, edge) => self.bounded(variable("branch", &edge.name), edge),
            Start::FanIn(fan_in, None) => self.fan_in(fan_in),
            Start::FanIn(fan_in, Some(edge)) => {
                let (fan_in, name) = (self.fan_in(fan_in), text(&edge.name));
                self.bounded(quote_spanned!(name.span()=> #fan_in.edge(#name)), edge)
            }
            Start::Inlet(inlet, edge) => {
                let (handle, flow) = (variable("handle", &edge.name), flow(edge.name.span()));
                let pair = self.bounded(self.inlet(inlet, &edge.name), edge);
                return bind(quote!((#handle, #flow)), pair);
            }
        };
        advance(value)
    }

    fn inlet(&self, inlet: &Inlet, name: &Ident) -> TokenStream {
        let (item, name, span) = (&inlet.item, text(name), inlet.keyword.span());
        let function = match &inlet.receipt {
            Some(receipt) => quote_spanned!(span=> inlet_with_receipts::<#item, #receipt>),
            None if inlet.is_hot => quote_spanned!(span=> hot::<#item>),
            None => quote_spanned!(span=> inlet::<#item>),
        };
        let library = self.library_at(span);
        quote_spanned!(span=> #library::#function(#name))
    }

    fn fan_in(&self, FanIn { keyword, inputs }: &FanIn) -> TokenStream {
        let span = keyword.span();
        let list = match inputs.as_slice() {
            [list @ (Argument::Value(_) | Argument::Array(..))] => call::argument(list),
            several => {
                let boxed = several
                    .iter()
                    .map(|input| self.boxed(call::argument(input)));
                quote_spanned!(span=> [#(#boxed),*])
            }
        };
        let library = self.library_at(span);
        quote_spanned!(span=> #library::fan_in(#list))
    }

    fn link(&self, link: &Link) -> TokenStream {
        advance(match link {
            Link::Stage(name, call) => self.named(name, call::operator(call, None)),
            Link::Edge(edge) => {
                let (name, span) = (text(&edge.name), edge.name.span());
                let (library, flow) = (self.library_at(span), flow(span));
                self.bounded(
                    quote_spanned!(span=> #library::EdgeExt::edge(#flow, #name)),
                    edge,
                )
            }
            Link::If {
                keyword,
                condition,
                then,
                otherwise,
            } => {
                let [then, otherwise] = [then, otherwise].map(|links| {
                    let links = links.iter().map(|link| self.link(link));
                    let boxed = self.boxed(flow(keyword.span).into_token_stream());
                    quote_spanned!(keyword.span=> { #(#links)* #boxed })
                });
                quote_spanned!(keyword.span=> if #condition #then else #otherwise)
            }
        })
    }

    fn fork(&self, id: ChainId, fork: &Fork, has_input: bool) -> TokenStream {
        let edges: Vec<_> = self.pipeline.branches(id).map(|edge| &edge.name).collect();
        let names = edges.iter().map(|name| text(name));
        let outputs = edges.iter().map(|name| variable("branch", name));
        let apply = if has_input {
            call::operator
        } else {
            call::source
        };
        match fork {
            Fork::FanOut(keyword) => {
                let span = keyword.span();
                let (library, flow) = (self.library_at(span), flow(span));
                let fan_out =
                    quote_spanned!(span=> #library::EdgeExt::fan_out(#flow, [#(#names),*]));
                bind(quote!([#(#outputs),*]), fan_out)
            }
            Fork::One(call) => bind(quote!(#(#outputs)*), apply(call, Some(quote!(#(#names)*)))),
            Fork::Many(call) => {
                let span = call::span(call);
                let given = apply(call, Some(quote_spanned!(span=> [#(#names),*])));
                if edges.len() > LONGEST_TUPLE {
                    return bind(quote!([#(#outputs),*]), given);
                }
                // An operator may give an array or a tuple, and `into` makes either a tuple.
                let span = hygienic(span);
                bind(
                    quote_spanned!(span=> (#(#outputs,)*)),
                    quote_spanned!(span=> ::core::convert::Into::into(#given)),
                )
            }
        }
    }

    fn named(&self, name: &Option<Ident>, stage: TokenStream) -> TokenStream {
        let Some(name) = name else { return stage };
        let (library, name) = (self.library_at(name.span()), text(name));
        quote_spanned!(name.span()=> #library::TransformExt::named(#stage, #name))
    }

    fn boxed(&self, publisher: TokenStream) -> TokenStream {
        let span = publisher.span();
        let library = self.library_at(span);
        quote_spanned!(span=> #library::TransformExt::boxed(#publisher))
    }

    fn library_at(&self, span: Span) -> Ident {
        let mut library = self.library.clone();
        library.set_span(library.span().located_at(span));
        library
    }
}

fn bind(pattern: impl ToTokens, value: impl ToTokens) -> TokenStream {
    quote!(let #pattern = #value;)
}

/// Makes `value` the stream that the next arrow carries.
fn advance(value: TokenStream) -> TokenStream {
    bind(flow(Span::call_site()), value)
}

/// The stream as far as it has been built.
fn flow(at: Span) -> Ident {
    Ident::new("__flow", hygienic(at))
}

fn graph() -> Ident {
    Ident::new("__graph", Span::mixed_site())
}

fn variable(role: &str, name: &Ident) -> Ident {
    format_ident!("__{role}_{}", name.unraw(), span = hygienic(name.span()))
}

fn hygienic(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

fn text(name: &Ident) -> LitStr {
    LitStr::new(&name.unraw().to_string(), name.span())
}
