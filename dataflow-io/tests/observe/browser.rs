//! The page in headless Chromium. Set `SCREENSHOTS` to a folder to keep a picture of each test.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use dataflow_io::dashboard;
use dataflow_ops::Running;
use dataflow_ops::prelude::*;
use tokio::time::{sleep, timeout};

use crate::{HOSTILE, millis, overloaded};

/// The document once its scripts have run. Anything on the console fails the test, and that
/// includes whatever the content security policy has refused.
fn render(url: &str, name: &str) -> String {
    let profile = tempfile::tempdir().unwrap();
    let is_root = profile.path().metadata().unwrap().uid() == 0;
    let folder = std::env::var_os("SCREENSHOTS");
    let picture = folder.map(|folder| Path::new(&folder).join(format!("{name}.png")));
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
        ])
        .args([
            "--disable-sync",
            "--enable-logging=stderr",
            "--window-size=1440,1100",
        ])
        .args(["--virtual-time-budget=2500", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .args(picture.map(|picture| format!("--screenshot={}", picture.display())))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(url)
        .output()
        .expect("chromium starts; scripts/services installs it");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !log.contains(":CONSOLE"),
        "{log}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Opens the dashboard of `graph` once its verdict is `headline`.
async fn page_when(graph: &Running, headline: &'static str, name: &'static str) -> String {
    let serving = dashboard::serve(graph, 0).await.unwrap();
    let url = format!("http://{}/", serving.address());
    let news = format!("{url}?part=news");
    let is_due = move || {
        let news = ureq::get(&news)
            .call()
            .unwrap()
            .into_body()
            .read_to_string()
            .unwrap();
        news.contains(&format!(r#""headline":"{headline}""#)) && news.lines().count() > 3
    };
    let due = async {
        while !tokio::task::spawn_blocking(is_due.clone()).await.unwrap() {
            sleep(millis(200)).await;
        }
    };
    timeout(millis(120_000), due).await.unwrap();
    let page = tokio::task::spawn_blocking(move || render(&url, name));
    page.await.unwrap()
}

#[track_caller]
fn assert_has(page: &str, parts: &[&str]) {
    for part in parts {
        assert!(page.contains(part), "no {part} in\n{page}");
    }
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn an_overload_is_shown_and_a_hostile_name_stays_text() {
    let page = page_when(&overloaded(HOSTILE), "Falling behind", "overload").await;
    assert_has(
        &page,
        &[
            r#"<h1 id="headline">Falling behind</h1>"#,
            r#"<p class="answer critical">check → save</p>"#,
            r#"class="card stages bottleneck critical""#,
            "dropped by <code>&lt;img src=x onerror=alert(1)&gt;",
            "Expire stale items",
        ],
    );
    assert_eq!(page.matches("<canvas").count(), 4);
    assert!(!page.contains("<img"), "{page}");
}

#[tokio::test]
#[ignore = "needs chromium"]
async fn forty_feeds_fit_on_the_page() {
    let feed = |number| {
        let socket = interval(format!("socket-{number}"), millis(200));
        let frames = socket.bounded(capacity!(64), DropOldest);
        frames.map(drop).named("decode")
    };
    let merged = fan_in((0..40).map(feed)).edge("merged");
    let mut graph = Graph::new();
    graph.sink("book", merged.bounded(capacity!(16), Wait).count());
    let page = page_when(&graph.run().unwrap(), "Healthy", "feeds").await;
    assert_has(&page, &[">socket-…</span>", "×40", ">socket-39</button>"]);
    assert_eq!(page.matches(r#"class="card "#).count(), 5);
}
