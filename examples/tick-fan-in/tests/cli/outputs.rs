use std::fs::{self, File};

use crate::support::*;

#[test]
fn an_input_is_never_overwritten() {
    let rates = "Date,USD\n2024-01-02,1.1\n";
    let folder = Folder::new().with("a.log", quotes(1)).with("fx.csv", rates);
    fs::hard_link(folder.path("a.log"), folder.path("link")).unwrap();
    for output in ["--out ./a.log", "--trades-out link", "--out fx.csv"] {
        let run = folder.run(&format!("replay binance=a.log --fx fx.csv {output}"));
        run.assert_fails(2, "is both input and output");
    }
    let mut redirected = folder.command("replay binance=- --out a.log");
    redirected.stdin(File::open(folder.path("a.log")).unwrap());
    let run = Process::start(&mut redirected).finish();
    run.assert_fails(2, "is both input and output");

    assert_eq!(folder.read("a.log"), quotes(1));
    assert_eq!(folder.read("fx.csv"), rates);
}

#[test]
fn a_mistyped_feed_leaves_the_output_alone() {
    let folder = Folder::new().with("q", "yesterday");
    let run = folder.run("replay binance=missing.log --out q");
    run.assert_fails(1, "missing.log");
    assert_eq!(folder.read("q"), "yesterday");
}

#[test]
fn an_output_that_cannot_be_created_fails_the_run() {
    let folder = Folder::new().with("a.log", quotes(1));
    let run = folder.run("replay binance=a.log --out missing/q");
    run.assert_fails(1, "missing/q: cannot be written");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_run() {
    let folder = Folder::new().with("a.log", quotes(1) + &trade(1));
    for option in ["--out", "--trades-out"] {
        let run = folder.run(&format!("replay binance=a.log {option} /dev/full"));
        run.assert_fails(1, "error: /dev/full: cannot be written");
    }
    let mut command = folder.command("replay binance=a.log");
    command.stdout(File::create("/dev/full").unwrap());
    let run = Process::start(&mut command).finish();
    run.assert_fails(1, "the report cannot be written");
}

fn with_stdout_closed(arguments: &str) -> Finished {
    let folder = Folder::new();
    let mut process = folder.start(arguments);
    process.0.stdout = None;
    process.send(&quotes(1));
    process.finish()
}

#[test]
fn a_report_that_nobody_reads_is_no_failure() {
    for arguments in ["replay binance=-", "replay binance=- --json"] {
        let run = with_stdout_closed(arguments);
        assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_that_closes_fails_the_run() {
    let folder = Folder::new().with("a.log", quotes(5000));
    let mut process = folder.start("replay binance=a.log --lossless --out /dev/stdout");
    let mut pipe = process.0.stdout.take().unwrap();
    std::io::Read::read_exact(&mut pipe, &mut [0]).unwrap();
    drop(pipe);
    process
        .finish()
        .assert_fails(1, "/dev/stdout: cannot be written");
}
