//! The last top of book of each listing, which deltas build on.

use super::SideFields;
use super::array::{Levels, Tuple};
use crate::feed::error::Reject;
use crate::market::{Decimal, Level, ListingId};

/// A delta is relative to its own channel, even in a feed that carries both.
#[derive(Clone, Copy)]
pub(super) enum Channel {
    Ticker,
    Book,
}

#[derive(Default)]
pub(super) struct Tops {
    /// By listing, then by channel.
    tops: Vec<[Top; 2]>,
    /// What the current frame has overwritten, in case it turns out to be malformed.
    undo: Vec<(usize, Channel, Top)>,
}

impl Tops {
    pub fn edit(&mut self, listing: ListingId, channel: Channel) -> &mut Top {
        let index = listing.index() as usize;
        if index >= self.tops.len() {
            self.tops.resize_with(index + 1, Default::default);
        }
        let top = &mut self.tops[index][channel as usize];
        self.undo.push((index, channel, *top));
        top
    }

    pub fn end_frame(&mut self, keep_edits: bool) {
        if !keep_edits {
            for &(index, channel, top) in self.undo.iter().rev() {
                self.tops[index][channel as usize] = top;
            }
        }
        self.undo.clear();
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Top {
    pub bid: Best,
    pub ask: Best,
}

impl Top {
    pub fn patch(&mut self, bid: SideFields<'_>, ask: SideFields<'_>) -> Result<(), Reject> {
        self.bid.patch(bid)?;
        self.ask.patch(ask)
    }

    /// After a snapshot, what was never sent is known to be empty.
    pub fn mark_known(&mut self) {
        (self.bid.is_known, self.ask.is_known) = ([true; 2], [true; 2]);
    }

    pub fn is_known(&self) -> bool {
        [self.bid.is_known, self.ask.is_known] == [[true; 2]; 2]
    }
}

/// One side. A delta may change the price or the size alone.
#[derive(Clone, Copy, Default)]
pub(super) struct Best {
    price: Option<Decimal>,
    size: Option<Decimal>,
    /// Whether the price and the size have been sent at all.
    is_known: [bool; 2],
}

impl Best {
    pub fn level(self) -> Option<Level> {
        Level::of(self.price, self.size)
    }

    fn patch(&mut self, [price, size]: SideFields<'_>) -> Result<(), Reject> {
        let parts = [(&mut self.price, price), (&mut self.size, size)];
        for ((value, field), is_known) in parts.into_iter().zip(&mut self.is_known) {
            if !field.is_absent() {
                (*value, *is_known) = (field.decimal()?, true);
            }
        }
        Ok(())
    }

    /// Becomes the level in `[[price, size]]`, or empty with that list.
    pub fn replace(&mut self, levels: &Levels<'_>) -> Result<(), Reject> {
        if !levels.is_absent() {
            (self.price, self.size) = (None, None);
        }
        self.apply(levels)
    }

    /// Applies `[[price, size], ...]`, where a size of zero deletes that price. The deletion of
    /// the old best may come before or after its successor.
    pub fn apply(&mut self, changes: &Levels<'_>) -> Result<(), Reject> {
        if changes.is_absent() {
            return Ok(());
        }
        for change in &changes.get()?.0 {
            let Tuple([price, size]) = change.get()?;
            let (price, size) = (
                price.required_decimal("price")?,
                size.required_decimal("size")?,
            );
            if !size.is_zero() {
                *self = Self {
                    price: Some(price),
                    size: Some(size),
                    is_known: [true; 2],
                };
            } else if self.price == Some(price) {
                (self.price, self.size) = (None, None);
            }
        }
        Ok(())
    }
}
