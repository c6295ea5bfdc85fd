use std::io::{self, Read, Write};

use flate2::write::GzEncoder;
use tick_fan_in::feed::{FeedSpec, Format};

use crate::support::{Scratch, assert_mentions};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 0).unwrap()
}

fn contents(name: &str, stored: &[u8]) -> io::Result<String> {
    let file = Scratch::new(name, stored);
    let mut source = FeedSpec {
        format: Format::Csv,
        path: file.path.clone(),
    }
    .open()
    .unwrap();
    let progress = source.progress();
    let mut text = String::new();
    source.read_to_string(&mut text)?;
    assert_eq!(
        [Some(progress.consumed()), progress.total()],
        [Some(stored.len() as u64); 2]
    );
    Ok(text)
}

#[test]
fn parses_specs() {
    let spec: FeedSpec = "OKX=data/day=1/btc.log.gz".parse().unwrap();
    assert_eq!(
        (spec.format, spec.name().as_str()),
        (Format::Okx, "btc.log.gz")
    );
    assert_eq!("csv=-".parse::<FeedSpec>().unwrap().name(), "stdin");
    for (text, expected) in [
        ("btc.log", "FORMAT=PATH"),
        ("okx=", "FORMAT=PATH"),
        (
            "ftx=btc.log",
            "`ftx` is not a format; the formats are binance, coinbase",
        ),
        ("c\u{1b}[2J=a.log", "`c\u{fffd}[2J` is not a format"),
        ("okx=wss://venue.example/ws", "is a WebSocket address"),
    ] {
        assert_mentions(text.parse::<FeedSpec>().unwrap_err(), expected);
    }
}

#[test]
fn unpacks_every_member_and_decodes_text() {
    let utf16: Vec<u8> = "\u{feff}né"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (name, stored) in [
        ("a.csv.GZ", [gzip("n"), gzip("é")].concat()),
        ("a.csv.zst", [zstd("n"), zstd("é")].concat()),
        ("a.csv", "\u{feff}né".into()),
        ("a.csv", utf16),
    ] {
        assert_eq!(contents(name, &stored).unwrap(), "né");
    }
}

#[test]
fn a_truncated_archive_is_an_error() {
    for (name, stored) in [
        ("a.gz", gzip("a few words")),
        ("a.zst", zstd("a few words")),
    ] {
        for end in 1..stored.len() {
            let error = contents(name, &stored[..end]).unwrap_err();
            assert_mentions(error, &format!("{name}: the file is truncated"));
        }
    }
}

#[test]
fn a_missing_file_or_a_folder_cannot_be_opened() {
    let file = Scratch::new("a.csv", "");
    for path in [
        file.path.with_file_name("b.csv"),
        file.path.parent().unwrap().to_owned(),
    ] {
        let expected = format!("{}: cannot be opened", path.display());
        assert_mentions(
            FeedSpec {
                format: Format::Csv,
                path,
            }
            .open()
            .err()
            .unwrap(),
            &expected,
        );
    }
}
