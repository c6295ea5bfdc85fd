use std::time::Duration;

use dataflow_ops::Refreshed;
use dataflow_ops::testkit::idle;
use tokio::time::sleep;

use crate::live_tasks;

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test(start_paused = true)]
async fn readers_keep_the_last_good_value_through_failures_and_stalls() {
    let mut attempt = 0;
    let rate = Refreshed::spawn(0, MINUTE, move || {
        attempt += 1;
        async move {
            match attempt {
                2 => Err("the bank is closed"),
                3 => panic!("a bad file"),
                5 => std::future::pending().await,
                _ => Ok(attempt),
            }
        }
    });
    idle().await;
    let mut seen = Vec::new();
    for _ in 0..7 {
        let reading = rate.get();
        seen.push((*reading, reading.failures(), reading.error().is_some()));
        sleep(MINUTE).await;
    }
    let good = (4, 2, false);
    assert_eq!(
        seen,
        [
            (0, 0, false),
            (1, 0, false),
            (1, 1, true),
            (1, 2, true),
            good,
            good,
            good
        ]
    );
    assert_eq!(
        (rate.get().refreshes(), rate.get().age().as_secs()),
        (2, 180)
    );

    drop(rate);
    idle().await;
    assert_eq!(live_tasks(), 0);
}
