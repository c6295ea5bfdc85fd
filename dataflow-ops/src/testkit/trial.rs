//! One seeded run of a [`Conformance`] check.

use std::fmt::Debug;
use std::time::Duration;

use dataflow_core::{Capacity, ErrorKind, Graph, Outcome, Pace, Running, Terminal};
use fastrand::Rng;
use tokio::runtime::Handle;
use tokio::time::{sleep, timeout};

use super::conformance::{Conformance, Judge};
use super::sink::SlowSink;
use super::{Claim, ProbePublisher, Token, Tokens, Upstream, idle, probe_publisher};

/// Gives an operator under test its inputs.
pub struct Sources(Vec<Source>);

struct Source {
    upstream: Upstream<Token>,
    tokens: Tokens,
    /// The values released to it so far.
    values: Vec<u64>,
    ended: bool,
}

impl Sources {
    /// One more input. The model gets the inputs' values in the order in which they were added.
    pub fn add(&mut self) -> ProbePublisher<Token> {
        let (publisher, upstream) = probe_publisher();
        self.0.push(Source {
            upstream,
            tokens: Tokens::default(),
            values: Vec::new(),
            ended: false,
        });
        publisher
    }
}

impl Source {
    fn release(&mut self, values: Vec<u64>) {
        self.values.extend(&values);
        let tokens = self.tokens.clone();
        self.upstream
            .push(values.into_iter().map(move |value| tokens.make(value)));
    }
}

/// What ends a run.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Complete,
    Drain,
    SourceFails,
    SinkCancels,
    GraphCancels,
}

pub(super) struct Trial<'a, U, V> {
    check: &'a Conformance<U, V>,
    rng: Rng,
    sources: Vec<Source>,
    sink: SlowSink<U, Claim>,
    running: Running,
    bound: usize,
    outputs: Vec<V>,
}

impl<'a, U: Send + 'static, V: Debug> Trial<'a, U, V> {
    pub(super) fn start(check: &'a Conformance<U, V>, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let stride = Capacity::try_from([1, 2, 7, 64][rng.usize(..4)]).expect("above zero");
        let mut sources = Sources(Vec::new());
        let (consumer, sink) = SlowSink::pair();
        let mut graph = Graph::new().with_pace(Pace::Count(stride)).with_grace(HOUR);
        graph.sink(
            "sink",
            Terminal::new("sink", (check.build)(&mut sources), consumer),
        );
        Self {
            check,
            rng,
            sources: sources.0,
            sink,
            bound: graph.plan().holds(),
            running: graph.run().expect("the graph starts"),
            outputs: Vec::new(),
        }
    }

    pub(super) async fn run(mut self, judge: &Judge<V>) {
        use Ending::*;
        self.wander().await;
        let ending = [
            Complete,
            Complete,
            Drain,
            SourceFails,
            SinkCancels,
            GraphCancels,
        ];
        let ending = ending[self.rng.usize(..ending.len())];
        self.end(ending);
        self.wander().await;
        for source in self.sources.iter().filter(|source| !source.ended) {
            if matches!(ending, Complete | SourceFails) {
                source.upstream.complete();
            }
        }
        self.sink.request(usize::MAX);
        let outcome = timeout(HOUR / 2, self.running.wait()).await;
        let outcome = outcome.unwrap_or_else(|_| panic!("it hangs after {ending:?}"));
        idle().await;
        self.check_at_rest(true);
        self.check_outcome(ending, &outcome);

        let whole = outcome.is_ok() && ending != SinkCancels;
        self.check_nothing_is_left(whole);
        let taken = |source: &Source| match ending {
            Drain => source.values[..source.upstream.emitted()].to_vec(),
            _ => source.values.clone(),
        };
        let inputs: Vec<_> = self.sources.iter().map(taken).collect();
        if let Err(fault) = judge(&inputs, &self.outputs, whole) {
            let outputs = &self.outputs;
            panic!("wrong output after {ending:?}: {inputs:?} gave {outputs:?}, but {fault}");
        }
    }

    /// Releases items, asks for them and lets time pass, at random.
    async fn wander(&mut self) {
        for _ in 0..self.rng.usize(..24) {
            let rng = &mut self.rng;
            let most = [1, 4, 40][rng.usize(..3)];
            let open = self.sources.iter_mut().filter(|source| !source.ended);
            match (rng.u8(..20), rng.choice(open.collect::<Vec<_>>())) {
                (0..9, Some(source)) => {
                    source.release((0..rng.usize(1..=most)).map(|_| rng.u64(..20)).collect());
                }
                (9, Some(source)) if rng.u8(..4) == 0 => {
                    source.ended = true;
                    source.upstream.complete();
                }
                (10..13, _) => sleep(Duration::from_millis(rng.u64(..=5 * most as u64))).await,
                _ => self.sink.request(rng.usize(1..=most)),
            }
            if self.rng.u8(..4) > 0 {
                idle().await;
                let finish = self.rng.bool();
                self.check_at_rest(finish);
            }
        }
    }

    fn end(&mut self, ending: Ending) {
        match ending {
            Ending::Complete => {}
            Ending::Drain => self.running.drain(),
            Ending::SinkCancels => self.sink.cancel(),
            Ending::GraphCancels => self.running.cancel(),
            Ending::SourceFails => {
                let open = self.sources.iter_mut().filter(|source| !source.ended);
                if let Some(source) = self.rng.choice(open.collect::<Vec<_>>()) {
                    source.ended = true;
                    source.upstream.fail("the check's own failure");
                }
            }
        }
    }

    fn check_at_rest(&mut self, finish_items: bool) {
        for source in &self.sources {
            let early = source
                .upstream
                .settled()
                .into_iter()
                .find(|&n| source.tokens.is_alive(n));
            assert_eq!(
                early, None,
                "a receipt was settled before its item was done"
            );
        }
        for edge in self.running.snapshot().edges {
            assert!(edge.balances(), "the ledger does not balance: {edge:?}");
        }
        if finish_items {
            self.sink
                .finish_items(|item| self.outputs.push((self.check.observe)(item)));
            let held: usize = self
                .sources
                .iter()
                .map(|source| source.tokens.alive())
                .sum();
            assert!(
                held <= self.bound,
                "it holds {held} items, but states {}",
                self.bound
            );
        }
    }

    fn check_outcome(&self, ending: Ending, outcome: &Outcome) {
        let failed = self
            .sources
            .iter()
            .any(|source| source.upstream.has_failed());
        let expected = match outcome {
            Ok(()) => !failed || self.check.absorbs_errors || self.check.ends_early,
            Err(error) if error.kind() == ErrorKind::Cancelled => ending == Ending::GraphCancels,
            Err(error) => failed && error.kind() == ErrorKind::Failed,
        };
        assert!(expected, "it ended with {outcome:?} after {ending:?}");
    }

    fn check_nothing_is_left(&self, whole: bool) {
        for Source {
            upstream, tokens, ..
        } in &self.sources
        {
            assert!(upstream.is_dropped(), "a source is still there");
            assert_eq!(tokens.alive(), 0, "items were never dropped");
            assert_eq!(
                upstream.outstanding(),
                [0; 0],
                "receipts were neither settled nor dropped"
            );
            if whole && !self.check.ends_early {
                assert_eq!(
                    upstream.abandoned(),
                    [0; 0],
                    "a whole run left receipts unsettled"
                );
            }
        }
        assert_eq!(
            Handle::current().metrics().num_alive_tasks(),
            0,
            "tasks are left running"
        );
    }
}

const HOUR: Duration = Duration::from_secs(3600);
