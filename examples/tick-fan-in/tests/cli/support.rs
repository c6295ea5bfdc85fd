use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A Binance quote, as a line.
pub fn quote(symbol: &str, bid: u64) -> String {
    let ask = bid + 1;
    format!(r#"{{"u":{bid},"s":"{symbol}","b":"{bid}","B":"1","a":"{ask}","A":"2"}}"#) + "\n"
}

/// Quotes of `ETHEUR` whose bids count from 1 to `last`.
pub fn quotes(last: u64) -> String {
    (1..=last).map(|bid| quote("ETHEUR", bid)).collect()
}

/// A Binance trade, as a line.
pub fn trade(price: u64) -> String {
    format!(r#"{{"e":"trade","s":"ETHEUR","t":{price},"p":"{price}","q":"3","m":true}}"#) + "\n"
}

/// A scratch folder that the binary runs in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap();
        self.read(name).lines().map(parse).collect()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let binary = std::env::var_os("CARGO_BIN_EXE_tick-fan-in").expect("cargo runs the tests");
        let mut command = Command::new(binary);
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &str) -> Process {
        Process::start(&mut self.command(arguments))
    }

    pub fn run(&self, arguments: &str) -> Finished {
        self.start(arguments).finish()
    }

    /// The report of a run that must succeed.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).report()
    }

    #[track_caller]
    pub fn await_lines(&self, name: &str, lines: usize) {
        eventually(|| self.read(name).matches('\n').count() >= lines);
    }
}

/// A running binary, which does not outlive a failed test.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn send(&mut self, input: &str) {
        let stdin = self.0.stdin.as_mut().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
    }

    /// Reads standard error up to a line that has `words`, and gives what follows them.
    #[track_caller]
    pub fn await_stderr(&mut self, words: &str) -> String {
        let unbuffered = BufReader::with_capacity(1, self.0.stderr.as_mut().unwrap());
        let mut earlier = String::new();
        for line in unbuffered.lines().map(Result::unwrap) {
            match line.split_once(words) {
                Some((_, rest)) => return rest.to_owned(),
                None => earlier += &line,
            }
        }
        panic!("it ended without {words:?}: {earlier}");
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: rustix::process::Signal) {
        let id = rustix::process::Pid::from_child(&self.0);
        rustix::process::kill_process(id, signal).unwrap();
    }

    #[cfg(unix)]
    pub fn press_ctrl_c(&self) {
        self.signal(rustix::process::Signal::INT);
    }

    /// Closes standard input, and waits for the end.
    pub fn finish(mut self) -> Finished {
        self.0.stdin = None;
        self.wait()
    }

    /// Waits for the end, with standard input still open.
    pub fn wait(mut self) -> Finished {
        let stdout = self.0.stdout.take();
        let stdout = std::thread::spawn(|| read_all(stdout));
        eventually(|| self.0.try_wait().unwrap().is_some());
        Finished {
            code: self.0.wait().unwrap().code(),
            stdout: stdout.join().unwrap(),
            stderr: read_all(self.0.stderr.take()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn read_all(pipe: Option<impl Read>) -> String {
    pipe.map_or_else(String::new, |pipe| std::io::read_to_string(pipe).unwrap())
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        sleep(Duration::from_millis(5));
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// The one JSON object of a success, whose ledger must balance with nothing left over.
    #[track_caller]
    pub fn report(&self) -> Value {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        let report = serde_json::from_str(&self.stdout).unwrap();
        assert_settled(&report);
        report
    }

    #[track_caller]
    pub fn assert_fails(&self, code: i32, words: &str) {
        assert_eq!((self.code, &*self.stdout), (Some(code), ""), "{self:?}");
        assert_mentions(&self.stderr, words);
    }
}

#[track_caller]
fn assert_settled(report: &Value) {
    for edge in list(&report["edges"]) {
        let discarded: u64 = edge["discarded"]
            .as_object()
            .unwrap()
            .values()
            .map(number)
            .sum();
        let gone = number(&edge["delivered"]) + discarded;
        assert_eq!(
            (number(&edge["offered"]), number(&edge["queued"])),
            (gone, 0),
            "{edge}"
        );
        assert!(
            number(&edge["high_water"]) <= number(&edge["capacity"]),
            "{edge}"
        );
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value
        .as_u64()
        .unwrap_or_else(|| panic!("{value} is no count"))
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The string `field` of each object, joined by spaces, with `-` for null.
pub fn column(objects: &[Value], field: &str) -> String {
    let cells = objects.iter().map(|it| it[field].as_str().unwrap_or("-"));
    cells.collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn edge<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut edges = list(&report["edges"]).iter();
    edges.find(|edge| edge["name"] == name).unwrap()
}
