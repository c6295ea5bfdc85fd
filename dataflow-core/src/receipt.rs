/// A source's claim on an item, which travels beside the item where closures never see it.
///
/// A record is done once its receipt and every share split from it have been settled. A sink
/// that finishes with an item settles its receipt, and so does a deliberate discard. Cancellation
/// and failure drop the receipt unsettled, which tells the source to deliver the record again.
///
/// `Default` is the empty receipt, which claims nothing. Sources that want no acknowledgement use
/// `()`, which costs nothing.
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
