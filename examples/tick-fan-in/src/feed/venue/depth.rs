//! Skips depth frames unparsed. They are most of a typical recording's bytes.

use crate::feed::Venue;

/// Whether `frame` opens as a depth frame and is all there.
///
/// Counting its brackets and quotes is enough to notice a frame that was cut short or has run into
/// the next. Any doubt leaves the frame to the parser.
#[inline]
pub(super) fn is_whole_depth_frame(venue: Venue, frame: &str) -> bool {
    let count = |byte| bytecount::count(frame.as_bytes(), byte);
    objects_in_depth_frame(venue, frame).is_some_and(|objects| {
        frame.ends_with('}')
            && [count(b'{'), count(b'}')] == [objects; 2]
            && count(b'[') == count(b']')
            && count(b'"') % 2 == 0
    })
}

fn objects_in_depth_frame(venue: Venue, frame: &str) -> Option<usize> {
    let after = |prefix: &str| frame.strip_prefix(prefix);
    match venue {
        Venue::Binance => {
            let stream = after(r#"{"stream":""#);
            let channel = stream.and_then(|it| it.get(memchr::memchr(b'@', it.as_bytes())?..));
            match channel {
                Some(channel) => channel.starts_with("@depth").then_some(2),
                None => after(r#"{"e":"depthUpdate""#).map(|_| 1),
            }
        }
        Venue::Coinbase => after(r#"{"type":"l2update""#)
            .or(after(r#"{"type":"snapshot""#))
            .map(|_| 1),
        Venue::Okx => after(r#"{"arg":{"channel":"books"#).map(|_| 3),
        Venue::Bybit => (!after(r#"{"topic":"orderbook."#)?.starts_with("1.")).then_some(2),
        // v1 names its channel last, and v2 has an object for each level.
        Venue::Kraken => None,
    }
}
