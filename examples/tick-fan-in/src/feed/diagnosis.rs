//! Explains a feed that gave no ticks.

use super::{Cause, Format, Packed, Venue, csv, framing};

/// Enough to get past a recorder's preamble of book snapshots.
const MAX_HEAD_BYTES: usize = 1 << 20;

/// The first bytes of a feed, kept until it gives a tick.
#[derive(Default)]
pub(super) struct Head(Vec<u8>);

impl Head {
    pub fn extend(&mut self, chunk: &[u8]) {
        let room = MAX_HEAD_BYTES - self.0.len();
        self.0.extend_from_slice(&chunk[..chunk.len().min(room)]);
    }

    /// Why this is not `given` at all, if that shows.
    pub fn mismatch(&self, given: Format) -> Option<Cause> {
        if self.0.trim_ascii().is_empty() && self.0.len() < MAX_HEAD_BYTES {
            return Some(Cause::Empty);
        }
        Packed::recognise(&self.0).map(Cause::Packed).or_else(|| {
            let likely = self.resemblance(given).filter(|&likely| likely != given)?;
            Some(Cause::WrongFormat { given, likely })
        })
    }

    /// The format that this looks most like. A tie goes to `given`.
    pub fn resemblance(&self, given: Format) -> Option<Format> {
        if let [b'D', b'B', b'N', 1..=9, ..] = self.0[..] {
            return Some(Format::Dbn);
        }
        let lines = || self.0.split(|byte| matches!(byte, b'\n' | b'\r'));
        let frames: Vec<_> = lines()
            .filter_map(|line| framing::unwrap(line).ok()?)
            .collect();
        let votes = |venue| {
            let is_marked = |json: &str| marks(venue).iter().any(|mark| json.contains(mark));
            frames.iter().filter(|frame| is_marked(frame.json)).count()
        };
        Venue::ALL
            .into_iter()
            .map(|venue| (votes(venue), venue.format()))
            .filter(|&(votes, _)| votes > 0)
            .max_by_key(|&(votes, format)| (votes, format == given))
            .map(|(_, format)| format)
            .or_else(|| csv::has_header(lines()).then_some(Format::Csv))
    }
}

impl Format {
    /// The format that `frame` looks more like than this one, if any.
    pub fn rival(self, frame: &[u8]) -> Option<Self> {
        let mut head = Head::default();
        head.extend(frame);
        head.resemblance(self).filter(|&likely| likely != self)
    }
}

/// Fragments that are typical of a venue's frames, whatever their channel.
#[rustfmt::skip]
fn marks(venue: Venue) -> &'static [&'static str] {
    match venue {
        Venue::Binance => &[r#""stream":"#, r#""E":"#, r#""B":"#, r#""lastUpdateId":"#, r#""result":null"#],
        Venue::Coinbase => &[r#""product_id"#, r#""sequence_num":"#, r#""subscriptions""#],
        Venue::Kraken => &[
            r#""event":"heartbeat""#, r#""channel":"heartbeat""#, r#""channel":"status""#,
            r#""systemStatus""#, r#""channelName":"#, r#""time_in":"#, r#""bid_qty":"#, r#""qty":"#,
            r#","ticker",""#, r#","trade",""#, r#","spread",""#, r#","book-"#, r#","ohlc-"#,
        ],
        Venue::Okx => &[r#""arg":"#, r#""connId":"#],
        Venue::Bybit => &[r#""topic":"#, r#""conn_id":"#],
    }
}
