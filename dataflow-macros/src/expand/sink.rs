//! A sink is built with its chain, and added to the graph once every chain is built.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::{bind, call, graph, hygienic, text, variable};
use crate::syntax::{Sink, Thread};

pub fn build(sink: &Sink) -> TokenStream {
    // The condition comes first, as it is written: the operator may move what it reads.
    let choice = match &sink.thread {
        Thread::OwnIf(condition) => {
            let has_thread = variable("thread", &sink.name);
            quote!(let #has_thread: ::core::primitive::bool = #condition;)
        }
        Thread::Shared | Thread::Own => TokenStream::new(),
    };
    let terminal = bind(
        variable("sink", &sink.name),
        call::operator(&sink.call, None),
    );
    quote!(#choice #terminal)
}

pub fn add_to_graph(sink: &Sink) -> TokenStream {
    let span = call::span(&sink.call);
    let (graph, name) = (graph(), text(&sink.name));
    let mut terminal = variable("sink", &sink.name);
    terminal.set_span(hygienic(span));
    let lossless = sink.is_lossless.then(|| quote_spanned!(span=> .lossless()));
    let [shared, own] = ["sink", "sink_on_own_thread"].map(|method| {
        let method = Ident::new(method, span);
        quote_spanned!(span=> #graph.#method(#name, #terminal #lossless))
    });
    let output = match sink.thread {
        Thread::Shared => shared,
        Thread::Own => own,
        Thread::OwnIf(_) => {
            let has_thread = variable("thread", &sink.name);
            quote!(if #has_thread { #own } else { #shared })
        }
    };
    bind(variable("handle", &sink.name), output)
}
