/// Declares a [`Graph`](crate::Graph) as it would be drawn, with each bound and policy on its
/// arrow.
///
#[doc = include_str!("pipeline.md")]
#[macro_export]
macro_rules! pipeline {
    ($($declaration:tt)*) => {
        $crate::__pipeline::pipeline! { $crate $($declaration)* }
    };
}

/// What an expansion needs besides the builder.
pub mod support {
    pub use dataflow_macros::pipeline;

    use crate::Capacity;

    /// A bound named by a constant, of which a macro cannot tell the type.
    pub struct Constant<T>(pub T);

    impl Constant<usize> {
        /// The bound as a number.
        pub const fn get(self) -> usize {
            self.0
        }
    }

    impl Constant<Capacity> {
        /// The bound as a number.
        pub const fn get(self) -> usize {
            self.0.get()
        }
    }
}
