//! The receipt of an item that has two origins: an outer item, and an inner stream.

use dataflow_core::Receipt;

/// Marks a [`Receipt`] that claims something, as every one but `()` does. With it, a stream that
/// has such receipts can be an inner stream.
pub trait Claiming: Receipt {}

#[cfg(feature = "testkit")]
impl Claiming for crate::testkit::Claim {}

/// The receipt of an inner stream, which can be joined to an `Outer` one: either is `()`, or both
/// are of one type.
#[diagnostic::on_unimplemented(
    message = "an inner stream with `{Self}` receipts cannot run inside a stream with `{Outer}` receipts",
    note = "the two must be of one type, or one of them `()`",
    note = "a receipt type of your own needs `impl Claiming for {Self} {{}}`"
)]
pub trait Nests<Outer>: Receipt {
    /// The receipt that claims both.
    type Joined: Receipt;

    /// Joins this receipt and a share of `outer`.
    fn within(self, outer: &mut Outer) -> Self::Joined;
}

impl<Outer: Receipt> Nests<Outer> for () {
    type Joined = Outer;

    #[inline(always)]
    fn within(self, outer: &mut Outer) -> Outer {
        outer.split()
    }
}

impl<R: Claiming> Nests<()> for R {
    type Joined = R;

    #[inline(always)]
    fn within(self, (): &mut ()) -> R {
        self
    }
}

impl<R: Claiming> Nests<R> for R {
    type Joined = R;

    #[inline(always)]
    fn within(mut self, outer: &mut R) -> R {
        self.join(outer.split());
        self
    }
}
