//! Gives an edge its bound and its policy.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Expr;
use syn::spanned::Spanned;

use super::{Expander, call};
use crate::syntax::{Edge, Fixed, Store};
use crate::vocabulary::{Parameter, WEIGHED, is_constant, is_named_constant};

impl Expander<'_> {
    pub(super) fn bounded(&self, unbounded: impl ToTokens, edge: &Edge) -> TokenStream {
        self.store(&unbounded.into_token_stream(), &edge.store)
    }

    fn store(&self, unbounded: &TokenStream, store: &Store) -> TokenStream {
        match store {
            Store::Fixed(fixed) => self.fixed(unbounded, fixed),
            Store::Match(scrutinee, arms) => {
                let arms = arms.iter().map(|(pattern, store)| {
                    let edge = self.store(unbounded, store);
                    quote!(#pattern => #edge,)
                });
                quote!(match #scrutinee { #(#arms)* })
            }
            Store::Invalid => TokenStream::new(),
        }
    }

    fn fixed(&self, unbounded: &TokenStream, store: &Fixed) -> TokenStream {
        let span = store.keyword.span();
        let decoupled =
            (store.decoupled.as_ref()).map(|word| quote_spanned!(word.span()=> .#word()));
        let mut modifiers: Vec<_> = store.modifiers.iter().collect();
        modifiers.sort_by_key(|modifier| modifier.method == WEIGHED);
        let modifiers = modifiers.into_iter().map(call::modifier);
        let method = Ident::new(store.kind.method, span);
        let arguments = store.kind.parameters.iter().zip(&store.arguments);
        let arguments = arguments.map(|(parameter, argument)| match parameter {
            Parameter::Bound if is_constant(argument) => self.checked_capacity(argument),
            _ => argument.to_token_stream(),
        });
        quote_spanned!(span=> #unbounded #decoupled #(#modifiers)* .#method(#(#arguments),*))
    }

    fn checked_capacity(&self, bound: &Expr) -> TokenStream {
        let span = bound.span();
        let library = self.library_at(span);
        if is_named_constant(bound) {
            quote_spanned!(span=> #library::capacity!(#library::__pipeline::Constant(#bound).get()))
        } else {
            quote_spanned!(span=> #library::capacity!(#bound))
        }
    }
}
