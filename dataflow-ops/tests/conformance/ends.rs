//! Sources and sinks, which have only one side to drive.

use std::fmt::Debug;
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{
    Claim, ProbePublisher, Token, Tokens, idle, probe_publisher, probe_subscriber,
};
use dataflow_ops::{Consumer, ErrorKind, Terminal};
use fastrand::Rng;
use futures::{StreamExt as _, TryStreamExt as _};

const MOST: Capacity = capacity!(40);

fn for_each_seed(trial: impl AsyncFn(&mut Rng, &Tokens)) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    for seed in 0..100 {
        let tokens = Tokens::default();
        runtime.block_on(async {
            trial(&mut Rng::with_seed(seed), &tokens).await;
            idle().await;
        });
        assert_eq!(
            (tokens.alive(), runtime.metrics().num_alive_tasks()),
            (0, 0),
            "seed {seed}"
        );
    }
}

/// `build` makes a source of `items`, which has to emit the first `most` of them. The probe
/// subscriber panics at an item that was not requested, and at a second end.
fn source<P>(most: usize, build: impl Fn(Vec<Token>) -> P)
where
    P: Publisher<Item = Token> + Send + 'static,
{
    for_each_seed(async |rng, tokens| {
        let all = Vec::from_iter(0..rng.u64(1..40));
        let (subscriber, downstream) = probe_subscriber();
        let mut graph = Graph::new();
        graph.sink(
            "sink",
            build(all.iter().map(|&n| tokens.make(n)).collect()).subscribe(subscriber),
        );
        let mut running = graph.run().unwrap();
        for _ in 0..rng.usize(..6) {
            downstream.request(rng.u64(1..8));
            idle().await;
        }
        let ending = rng.u8(..4);
        match ending {
            0 => downstream.cancel(),
            1 => running.cancel(),
            2 => running.drain(),
            _ => {}
        }
        downstream.request(u64::MAX);
        let outcome = running.wait().await.map_err(|error| error.kind());
        assert!(outcome.is_ok() || (ending, outcome) == (1, Err(ErrorKind::Cancelled)));
        let got = Vec::from_iter(downstream.take().iter().map(Token::value));
        let expected = &all[..most.min(all.len())];
        assert!(
            if ending == 3 {
                got == expected
            } else {
                expected.starts_with(&got)
            },
            "{got:?}"
        );
    });
}

/// The sink's result, as `observe` shows it, has to be what `model` makes of the values.
fn sink<P, C, V>(
    build: impl Fn(ProbePublisher<Token>) -> Terminal<P, C>,
    observe: impl Fn(C::Output) -> V,
    model: impl Fn(&[u64]) -> V,
) where
    P: Publisher<Receipt = Claim> + Send + 'static,
    C: Consumer<P::Item, Claim, Output: Send + 'static> + Send + 'static,
    V: PartialEq + Debug,
{
    for_each_seed(async |rng, tokens| {
        let (source, upstream) = probe_publisher();
        let mut graph = Graph::new();
        let output = graph.sink("sink", build(source));
        let running = graph.run().unwrap();
        let all = Vec::from_iter(0..rng.u64(..40));
        for burst in all.chunks(rng.usize(1..20)) {
            let (burst, tokens) = (burst.to_vec(), tokens.clone());
            upstream.push(burst.into_iter().map(move |n| tokens.make(n)));
            idle().await;
        }
        let ending = [None, Some(ErrorKind::Failed), Some(ErrorKind::Cancelled)][rng.usize(..3)];
        let is_early = upstream.is_cancelled();
        match ending {
            None => upstream.complete(),
            Some(ErrorKind::Failed) => upstream.fail("the check's own failure"),
            Some(_) => running.cancel(),
        }
        let result = output.await.map(&observe).map_err(|error| error.kind());
        assert_eq!(
            result,
            ending.filter(|_| !is_early).map_or(Ok(model(&all)), Err)
        );
        assert!(upstream.outstanding().is_empty());
        assert!(result.is_err() || upstream.abandoned().is_empty());
    });
}

fn values(tokens: Vec<Token>) -> Vec<u64> {
    tokens.iter().map(Token::value).collect()
}

fn value(token: Option<Token>) -> Option<u64> {
    token.as_ref().map(Token::value)
}

async fn slowly<T>(item: T) -> T {
    tokio::time::sleep(Duration::from_millis(1)).await;
    item
}

table! {
    from_an_iterator: source(40, from_iter);
    from_a_stream: source(40, |items| from_stream(futures::stream::iter(items).then(slowly)));
    from_one_item: source(1, |mut items| once(items.remove(0)));
    from_nothing: source(0, |_| empty());
    unfolded: source(40, |items| unfold(items.into_iter(), async |mut rest| Some((rest.next()?, rest))));
    ticking: source(1, |items| {
        let (mut items, ticks) = (items.into_iter(), interval("e", Duration::from_millis(2)));
        ticks.on_backpressure_latest().filter_map(move |_| items.next()).take(1)
    });
    from_a_channel: source(40, |items| {
        let (sender, receiver) = tokio::sync::mpsc::channel(40);
        items.into_iter().for_each(|item| sender.try_send(item).unwrap());
        from_receiver(receiver)
    });
    from_a_hot_inlet: source(3, |items| {
        let (feed, edge) = hot("e").bounded(capacity!(3), DropNewest);
        items.into_iter().for_each(|item| _ = feed.offer(item));
        edge
    });
    from_an_inlet: source(40, |items| {
        let (feed, edge) = inlet("e").bounded(capacity!(3), Wait);
        let sink = dataflow_ops::sink::InletSink::new(feed);
        tokio::spawn(futures::stream::iter(items).map(Ok).forward(sink));
        edge
    });
    from_a_subscription: source(40, |items| {
        let (subscriber, source) = as_subscriber("e", capacity!(3));
        tokio::spawn(from_iter(items).subscribe(subscriber).into_future());
        source
    });
    through_a_stream: source(40, |items| {
        from_stream(from_iter(items).into_stream().and_then(async |item| Ok(slowly(item).await))).try_map(|item| item)
    });
    for_each: sink(|s| s.for_each(drop), |()| (), |_| ());
    for_each_async: sink(|s| s.for_each_async(async |item| drop(slowly(item).await)), |()| (), |_| ());
    fold: sink(|s| s.fold(0, |sum, token| sum + token.value()), |sum| sum, |all| all.iter().sum());
    collect: sink(|s| s.collect(MOST), values, <[u64]>::to_vec);
    first: sink(|s| s.first(), value, |all| all.first().copied());
    last: sink(|s| s.last(), value, |all| all.last().copied());
    count: sink(|s| s.count(), |count| count as usize, <[u64]>::len);
    forward: sink(|s| s.forward(capacity!(3), futures::sink::drain()), |_| (), |_| ());
    into_sender: sink(
        |s| {
            let (sender, mut receiver) = tokio::sync::mpsc::channel(2);
            tokio::spawn(async move { while receiver.recv().await.is_some() {} });
            s.into_sender(sender)
        },
        |_| (),
        |_| (),
    );
}
