//! One fan-out, two promises: alerts miss nothing, and slow analytics never delays them.

use dataflow_ops::overload::{Rate, TokenBucket};
use dataflow_ops::prelude::*;

const PAYMENTS: u64 = 100_000;

#[derive(Clone, Copy)]
struct Payment {
    id: u64,
    cents: u64,
}

impl Payment {
    fn new(id: u64) -> Self {
        let cents = if id.is_multiple_of(1000) {
            5_000_000
        } else {
            2500
        };
        Self { id, cents }
    }
}

struct Report {
    alerts: Vec<u64>,
    analysed: u64,
    skipped: u64,
}

async fn run() -> Result<Report, Error> {
    let payments = from_iter(0..PAYMENTS).map(Payment::new);
    let [alerts, analytics] = payments.fan_out(["alerts", "analytics"]);

    // Coupled: if alerting falls behind, the source waits for it.
    let alerts = alerts
        .coupled(capacity!(1024))
        .filter(|payment| payment.cents > 1_000_000)
        .fold(Vec::new(), |mut ids, payment| {
            ids.push(payment.id);
            ids
        });

    // Decoupled: the warehouse takes 1,000 rows a second, and misses the rest.
    let warehouse = TokenBucket::new(Rate::per_second(capacity!(1000), capacity!(10)));
    let analytics = analytics
        .decoupled()
        .bounded(capacity!(100), DropOldest)
        .throttle(warehouse)
        .fold(0, |rows, _| rows + 1);

    let mut graph = Graph::new();
    let alerts = graph.sink("page", alerts);
    let analysed = graph.sink("warehouse", analytics);
    let mut running = graph.run()?;
    running.wait().await?;

    let ledger = running.snapshot();
    let analytics = ledger.edge("analytics").expect("the branch is an edge");
    Ok(Report {
        alerts: alerts.await?,
        analysed: analysed.await?,
        skipped: analytics.discarded[Reason::Overflow],
    })
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let report = run().await?;
    println!("{PAYMENTS} payments raised {} alerts", report.alerts.len());
    println!(
        "analytics took {} and skipped {}",
        report.analysed, report.skipped
    );
    Ok(())
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn every_alert_is_raised_and_what_analytics_misses_is_counted() {
    let report = run().await.unwrap();
    assert_eq!(report.alerts, Vec::from_iter((0..PAYMENTS).step_by(1000)));
    assert!(report.analysed >= 100 && report.skipped > 99_000);
    assert_eq!(report.analysed + report.skipped, PAYMENTS);
}
