//! The kinds of edge, and what can be told of their arguments before types are known.

use syn::{Expr, Ident, Lit};

/// A kind of edge.
#[derive(Debug, PartialEq)]
pub struct StoreKind {
    pub keyword: &'static str,
    /// The builder's method, which has the same parameters.
    pub method: &'static str,
    pub parameters: &'static [Parameter],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    Bound,
    Policy,
    Key,
    Merge,
}

use Parameter::{Bound, Key, Merge, Policy};

pub const QUEUE: StoreKind = StoreKind::new("queue", "bounded", &[Bound, Policy]);
pub const COUPLED: StoreKind = StoreKind::new("coupled", "coupled", &[Bound]);

pub const STORE_KINDS: &[StoreKind] = &[
    QUEUE,
    COUPLED,
    StoreKind::new("latest", "on_backpressure_latest", &[]),
    StoreKind::new(
        "latest_by",
        "on_backpressure_latest_by",
        &[Bound, Policy, Key],
    ),
    StoreKind::new("conflate", "conflate", &[Merge]),
    StoreKind::new("conflate_by", "conflate_by", &[Bound, Policy, Key, Merge]),
];

/// The one modifier after which the builder takes nothing but a queue's bound.
pub const WEIGHED: &str = "weighed";

impl StoreKind {
    const fn new(
        keyword: &'static str,
        method: &'static str,
        parameters: &'static [Parameter],
    ) -> Self {
        Self {
            keyword,
            method,
            parameters,
        }
    }

    /// An example of it, with `policy` if it takes one.
    pub fn example(&self, policy: &str) -> String {
        let examples = self.parameters.iter().map(|parameter| match parameter {
            Bound => "1024",
            Policy => policy,
            Key => "|item| key",
            Merge => "|pending, newer| ..",
        });
        match examples.collect::<Vec<_>>().join(", ") {
            arguments if arguments.is_empty() => self.keyword.to_owned(),
            arguments => format!("{}({arguments})", self.keyword),
        }
    }
}

impl Parameter {
    pub fn noun(self) -> &'static str {
        match self {
            Bound => "bound",
            Policy => "overflow policy",
            Key => "key function",
            Merge => "merge function",
        }
    }
}

/// The name of the policy that `expression` spells, if it spells one.
pub fn policy_name(expression: &Expr) -> Option<&Ident> {
    const OTHERS: [&str; 4] = ["DropNewest", "DropOldest", "Reject", "Fail"];
    match unwrapped(expression) {
        Expr::Call(call) => policy_name(&call.func),
        other => {
            last_segment(other).filter(|&name| waits(name) || OTHERS.iter().any(|p| name == p))
        }
    }
}

pub fn waits(policy: &Ident) -> bool {
    policy == "Wait" || policy == "WaitThenShed"
}

pub fn is_zero(expression: &Expr) -> bool {
    let Expr::Lit(literal) = unwrapped(expression) else {
        return false;
    };
    matches!(&literal.lit, Lit::Int(number) if number.base10_digits() == "0")
}

/// Whether it is a name in capitals, which by Rust's convention is a constant.
pub fn is_named_constant(expression: &Expr) -> bool {
    last_segment(unwrapped(expression))
        .is_some_and(|name| !name.to_string().contains(char::is_lowercase))
}

/// Whether it is arithmetic on literals and constants.
pub fn is_constant(expression: &Expr) -> bool {
    match unwrapped(expression) {
        Expr::Lit(_) | Expr::Const(_) => true,
        Expr::Binary(both) => is_constant(&both.left) && is_constant(&both.right),
        Expr::Cast(cast) => is_constant(&cast.expr),
        other => is_named_constant(other),
    }
}

fn last_segment(expression: &Expr) -> Option<&Ident> {
    match expression {
        Expr::Path(path) => Some(&path.path.segments.last()?.ident),
        _ => None,
    }
}

/// Without parentheses, or the invisible ones around another macro's argument.
fn unwrapped(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => unwrapped(&inner.expr),
        Expr::Group(inner) => unwrapped(&inner.expr),
        other => other,
    }
}
