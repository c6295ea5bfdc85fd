use tick_fan_in::feed::{Outcome, Venue};
use tick_fan_in::market::{Decimal, Side, Tick, UnixNanos};
use tick_fan_in::wire::{FrameWriter, PriceAndSize};

use crate::support::{decoder, drain, read};

fn time() -> UnixNanos {
    UnixNanos::new(1_700_000_000_123_000_000).unwrap()
}

fn high() -> PriceAndSize {
    (Decimal::new(7_186_998, 0), Decimal::new(25, 2))
}

fn writer(venue: Venue) -> FrameWriter {
    FrameWriter::new(venue, "BTC", "JPY")
}

pub fn quote_frame(venue: Venue) -> String {
    let mut frame = String::new();
    writer(venue).quote(
        &mut frame,
        (Decimal::new(452, 9), Decimal::TEN),
        high(),
        time(),
        42,
    );
    frame
}

pub fn trade_frame(venue: Venue) -> String {
    let mut frame = String::new();
    writer(venue).trade(&mut frame, high(), Side::Buy, time(), 43);
    frame
}

#[test]
fn quotes_read_back() {
    for venue in Venue::ALL {
        let run = read(venue.format(), quote_frame(venue));
        let symbol = writer(venue).symbol().to_owned();
        assert_eq!(
            run.summary(),
            [format!("{symbol} 0.000000452@10 7186998@0.25")]
        );
        let quote = run.quote(0);
        assert_eq!(quote.listing.instrument.as_deref(), Some("BTC/JPY"));
        assert_eq!(quote.stamp.venue_time, Some(time()));
        assert_eq!(quote.stamp.sequence, (venue != Venue::Kraken).then_some(42));
    }
}

#[test]
fn trades_read_back_as_single_frames() {
    let received = UnixNanos::new(5);
    for venue in Venue::ALL {
        let mut decoder = decoder(venue.format());
        let outcome = decoder
            .push_frame(trade_frame(venue).as_bytes(), received)
            .unwrap();
        assert_eq!(outcome, Outcome::Trade);
        let [Tick::Trade(trade)] = &drain(&mut decoder).unwrap()[..] else {
            panic!("{venue:?}")
        };
        assert_eq!((trade.price, trade.size), high());
        assert_eq!(
            (trade.side, trade.id.as_deref()),
            (Some(Side::Buy), Some("43"))
        );
        assert_eq!(
            (trade.stamp.venue_time, trade.stamp.receive_time),
            (Some(time()), received)
        );
    }
}
