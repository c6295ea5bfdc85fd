//! A venue adds a message type, a field or an enum value, and the feed goes on.

use tick_fan_in::feed::Venue;

use crate::support::{read, read_lines};
use crate::wire::{quote_frame, trade_frame};

#[test]
fn a_new_message_type_is_skipped() {
    let news = [
        r#"{"e":"novel","type":"novel","channel":"novel","topic":"novel.X","s":{},"b":1.5,"data":[1,"two",null]}"#,
        r#"{"arg":{"channel":"novel"},"data":[{"ts":[],"px":{},"symbol":7,"bids":[1,{}],"asks":{},"a":"x"}]}"#,
        r#"[9,{"a":true},"novel","A/USD"]"#,
        "{}",
        "[]",
    ];
    for venue in Venue::ALL {
        let run = read_lines(venue.format(), &[&news.join("\n"), &quote_frame(venue)]);
        assert_eq!(run.tally(), [1, 0, 5, 0], "{venue:?}: {:?}", run.samples);
    }
}

#[test]
fn a_new_field_is_ignored() {
    for venue in Venue::ALL {
        for frame in [quote_frame(venue), trade_frame(venue)] {
            let extended = frame.replace('}', r#","novel":{"b":[1e999,"}"]}}"#);
            assert_eq!(read(venue.format(), extended), read(venue.format(), frame));
        }
    }
}

#[test]
fn a_new_side_costs_only_the_side() {
    for venue in Venue::ALL {
        let frame = ["\"buy\"", "\"sell\"", "\"Buy\"", "false"]
            .iter()
            .fold(trade_frame(venue), |frame, side| {
                frame.replace(side, "\"auction\"")
            });
        let summary = read(venue.format(), frame).summary();
        assert!(summary[0].ends_with(" - 7186998@0.25"), "{summary:?}");
    }
}
