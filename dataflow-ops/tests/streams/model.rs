//! An inlet's edge against a reference model, under every policy that never waits.

use std::collections::VecDeque;

use dataflow_ops::HotInlet;
use dataflow_ops::policy::Overflow;
use dataflow_ops::prelude::*;
use futures::{FutureExt, StreamExt as _};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

type Tick = (u8, usize);

fn edge(bound: Capacity, policy: Overflow, keyed: bool) -> (HotInlet<Tick>, Edge<Tick>) {
    macro_rules! with {
        ($policy:expr) => {
            match keyed {
                true => hot("e").on_backpressure_latest_by(bound, $policy, |tick: &Tick| tick.0),
                false => hot("e").bounded(bound, $policy),
            }
        };
    }
    match policy {
        Overflow::DropNewest => with!(DropNewest),
        Overflow::DropOldest => with!(DropOldest),
        _ => with!(Reject),
    }
}

fn offer(
    model: &mut VecDeque<Tick>,
    tick: Tick,
    (bound, policy, keyed): (usize, Overflow, bool),
) -> Offer<Tick> {
    if let Some(pending) = model
        .iter_mut()
        .find(|pending| keyed && pending.0 == tick.0)
    {
        *pending = tick;
        return Offer::Displaced(Reason::Superseded);
    }
    let offer = match policy {
        _ if model.len() < bound => Offer::Queued,
        Overflow::DropNewest => return Offer::Discarded(Reason::Overflow),
        Overflow::DropOldest => model
            .pop_front()
            .map(|_| Offer::Displaced(Reason::Overflow))
            .unwrap(),
        _ => return Offer::Rejected(tick),
    };
    model.push_back(tick);
    offer
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_edge_does_what_the_model_does(
        bound in prop_oneof![1..5_usize, 1..150_usize],
        policy in prop::sample::select(vec![Overflow::DropNewest, Overflow::DropOldest, Overflow::Reject]),
        keyed: bool,
        steps in prop::collection::vec(prop::option::weighted(0.7, any::<u8>()), 0..600),
    ) {
        let (inlet, edge) = edge(bound.try_into().unwrap(), policy, keyed);
        let mut stream = edge.into_stream();
        let mut model = VecDeque::new();
        for (number, step) in steps.into_iter().enumerate() {
            match step {
                Some(key) => {
                    let tick = (key, number);
                    prop_assert_eq!(inlet.offer(tick), offer(&mut model, tick, (bound, policy, keyed)));
                }
                None => {
                    // The first poll may be the stream's turn to yield.
                    let next = stream.next().now_or_never().or_else(|| stream.next().now_or_never());
                    prop_assert_eq!(next.flatten().map(Result::unwrap), model.pop_front());
                }
            }
        }
    }
}
