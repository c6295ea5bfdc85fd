//! The three passes together, and what their own tests share.

use fastrand::Rng;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::format_ident;

use crate::errors::Errors;
use crate::syntax::Pipeline;

pub fn parsed(declaration: &str) -> (Pipeline, Errors) {
    let mut errors = Errors::default();
    let pipeline = crate::parse::parse(declaration.parse().unwrap(), &mut errors);
    (pipeline, errors)
}

#[track_caller]
pub fn valid(declaration: &str) -> Pipeline {
    let (pipeline, errors) = parsed(declaration);
    assert_eq!(errors.problems(), [""; 0]);
    pipeline
}

const EVERY_CONSTRUCT: &str = "
    hot<u8> -[a: queue(4, Fail).on_discard(f)]-> r#fn: map(g).skip_panics() -> @r#in;
    inlet<u8, R> -[b: match m { A => latest, _ => conflate(f) }]-> @b;
    s: open()? -> if c { f(_) -[i: latest]-> } else if d { g::<u8>() } -> zip([@b]) -> @c;
    interval(1) => -[t: latest]-> @t;
    fan_in(@r#in, @c, @t) -> split(f) => {
        -[l: latest_by(N, Wait, k)]-> lossless sink x on_own_thread: fold(0, f);
        -[r: queue(n, Wait)]-> fan_out => {
            -[p: coupled(2 * N)]-> sink y on_own_thread if a.b(): record(_);
            -[q: decoupled latest]-> sink z: for_each(drop);
        }
    }";

const STRANGERS: &str = "_ self Self crate é 'a 0 1.5 \"text\" $ # ! () [] {} ;";

fn leaves_and_groups(tokens: TokenStream) -> Vec<TokenTree> {
    let with_contents = tokens.into_iter().flat_map(|token| {
        let contents = match &token {
            TokenTree::Group(group) => leaves_and_groups(group.stream()),
            _ => Vec::new(),
        };
        contents.into_iter().chain([token])
    });
    with_contents.collect()
}

/// Drops, replaces or adds to about one token in `rarity`.
fn mutate(tokens: TokenStream, spares: &[TokenTree], rarity: usize, rng: &mut Rng) -> TokenStream {
    let mutated = tokens.into_iter().flat_map(|mut token| {
        if let TokenTree::Group(group) = &token {
            let contents = mutate(group.stream(), spares, rarity, rng);
            token = Group::new(group.delimiter(), contents).into();
        }
        let spare = &spares[rng.usize(..spares.len())];
        match rng.usize(..3 * rarity) {
            0 => vec![],
            1 => vec![spare.clone()],
            2 => vec![spare.clone(), token],
            _ => vec![token],
        }
    });
    mutated.collect()
}

#[test]
fn any_tokens_give_code_or_errors_and_never_a_panic() {
    const CASES: u64 = 2000;
    let original: TokenStream = EVERY_CONSTRUCT.parse().unwrap();
    let spares = leaves_and_groups(format!("{EVERY_CONSTRUCT} {STRANGERS}").parse().unwrap());
    let is_refused = |&seed: &u64| {
        let mut rng = Rng::with_seed(seed);
        let tokens = mutate(original.clone(), &spares, 1 << rng.u8(..10), &mut rng);
        let compile = || crate::compile(&format_ident!("lib"), tokens.clone());
        let output = std::panic::catch_unwind(std::panic::AssertUnwindSafe(compile));
        let output = output.unwrap_or_else(|_| panic!("seed {seed}: {tokens}"));
        output.to_string().contains("compile_error")
    };
    let refused = (0..CASES).filter(is_refused).count() as u64;
    // Both outcomes have to be common, or one half of the macro goes untried.
    assert!((CASES / 2..CASES * 19 / 20).contains(&refused), "{refused}");
}
