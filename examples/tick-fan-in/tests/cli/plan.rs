use serde_json::Value;

use crate::support::{Folder, assert_mentions, edge, list, number, quotes};

fn plan(arguments: &str) -> Value {
    let finished = Folder::new().run(&format!("plan --json {arguments}"));
    serde_json::from_str(&finished.stdout).unwrap()
}

#[test]
fn the_plan_states_the_bounds_that_a_run_has() {
    let folder = Folder::new().with("a.log", quotes(3));
    for flags in ["", "--lossless"] {
        let plan = plan(&format!("--feeds 2 {flags}"));
        let run = folder.report(&format!("replay binance=a.log binance=a.log {flags}"));
        for name in ["latest", "trades"] {
            let node = list(&plan["nodes"])
                .iter()
                .find(|node| node["name"] == name)
                .unwrap();
            assert_eq!(
                node["role"]["edge"]["capacity"],
                edge(&run, name)["capacity"]
            );
        }
    }
}

#[test]
fn the_plan_gives_the_worst_case_and_a_diagram() {
    let report = plan("--lossless --feeds 10 --book-rate 1280");
    assert_eq!(number(&report["items"]), 2 * 10 * 256);
    assert_eq!(report["paths"][0]["waits"][0][1]["secs"], 2);
    let diagram = report["mermaid"].as_str().unwrap();
    assert_mentions(diagram, "feed x10");
    assert_mentions(diagram, "trades<br>10 x 256, wait");
}
