//! Collects mistakes, so that all are reported at once.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn report(&mut self, at: impl ToTokens, problem: impl Display, fix: impl Display) {
        self.0.push(mistake(at, problem, fix));
    }

    /// Keeps the error, if there is one, so that the caller can go on.
    pub fn recover<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// A block whose value is its last error, so that using the pipeline causes no more.
    pub fn into_compile_errors(self) -> Option<TokenStream> {
        let errors = self.0.iter().map(syn::Error::to_compile_error);
        (!self.0.is_empty()).then(|| quote!({ #(#errors)* }))
    }

    #[cfg(test)]
    pub fn problems(&self) -> Vec<String> {
        let first_line = |error: &syn::Error| error.to_string().lines().take(1).collect();
        self.0.iter().map(first_line).collect()
    }
}

pub fn mistake(at: impl ToTokens, problem: impl Display, fix: impl Display) -> syn::Error {
    syn::Error::new_spanned(at, message(problem, fix))
}

/// A mistake on the next token, or on the end of what encloses it.
pub fn mistake_here(input: ParseStream, problem: &str, fix: &str) -> syn::Error {
    syn::Error::new(input.span(), message(problem, fix))
}

/// A stable macro cannot attach a `help`, so the fix is a second line.
fn message(problem: impl Display, fix: impl Display) -> String {
    format!("{problem}\nhelp: {fix}")
}

/// The candidate of which `name` is most likely a misspelling.
pub fn nearest<T: Display>(name: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let distance = |candidate: &T| strsim::osa_distance(name, &candidate.to_string());
    let closest = candidates.into_iter().min_by_key(distance)?;
    (distance(&closest) <= name.len().div_ceil(3)).then_some(closest)
}
