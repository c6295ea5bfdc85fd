use std::io::Write;
use std::process::{Command, Stdio};

use dataflow_io::prometheus::client::encoding::prometheus_text;
use dataflow_ops::Reason;

use crate::metrics::{exported, metric_names, registry, scrape_of_everything};
use crate::{HOSTILE, millis, overloaded};

const RULES: &str = include_str!("../../alerts/dataflow.rules.yml");

#[track_caller]
fn promtool(arguments: &str, input: &str) {
    let mut promtool = Command::new("promtool")
        .args(arguments.split(' '))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/alerts"))
        .stdin(Stdio::piped())
        .spawn()
        .expect("promtool starts; scripts/services installs it");
    let stdin = promtool.stdin.take();
    stdin.unwrap().write_all(input.as_bytes()).unwrap();
    assert!(promtool.wait().unwrap().success(), "promtool {arguments}");
}

#[test]
#[ignore = "needs promtool"]
fn the_rules_are_valid_and_pass_their_tests() {
    promtool("check rules --lint-fatal dataflow.rules.yml", "");
    promtool("test rules dataflow.test.yml", "");
}

#[tokio::test(start_paused = true)]
#[ignore = "needs promtool"]
async fn the_metrics_parse_and_keep_to_the_conventions() {
    let running = overloaded(HOSTILE);
    let registry = registry(&running);
    tokio::time::sleep(millis(300)).await;
    // Its linter reads only the older of the two text formats.
    let mut scrape = String::new();
    prometheus_text::encode(&mut scrape, &registry).unwrap();
    assert!(scrape.contains("onerror"));
    promtool("check metrics", &scrape);
}

#[tokio::test(start_paused = true)]
async fn every_metric_that_a_rule_uses_is_exported() {
    let scrape = scrape_of_everything("ticks").await;
    let (used, exported) = (metric_names(RULES), exported(&scrape));
    assert!(used.contains("dataflow_partition_lag_records"));
    assert_eq!(used.difference(&exported).next(), None);
}

#[test]
fn a_stage_alerts_for_each_reason_that_is_a_loss() {
    let of_stages = || {
        RULES
            .lines()
            .filter(|line| line.contains("stage_discarded"))
    };
    for reason in Reason::ALL {
        let alerts = of_stages().any(|rule| rule.contains(reason.as_str()));
        assert_eq!(alerts, reason.is_loss(), "{reason}");
    }
}

#[test]
fn every_alert_has_a_test_and_a_section_in_the_manual() {
    let tests = include_str!("../../alerts/dataflow.test.yml");
    let manual = include_str!("../../../docs/operations.md");
    let alerts: Vec<_> = RULES.split("- alert: ").skip(1).collect();
    assert!(!alerts.is_empty());
    for alert in alerts.iter().filter_map(|rule| rule.lines().next()) {
        assert!(tests.contains(&format!("alertname: {alert}\n")), "{alert}");
        assert!(manual.contains(&format!("### {alert}\n")), "{alert}");
    }
}
