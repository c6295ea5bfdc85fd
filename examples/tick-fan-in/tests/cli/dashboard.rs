use crate::served::*;
use crate::support::*;
use crate::venue::Venue;

#[track_caller]
fn assert_has_dashboard(served: &Served) {
    served.get("/").assert_is(200, "<html");
    let series = r#"dataflow_edge_offered_total{edge="latest"}"#;
    served.get("/metrics").assert_is(200, series);
}

#[test]
fn every_command_that_runs_the_graph_can_show_it() {
    let venue = Venue::new();
    let live = format!("live binance=ws://{}", venue.address());
    let spike = "spike --seconds 3600";
    for command in [
        spike,
        "--seconds 3600",
        "replay binance=-",
        &live,
        "serve --listen 0",
    ] {
        let process = Folder::new().start(&format!("{command} --dashboard 0 --json"));
        let served = Served::from(process);
        assert_has_dashboard(&served);
        assert_eq!(served.stop()["ending"], "drained", "{command}");
    }
}

#[test]
fn serve_has_it_at_its_own_address_with_its_own_counts_and_at_no_cost_in_rate() {
    let server = Served::start(&Folder::new(), "serve --rate 1");
    while server.post("binance", &quotes(1)).status == 202 {}
    assert_has_dashboard(&server);
    let metrics = server.get("/metrics");
    metrics.assert_is(200, r#"tick_fan_in_posts_total{status="429"} 1"#);
    metrics.assert_is(
        200,
        r#"dataflow_http_rejected_total{reason="rate_limit",class="normal"} 1"#,
    );
}

#[test]
fn an_address_in_use_fails_the_run() {
    let taken = Venue::new();
    let run = Folder::new().run(&format!("spike --json --dashboard {}", taken.address()));
    run.assert_fails(1, "the dashboard cannot listen");
}

#[test]
fn the_librarys_warnings_are_shown() {
    let command = "serve --queue 1 --lossless --consumer-delay 1h";
    let mut server = Served::start(&Folder::new(), command);
    while server.post_as("critical", "binance", &quotes(500)).status == 202 {}
    assert_mentions(
        &server.process.await_stderr("started losing items"),
        "posts",
    );
}
