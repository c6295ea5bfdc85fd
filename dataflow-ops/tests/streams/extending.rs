//! What core promises to a step, a consumer, a receipt or an error of the user's own.

use std::error::Error as _;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll};

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, idle, probe_publisher, probe_subscriber};
use dataflow_ops::{
    Accept, Consumer, ErrorKind, Outcome, Receipt, Step, Stepped, Terminal, Verdict,
    inlet_with_receipts,
};

use crate::{in_bursts_of, stalled};

#[tokio::test(start_paused = true)]
async fn a_request_that_comes_just_after_a_burst_ran_out_of_room_is_not_missed() {
    struct RequestsAfterEachBurst(Downstream<u8>);

    impl Step<u8> for RequestsAfterEachBurst {
        type Out = u8;

        fn push(&mut self, item: u8) -> Verdict<u8, u8> {
            Verdict::Emit(item)
        }

        fn end_burst(&mut self) {
            self.0.request(1);
        }
    }

    let (subscriber, downstream) = probe_subscriber();
    let step = RequestsAfterEachBurst(downstream.clone());
    let chain = Stepped::new("step", from_iter(0..4), step).on_discard(|_, _| ());
    let mut graph = in_bursts_of(capacity!(64));
    graph.sink("probe", chain.subscribe(subscriber));
    let _running = graph.run().unwrap();
    assert_eq!(downstream.pull(1).await, [0, 1, 2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_step_passes_the_whole_demand_upstream() {
    let (source, upstream) = probe_publisher::<u8>();
    let chain = source.map(|n| n).filter(|_| true).on_discard(|_, _| ());
    let (_running, downstream) = stalled(chain);
    downstream.request(50);
    idle().await;
    assert_eq!(upstream.demand(), 50);
}

#[tokio::test]
async fn a_consumer_is_closed_after_a_panic_upstream_but_not_after_its_own() {
    #[derive(Default)]
    struct Fussy {
        was_closed: bool,
    }

    impl Accept<u8, ()> for Fussy {
        fn room(&self) -> usize {
            1
        }

        fn accept(&mut self, item: u8, (): ()) {
            assert_ne!(item, 2);
        }
    }

    impl Consumer<u8, ()> for Fussy {
        type Output = (String, bool);

        fn holds(&self) -> usize {
            0
        }

        fn poll_close(&mut self, _: &mut Context<'_>, _: &Outcome) -> Poll<Outcome> {
            self.was_closed = true;
            Poll::Ready(Ok(()))
        }

        fn finish(self, outcome: Outcome) -> Result<Self::Output, Error> {
            Ok((outcome.unwrap_err().stage().into(), self.was_closed))
        }
    }

    for (bad, culprit, was_closed) in [(1, "inspect", true), (9, "fussy", false)] {
        let chain = from_iter(0..5).inspect(move |&n| assert_ne!(n, bad));
        let ended = Terminal::new("fussy", chain, Fussy::default()).await;
        assert_eq!(ended, Ok((culprit.into(), was_closed)));
    }
}

#[test]
fn an_error_equals_only_its_clones_and_keeps_the_chain_of_its_cause() {
    #[derive(Debug, thiserror::Error)]
    #[error("the feed is down")]
    struct Down(#[source] std::io::Error);

    let down = || Down(std::io::Error::other("connection reset"));
    let [error, alike] = [down(), down()].map(|cause| Error::new("feed", ErrorKind::Failed, cause));
    assert_eq!(error, error.clone());
    assert_ne!(error, alike);
    assert_eq!(error.source().unwrap().to_string(), "connection reset");
}

#[tokio::test(start_paused = true)]
async fn a_policy_settles_a_receipt_that_is_plain_data() {
    static SETTLED: AtomicU32 = AtomicU32::new(0);

    #[derive(Default)]
    struct Records(u32);

    impl Receipt for Records {
        fn split(&mut self) -> Self {
            Self(0)
        }

        fn join(&mut self, other: Self) {
            self.0 += other.0;
        }

        fn settle(self) {
            SETTLED.fetch_add(self.0, Relaxed);
        }
    }

    let (sender, source) = inlet_with_receipts("source").bounded(capacity!(8), Wait);
    let _stalled = stalled(source.edge("lossy").bounded(capacity!(1), DropNewest));
    for item in 0..4 {
        sender.send_with_receipt(item, Records(1)).await.unwrap();
    }
    idle().await;
    assert_eq!(SETTLED.load(Relaxed), 3);
}
