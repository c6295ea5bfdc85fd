//! Reads a `bookTicker` that is laid out just as Binance writes it, in one pass over its bytes.
//!
//! Most quotes are these. Anything else, be it only a space or a sign, is left to the JSON parser.

use crate::market::{Decimal, Level};

/// So many digits always fit a `u64`.
const MAX_DIGITS: usize = 19;

pub(super) struct BookTicker<'a> {
    pub symbol: &'a str,
    pub update_id: u64,
    /// The matching engine's. Spot has none.
    pub time: Option<u64>,
    pub bid: Level,
    pub ask: Level,
}

impl<'a> BookTicker<'a> {
    #[inline]
    pub fn scan(frame: &'a str) -> Option<Self> {
        let mut text = Cursor { frame, at: 0 };
        let is_wrapped = text.skip(br#"{"stream":""#).is_some();
        if is_wrapped {
            text.string()?;
            text.skip(br#","data":"#)?;
        }
        let is_named = text.skip(br#"{"e":"bookTicker","u":"#).is_some();
        if !is_named {
            text.skip(br#"{"u":"#)?;
        }
        let update_id = text.whole()?;
        if !is_named {
            text.skip(br#","e":"bookTicker""#);
        }
        text.skip(br#","s":""#)?;
        let symbol = text.string()?;
        if text.skip(br#","ps":""#).is_some() {
            text.string()?;
        }
        let bid = text.level(br#","b":""#, br#","B":""#)?;
        let ask = text.level(br#","a":""#, br#","A":""#)?;
        let mut time = None;
        if text.skip(br#","T":"#).is_some() {
            time = Some(text.whole()?);
            text.skip(br#","E":"#)?;
            text.whole()?;
        }
        text.skip(b"}")?;
        if is_wrapped {
            text.skip(b"}")?;
        }
        text.rest().is_empty().then_some(Self {
            symbol,
            update_id,
            time,
            bid,
            ask,
        })
    }
}

struct Cursor<'a> {
    frame: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.frame.as_bytes()[self.at..]
    }

    #[inline(always)]
    fn skip<const N: usize>(&mut self, expected: &[u8; N]) -> Option<()> {
        (self.rest().first_chunk()? == expected).then(|| self.at += N)
    }

    /// The rest of a string that has no escapes.
    #[inline(always)]
    fn string(&mut self) -> Option<&'a str> {
        let is_special = |&byte: &u8| matches!(byte, b'"' | b'\\' | ..b' ');
        let start = self.at;
        self.at += self.rest().iter().position(is_special)?;
        let string = self.frame.get(start..self.at)?;
        self.skip(b"\"").map(|()| string)
    }

    /// Appends a run of digits to `value`, and gives their number, if there are any.
    #[inline(always)]
    fn digits(&mut self, value: &mut u64) -> Option<usize> {
        let mut count = 0;
        for byte in self.rest().iter().take_while(|byte| byte.is_ascii_digit()) {
            *value = value.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
            count += 1;
        }
        self.at += count;
        (count > 0).then_some(count)
    }

    #[inline(always)]
    fn whole(&mut self) -> Option<u64> {
        // JSON allows no leading zero.
        let (mut value, is_plain) = (0, *self.rest().first()? != b'0');
        (self.digits(&mut value)? <= MAX_DIGITS && is_plain).then_some(value)
    }

    /// The rest of a string that is a number with no sign or exponent.
    #[inline(always)]
    fn decimal(&mut self) -> Option<Decimal> {
        let mut value = 0;
        let units = self.digits(&mut value)?;
        let scale = match self.skip(b".") {
            Some(()) => self.digits(&mut value)?,
            None => 0,
        };
        self.skip(b"\"")?;
        let (low, middle) = (value as u32, (value >> 32) as u32);
        (units + scale <= MAX_DIGITS)
            .then(|| Decimal::from_parts(low, middle, 0, false, scale as u32))
    }

    #[inline(always)]
    fn level(&mut self, price_key: &[u8; 6], size_key: &[u8; 6]) -> Option<Level> {
        self.skip(price_key)?;
        let price = self.decimal()?;
        self.skip(size_key)?;
        let size = Some(self.decimal()?);
        Some(Level { price, size })
    }
}
