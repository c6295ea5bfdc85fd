//! The load generator, which records every request.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::thread::{JoinHandle, spawn};

use crate::served::Served;
use crate::support::quotes;

/// Each worker keeps a connection, and makes at most this many requests a second.
const WORKER_RATE: u64 = 25;

pub struct Hey(JoinHandle<String>);

/// What the client saw.
#[derive(Debug, Default)]
pub struct Seen {
    pub by_status: BTreeMap<u16, u64>,
    /// From the start of the first request to the end of the last.
    pub seconds: f64,
}

impl Hey {
    /// Posts one quote at a time, at about `rate` a second.
    pub fn start(server: &Served, priority: &str, rate: u64, seconds: u64) -> Self {
        let workers = rate / WORKER_RATE;
        let options = format!("-o csv -m POST -t 0 -z {seconds}s -c {workers} -q {WORKER_RATE}");
        let hey = Command::new("hey")
            .args(options.split(' '))
            .args(["-H", &format!("X-Priority: {priority}"), "-d", &quotes(1)])
            .arg(server.url("/ticks/binance"))
            .stdout(Stdio::piped())
            .spawn()
            .expect("hey is installed");
        Self(spawn(|| {
            let output = hey.wait_with_output().unwrap();
            assert!(output.status.success());
            String::from_utf8(output.stdout).unwrap()
        }))
    }

    pub fn finish(self) -> Seen {
        let csv = self.0.join().unwrap();
        let mut rows = csv.lines().map(|line| Vec::from_iter(line.split(',')));
        let header = rows.next().unwrap();
        let [status, start, time] = ["status-code", "offset", "response-time"]
            .map(|name| header.iter().position(|&it| it == name).unwrap());
        let (mut seen, mut first, mut last) = (Seen::default(), f64::MAX, 0.0_f64);
        for row in rows.filter(|row| row.len() == header.len()) {
            *seen
                .by_status
                .entry(row[status].parse().unwrap())
                .or_default() += 1;
            let [start, time]: [f64; 2] = [start, time].map(|it| row[it].parse().unwrap());
            (first, last) = (first.min(start), last.max(start + time));
        }
        seen.seconds = last - first;
        seen
    }
}

impl Seen {
    pub fn count(&self, status: u16) -> u64 {
        self.by_status.get(&status).copied().unwrap_or(0)
    }

    pub fn total(&self) -> u64 {
        self.by_status.values().sum()
    }

    pub fn admitted_share(&self) -> f64 {
        self.count(202) as f64 / self.total() as f64
    }
}
