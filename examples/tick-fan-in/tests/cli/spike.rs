use serde_json::Value;

use crate::support::*;

fn total(objects: &Value, field: &str) -> u64 {
    list(objects).iter().map(|it| number(&it[field])).sum()
}

#[test]
fn a_burst_leaves_memory_flat_and_every_drop_counted() {
    let report = Folder::new().report("spike --seconds 1.5");
    let (latest, trades) = (edge(&report, "latest"), edge(&report, "trades"));

    assert_eq!(list(&report["feeds"]).len(), 40);
    assert_eq!(total(&report["feeds"], "malformed"), 0);
    assert_eq!(latest["offered"], total(&report["feeds"], "quotes"));
    assert_eq!(trades["delivered"], total(&report["feeds"], "trades"));
    // 2,500 frames a second, and eight times that for two fifths of the run.
    let wild = number(&report["feeds"][0]["quotes"]) + number(&report["feeds"][0]["trades"]);
    assert!(wild.abs_diff(14_250) < 500, "{wild}");

    let superseded = number(&latest["discarded"]["superseded"]);
    assert!(superseded > 0);
    assert_eq!(total(&report["timeline"], "discarded"), superseded);
    assert!(list(&report["timeline"]).len() <= 10);

    let instruments = number(&report["instruments"]);
    assert_eq!(list(&report["book"]).len() as u64, instruments);
    assert_eq!(report["final_prices_lost"], 0);
    assert_eq!(report["fx"]["converted"], instruments);
    assert!(number(&latest["high_water"]) <= instruments);
    assert!(number(&report["peak_rss_bytes"]) < 32 << 20);

    let ages = ["p50", "p99", "max"].map(|quantile| number(&report["age_us"][quantile]));
    assert!(ages[0] > 0 && ages.is_sorted(), "{ages:?}");
}

#[test]
fn on_the_same_load_a_channel_piles_up_and_a_slot_loses_prices() {
    let report = Folder::new().report("spike --seconds 1 --compare");
    let channel = &report["compare"]["unbounded_channel"];
    let slot = &report["compare"]["single_slot"];
    for rival in [channel, slot] {
        let offered = total(&rival["timeline"], "offered");
        assert_eq!(edge(&report, "latest")["offered"], offered);
    }
    assert_eq!(report["final_prices_lost"], 0);
    assert_eq!(channel["final_prices_lost"], 0);
    assert_eq!(channel["discarded"], 0);
    assert!(number(&channel["peak_backlog"]) > number(&report["peak_backlog"]));
    assert_eq!(slot["peak_backlog"], 1);
    assert!(number(&slot["final_prices_lost"]) > 0);
}

#[test]
fn spike_is_the_default_command() {
    let folder = Folder::new();
    let plain = folder.run("--seconds 0.1");
    assert_eq!(plain.code, Some(0));
    assert_mentions(&plain.stdout, "Final prices lost  0 of ");
    let compared = folder.run("--seconds 0.1 --compare");
    assert_mentions(&compared.stdout, "its size");
}
