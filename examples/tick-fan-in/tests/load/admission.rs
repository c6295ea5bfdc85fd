//! `serve` at ten times what it admits.

use std::thread::sleep;
use std::time::Duration;

use bytesize::ByteSize;
use serde_json::Value;

use crate::hey::{Hey, Seen};
use crate::memory;
use crate::served::Served;
use crate::support::*;

pub const RATE: u64 = 100;
pub const BURST: u64 = 50;
const SECONDS: u64 = 10;
const CLASSES: [&str; 3] = ["low", "normal", "critical"];

/// Offers each class its rate, if that is not zero, and checks memory and every count.
fn overload(options: &str, rates: [u64; 3]) -> [Seen; 3] {
    let server = Served::start(&Folder::new(), &format!("serve {options}"));
    let start = |class: usize| {
        (rates[class] > 0).then(|| Hey::start(&server, CLASSES[class], rates[class], SECONDS))
    };
    let clients = [0, 1, 2].map(start);
    sleep(Duration::from_secs(SECONDS / 4));
    let warm = memory::peak(&server);
    let seen = clients.map(|client| client.map(Hey::finish).unwrap_or_default());
    for (class, seen) in CLASSES.iter().zip(&seen).filter(|it| it.1.total() > 0) {
        println!("\n{class}: {:?} in {:.2} s", seen.by_status, seen.seconds);
    }
    memory::assert_flat(&server, warm, ByteSize::mib(1));
    check_metrics(&server.get("/metrics").text, &seen);
    check_report(&server.stop(), &seen);
    seen
}

fn check_metrics(metrics: &str, seen: &[Seen; 3]) {
    for (class, seen) in CLASSES.iter().zip(seen) {
        for (reason, status) in [("rate_limit", 429), ("shed", 503)] {
            let (labels, count) = (
                format!(r#"reason="{reason}",class="{class}""#),
                seen.count(status),
            );
            assert_mentions(
                metrics,
                &format!("dataflow_http_rejected_total{{{labels}}} {count}\n"),
            );
        }
    }
}

fn check_report(report: &Value, seen: &[Seen; 3]) {
    let all = |status| seen.iter().map(|class| class.count(status)).sum::<u64>();
    let total: u64 = seen.iter().map(Seen::total).sum();
    assert_eq!(all(202) + all(429) + all(503), total);
    for status in [202, 429, 503] {
        assert_eq!(report["posts"][status.to_string()], all(status));
    }
    for (class, seen) in CLASSES.iter().zip(seen) {
        let rejected = |reason| report["rejected"][reason][class].as_u64().unwrap_or(0);
        assert_eq!(rejected("rate_limit"), seen.count(429), "{class}");
        assert_eq!(rejected("shed"), seen.count(503), "{class}");
    }
    // The report has been checked to balance, so each of these was delivered or superseded.
    assert_eq!(edge(report, "posts")["delivered"], all(202));
    assert_eq!(edge(report, "latest")["offered"], all(202));
}

pub fn assert_admits_the_rate(seen: &[Seen]) {
    let seconds = seen.iter().map(|class| class.seconds).fold(0.0, f64::max);
    let due = RATE as f64 * seconds + BURST as f64;
    let admitted = seen.iter().map(|class| class.count(202)).sum::<u64>() as f64;
    let offered = seen.iter().map(Seen::total).sum::<u64>() as f64;
    let times = offered / seconds / RATE as f64;
    println!("offered {times:.1} times the rate; admitted {admitted} of {due:.0} due");
    assert!(times > 2.0, "the machine is too busy to make the load");
    assert!((admitted / due - 1.0).abs() < 0.05);
}

#[test]
#[ignore = "needs hey"]
fn it_admits_the_rate_and_the_burst() {
    let seen = overload(&format!("--rate {RATE} --burst {BURST}"), [0, 10 * RATE, 0]);
    assert_admits_the_rate(&seen);
    assert_eq!(seen[1].count(503), 0);
}

#[test]
#[ignore = "needs hey"]
fn a_flood_of_low_posts_takes_only_what_the_others_leave() {
    let rates = [10 * RATE - RATE / 2, RATE / 4, RATE / 4];
    let seen = overload(&format!("--rate {RATE} --burst {BURST}"), rates);
    assert_admits_the_rate(&seen);
    let [low, normal, critical] = seen.each_ref().map(Seen::admitted_share);
    assert!(low < 0.2 && normal == 1.0 && critical == 1.0);
}

#[test]
#[ignore = "needs hey"]
fn behind_a_slow_book_low_posts_are_shed_first_and_critical_ones_never() {
    let delay = 1_000_000 / RATE;
    let options = format!("--rate 100000 --lossless --consumer-delay {delay}us --queue 256");
    let seen = overload(&options, [4 * RATE, 6 * RATE - RATE / 4, RATE / 4]);
    let [low, normal, critical] = seen.each_ref().map(Seen::admitted_share);
    println!("admitted: {low:.3} of low, {normal:.3} of normal, {critical:.3} of critical");
    assert!(2.0 * low < normal && normal < 0.5 && critical == 1.0);
}
