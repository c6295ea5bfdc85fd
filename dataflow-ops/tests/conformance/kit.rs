//! The checks have teeth: each fault that they are meant to find is planted here, and found.

use std::task::Context;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Claim, ProbePublisher, Token, assert_backpressured};
use dataflow_ops::{Accept, Demand, NodeId, Plan, Progress, Receipt, Scope, Stage};

use crate::{unary, unchanged};

/// Passes items on through a queue that it tells nobody of.
struct Sloppy<P: Publisher> {
    input: dataflow_ops::Input<P>,
    hidden: Hidden<P::Item, P::Receipt>,
    stated: usize,
    stage: Stage,
}

struct Hidden<T, R> {
    sender: std::sync::mpsc::Sender<(T, R)>,
    receiver: std::sync::mpsc::Receiver<(T, R)>,
    len: usize,
    limit: usize,
    on_receipt: fn(R) -> R,
}

#[allow(
    clippy::disallowed_methods,
    reason = "the unbounded channel is the fault to find"
)]
fn sloppy<P: Publisher>(
    input: P,
    (limit, stated): (usize, usize),
    on_receipt: fn(P::Receipt) -> P::Receipt,
) -> Sloppy<P> {
    let (sender, receiver) = std::sync::mpsc::channel();
    Sloppy {
        input: dataflow_ops::Input::new(input),
        hidden: Hidden {
            sender,
            receiver,
            len: 0,
            limit,
            on_receipt,
        },
        stated,
        stage: Stage::new("sloppy"),
    }
}

impl<T, R> Accept<T, R> for Hidden<T, R> {
    fn room(&self) -> usize {
        self.limit - self.len
    }

    fn accept(&mut self, item: T, receipt: R) {
        self.len += 1;
        assert!(self.sender.send((item, (self.on_receipt)(receipt))).is_ok());
    }
}

impl<P: Publisher> Publisher for Sloppy<P> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    fn poll_emit<S>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>) -> Progress
    where
        S: Accept<P::Item, P::Receipt>,
    {
        loop {
            let _ = self.input.pull(cx, out, &mut self.hidden);
            if self.hidden.len == 0 {
                return self
                    .input
                    .outcome()
                    .cloned()
                    .map_or(Progress::Pending, Progress::Done);
            }
            let Some(permit) = out.permit() else {
                return Progress::Full;
            };
            let (item, receipt) = self.hidden.receiver.recv().unwrap();
            self.hidden.len -= 1;
            permit.emit(item, receipt);
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        plan.add(
            dataflow_ops::Node::of(&self.stage)
                .after(input)
                .holding::<P::Item>(self.stated),
        )
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

fn with_hidden_queue<P: Publisher>(input: P) -> Sloppy<P> {
    sloppy(input, (usize::MAX, 0), |receipt| receipt)
}

#[test]
fn an_honest_buffer_passes() {
    unary(|source| sloppy(source, (4, 4), |receipt| receipt)).emits(unchanged);
}

#[test]
#[should_panic(expected = "but states 3")]
fn holding_more_than_stated_is_caught() {
    unary(|source| sloppy(source, (4, 3), |receipt| receipt)).emits(unchanged);
}

#[test]
#[should_panic(expected = "settled before its item was done")]
fn early_settlement_is_caught() {
    let settle = |receipt: Claim| {
        receipt.settle();
        Claim::default()
    };
    unary(move |source| sloppy(source, (4, 4), settle)).emits(unchanged);
}

#[test]
#[should_panic(expected = "left receipts unsettled")]
fn a_lost_receipt_is_caught() {
    unary(|source| sloppy(source, (4, 4), |_| Claim::default())).emits(unchanged);
}

#[test]
#[should_panic(expected = "wrong output")]
fn a_lost_item_is_caught() {
    unary(|source| source.filter(|token| token.value() != 7)).emits(unchanged);
}

#[test]
#[should_panic(expected = "tasks are left running")]
fn a_stray_task_is_caught() {
    let stray = |source: ProbePublisher<Token>| {
        tokio::spawn(std::future::pending::<()>());
        source
    };
    unary(stray).emits(unchanged);
}

#[test]
fn bounded_pipelines_are_backpressured() {
    assert_backpressured(|source| source.edge("e").bounded(capacity!(5000), Wait));
    assert_backpressured(|source| source.edge("e").bounded(capacity!(5000), DropNewest));
    assert_backpressured(|source| source.edge("e").on_backpressure_latest());
    assert_backpressured(|source| {
        source
            .filter(|_| false)
            .edge("e")
            .bounded(capacity!(8), Wait)
    });
}

#[test]
#[should_panic(expected = "not backpressured")]
fn a_hidden_unbounded_channel_is_caught() {
    assert_backpressured(|source| {
        with_hidden_queue(source)
            .edge("e")
            .bounded(capacity!(8), Wait)
    });
}

#[test]
#[should_panic(expected = "not backpressured")]
fn a_hidden_channel_is_caught_behind_a_filter_and_a_change_of_type() {
    assert_backpressured(|source| {
        with_hidden_queue(source.filter(|t| t.value() % 2 == 0).map(|t| t.value()))
    });
}
