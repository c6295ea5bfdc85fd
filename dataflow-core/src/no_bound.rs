//! The error for an operator that is called on an edge before it has a bound.
//!
//! The compiler prints [`Publisher`](crate::Publisher)'s message for a missing method only if no
//! other trait has a method of that name. For `map`, `for_each` and the others that `Iterator` has
//! too, it lists unsatisfied bounds and names no fix. So the types that are mistaken for publishers
//! have hidden methods of those names, with a bound that nothing meets and that has a message.

use crate::{FanIn, Unbounded, Weighed};

#[diagnostic::on_unimplemented(
    message = "this edge has no bound",
    label = "an edge needs a bound and an overflow policy before anything can read it",
    note = "to queue items, add `.bounded(capacity!(1024), Wait)`, or another policy such as `DropOldest`",
    note = "to keep only the newest, add `.on_backpressure_latest()` or `.on_backpressure_latest_by(..)`"
)]
pub trait HasBound {
    fn impossible<O>(self) -> O;
}

#[diagnostic::on_unimplemented(
    message = "this fan-in has no bound",
    label = "its inputs need an edge to meet in",
    note = "add `.edge(\"name\").bounded(capacity!(1024), Wait)`"
)]
pub trait HasEdge {
    fn impossible<O>(self) -> O;
}

// The error quotes the line of the operator and that of the bound, so each stands by itself.
macro_rules! refuse_operators {
    (where $($unmet:tt)+) => {
        refuse_operators! { @each [$($unmet)+]
            collect(N)
            count()
            enumerate()
            filter(F)
            filter_map(F)
            flat_map(F)
            fold(A, F)
            for_each(F)
            inspect(F)
            last()
            map(F)
            scan(A, F)
            skip(N)
            skip_while(F)
            take(N)
            take_while(F)
            zip(P)
        }
    };
    (@each $unmet:tt $($operator:ident $arguments:tt)+) => {
        $(refuse_operators! { @one $unmet $operator $arguments })+
    };
    (@one [$($unmet:tt)+] $operator:ident($($argument:ident),*)) => {
        #[doc(hidden)]
        pub fn $operator<O, $($argument),*>(self, $(_: $argument),*) -> O where $($unmet)+ {
            self.impossible()
        }
    };
}

impl<T, R, K> Unbounded<T, R, K> {
    refuse_operators!(where Self: HasBound);
}

impl<T, R, K> Weighed<T, R, K> {
    refuse_operators!(where Self: HasBound);
}

impl<Input> FanIn<Input> {
    refuse_operators!(where Self: HasEdge);
}
