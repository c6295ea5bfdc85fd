/// A source's claim on an item, which travels beside the item where closures never see it.
///
/// A record is done once its receipt and every share split from it have been settled. A sink
/// that finishes with an item settles its receipt, and so does a deliberate discard. Cancellation
/// and failure drop the receipt unsettled, which tells the source to deliver the record again.
///
/// `Default` is the empty receipt, which claims nothing. Sources that want no acknowledgement use
/// `()`, which costs nothing. Any other type should also be marked as [`Claiming`].
pub trait Receipt: Default {
    /// Makes another share of this claim, for when one item becomes several.
    #[must_use = "a share that is dropped leaves its record unsettled"]
    fn split(&mut self) -> Self;

    /// Takes over `other`'s claim, for when several items become one.
    fn join(&mut self, other: Self);

    /// Reports this share as done.
    fn settle(self);
}

impl Receipt for () {
    #[inline]
    fn split(&mut self) {}

    #[inline]
    fn join(&mut self, (): ()) {}

    #[inline]
    fn settle(self) {}
}

/// Marks a [`Receipt`] that claims something, as every one but `()` does. Give your own receipt
/// type `impl Claiming for Mine {}`, and a stream with such receipts can run inside another, as in
/// `concat_map`. An outer stream's receipts need nothing.
pub trait Claiming: Receipt {}

/// The receipt of an inner stream, which can be joined to an `Outer` one: either is `()`, or both
/// are of one type. It follows from [`Claiming`], so there is no need to implement it.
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
