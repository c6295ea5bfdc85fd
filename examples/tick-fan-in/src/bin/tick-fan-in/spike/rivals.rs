//! For `--compare`: the two designs that people reach for first, each with its own copy of the
//! feeds and of the book.

use std::sync::{Arc, mpsc};

use dataflow_ops::prelude::*;
use parking_lot::Mutex;
use serde::Serialize;
use tick_fan_in::fx::Pricer;
use tick_fan_in::market::{Quote, Tick};
use tokio::task::{JoinError, JoinHandle, spawn_blocking};

use super::scenario::Scenario;
use super::trial::{Flow, Interval, Trial, Verdict};

/// Past this backlog the channel refuses quotes, so that a long run cannot exhaust the machine.
pub const CHANNEL_CAP: u64 = 500_000;

pub struct Rivals {
    channel: Rival,
    slot: Rival,
}

#[derive(Serialize)]
pub struct Comparison {
    pub unbounded_channel: Record,
    pub single_slot: Record,
    /// Whether the channel reached [`CHANNEL_CAP`].
    pub channel_capped: bool,
    /// What each quote of a backlog takes, at the least.
    pub quote_bytes: u64,
}

#[derive(Serialize)]
pub struct Record {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub timeline: Vec<Interval>,
}

impl Rivals {
    /// Their feeds join `graph`, so that they start and stop with its own.
    pub fn join(graph: &mut Graph, scenario: Scenario, pricer: &Pricer) -> Self {
        Self {
            channel: Rival::join(graph, scenario, pricer, unbounded_channel),
            slot: Rival::join(graph, scenario, pricer, single_slot),
        }
    }

    pub fn end_interval(&mut self) {
        for rival in [&mut self.channel, &mut self.slot] {
            let flow = *rival.flow.lock();
            rival.timeline.push(rival.trial.end_interval(flow));
        }
    }

    /// Call it once the graph has ended.
    pub async fn finish(self) -> Result<Comparison, JoinError> {
        let unbounded_channel = self.channel.finish().await?;
        Ok(Comparison {
            channel_capped: unbounded_channel.verdict.discarded > 0,
            unbounded_channel,
            single_slot: self.slot.finish().await?,
            quote_bytes: size_of::<Quote>() as u64,
        })
    }
}

type SharedFlow = Arc<Mutex<Flow>>;

/// The two ends of a design. `receive` blocks, and gives `None` when `send` has been dropped.
struct Ends {
    send: Arc<dyn Fn(Quote) + Send + Sync>,
    receive: Box<dyn Fn() -> Option<Quote> + Send>,
}

/// Loses nothing, and falls ever further behind.
fn unbounded_channel(flow: SharedFlow) -> Ends {
    #[allow(
        clippy::disallowed_methods,
        reason = "it is here to show what goes wrong"
    )]
    let (sender, receiver) = mpsc::channel();
    let sender_flow = flow.clone();
    Ends {
        send: Arc::new(move |quote| {
            let mut flow = sender_flow.lock();
            let grew = flow.queued() < CHANNEL_CAP && sender.send(quote).is_ok();
            flow.offer(grew);
        }),
        receive: Box::new(move || receiver.recv().ok().inspect(|_| flow.lock().delivered += 1)),
    }
}

/// Is always fresh, and lets a busy instrument overwrite the last price of a quiet one.
fn single_slot(flow: SharedFlow) -> Ends {
    let (bell, rings) = mpsc::sync_channel(1);
    let slot = Arc::new(Mutex::new(None));
    let (sender_flow, sender_slot) = (flow.clone(), slot.clone());
    Ends {
        send: Arc::new(move |quote| {
            let mut flow = sender_flow.lock();
            let was_empty = sender_slot.lock().replace(quote).is_none();
            flow.offer(was_empty && bell.try_send(()).is_ok());
        }),
        receive: Box::new(move || {
            rings.recv().ok()?;
            let mut flow = flow.lock();
            flow.delivered += 1;
            slot.lock().take()
        }),
    }
}

struct Rival {
    trial: Trial,
    flow: SharedFlow,
    timeline: Vec<Interval>,
    consuming: JoinHandle<()>,
}

impl Rival {
    fn join(
        graph: &mut Graph,
        scenario: Scenario,
        pricer: &Pricer,
        design: fn(SharedFlow) -> Ends,
    ) -> Self {
        let (trial, flow) = (Trial::new(scenario), SharedFlow::default());
        let Ends { send, receive } = design(flow.clone());
        for generator in trial.generators() {
            let send = send.clone();
            let forward = move |tick| match tick {
                Tick::Quote(quote) => send(quote),
                Tick::Trade(_) => {}
            };
            graph.sink("rival", generator.play(scenario).for_each(forward));
        }
        let (pricer, mut work, book) = (pricer.clone(), trial.consumer.work(), trial.book.clone());
        let consuming = spawn_blocking(move || {
            while let Some(quote) = receive() {
                let priced = pricer.price(quote);
                work(&priced.entry.quote);
                book.update(priced);
            }
        });
        Self {
            trial,
            flow,
            timeline: Vec::new(),
            consuming,
        }
    }

    /// A backlog is late, not lost, so the book gets all of it before it is judged.
    async fn finish(self) -> Result<Record, JoinError> {
        self.trial.consumer.hurry();
        self.consuming.await?;
        Ok(Record {
            verdict: self.trial.verdict(),
            timeline: self.timeline,
        })
    }
}
