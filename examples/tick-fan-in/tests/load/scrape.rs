//! A real Prometheus server.

use std::process::{Command, Stdio};

use serde_json::Value;
use test_servers::free_port;
use ureq::Agent;

use crate::hey::Hey;
use crate::served::Served;
use crate::support::*;

#[test]
#[ignore = "needs hey and prometheus"]
fn prometheus_counts_what_the_client_saw() {
    let server = Served::start(&Folder::new(), "serve --rate 100");
    let job = format!(
        "{{job_name: serve, static_configs: [{{targets: ['{}']}}]}}",
        server.address
    );
    let settings = format!("{{global: {{scrape_interval: 1s}}, scrape_configs: [{job}]}}");
    let folder = Folder::new().with("prometheus.yml", settings);
    let address = format!("127.0.0.1:{}", free_port());
    let _prometheus = test_servers::Process::start(
        Command::new("prometheus")
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
            .arg(format!("--web.listen-address={address}"))
            .current_dir(folder.path(""))
            .stderr(Stdio::null()),
    );
    let seen = Hey::start(&server, "normal", 1000, 3).finish();
    assert!(seen.count(202) > 0 && seen.count(429) > 0);

    let client: Agent = Agent::config_builder().proxy(None).build().into();
    let ask = |query: &str| -> Option<u64> {
        let request = client.get(format!("http://{address}/api/v1/query"));
        let answer = request.query("query", query).call().ok()?;
        let answer: Value = serde_json::from_reader(answer.into_body().as_reader()).unwrap();
        answer["data"]["result"][0]["value"][1]
            .as_str()?
            .parse()
            .ok()
    };
    println!();
    for (query, expected) in [
        ("up", 1),
        ("sum(tick_fan_in_posts_total)", seen.total()),
        (r#"tick_fan_in_posts_total{status="202"}"#, seen.count(202)),
        (
            r#"dataflow_edge_offered_total{edge="latest"}"#,
            seen.count(202),
        ),
        ("sum(dataflow_http_rejected_total)", seen.count(429)),
    ] {
        test_servers::eventually(query, || ask(query).filter(|&value| value == expected));
        println!("{query} = {expected}");
    }
}
