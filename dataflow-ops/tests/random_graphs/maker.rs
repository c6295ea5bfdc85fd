//! The state of a graph under construction, and its sources and sinks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Claim, Downstream, Upstream, probe_publisher, probe_subscriber};
use dataflow_ops::{Boxed, SendError, inlet_with_receipts};
use fastrand::Rng;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::item::{Census, Id, Item};
use crate::model::Model;
use crate::trial::Setting;

pub type Stream = (Boxed<Item, Claim>, Model);

pub enum Source {
    Probe(Upstream<Item>),
    /// With the number of items that it took before it closed.
    Inlet(Arc<AtomicU64>),
}

impl Source {
    pub fn taken(&self) -> u64 {
        match self {
            Self::Probe(upstream) => upstream.emitted() as u64,
            Self::Inlet(taken) => taken.load(SeqCst),
        }
    }

    pub fn probe(&self) -> Option<&Upstream<Item>> {
        match self {
            Self::Probe(upstream) => Some(upstream),
            Self::Inlet(_) => None,
        }
    }
}

pub struct Maker {
    pub rng: Rng,
    pub setting: Setting,
    names: usize,
    pub census: Arc<Census>,
    pub sources: Vec<Source>,
    pub sinks: Vec<(Downstream<Id>, Model)>,
    /// Edges by name, each with the calls of its discard hook.
    pub hooks: Vec<(String, Arc<AtomicU64>)>,
    pub senders: JoinSet<()>,
    pub requesters: JoinSet<()>,
    /// Whether stages may fail, and edges overflow into an error.
    pub is_faulty: bool,
    pub fault_fired: Arc<AtomicBool>,
    /// Whether something ends before its input does, which abandons items and may hide a fault.
    pub quits_early: bool,
    /// Whether a stage is restarted, which abandons an item.
    pub restarts: bool,
    /// Whether items travel inside batches or inner streams, which count as one when cancelled.
    pub wraps_items: bool,
    /// Items that can be inside something that the plan counts as one.
    pub unplanned: usize,
}

impl Maker {
    pub fn new(mut rng: Rng, setting: Setting) -> Self {
        Self {
            is_faulty: rng.u8(..4) == 0,
            rng,
            setting,
            names: 0,
            census: Arc::default(),
            sources: Vec::new(),
            sinks: Vec::new(),
            hooks: Vec::new(),
            senders: JoinSet::new(),
            requesters: JoinSet::new(),
            fault_fired: Arc::default(),
            quits_early: false,
            restarts: false,
            wraps_items: false,
            unplanned: 0,
        }
    }

    pub fn graph(&mut self) -> Graph {
        let mut open = Vec::from_iter((0..self.rng.usize(1..5)).map(|_| self.source()));
        for _ in 0..self.rng.usize(1..10) {
            self.grow(&mut open);
        }
        let mut graph = Graph::new();
        for stream in open {
            self.sink(&mut graph, stream);
        }
        graph
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    pub fn capacity(&mut self) -> Capacity {
        let bound = self.rng.choice([1, 1, 2, 3, 8, 40, 300]).unwrap();
        Capacity::try_from(bound).unwrap()
    }

    pub fn wants_a_thread(&mut self) -> bool {
        self.rng.u8(..16) == 0 && self.setting.has_threads
    }

    fn source(&mut self) -> Stream {
        let (source, census) = (self.sources.len(), self.census.clone());
        let most = self.rng.choice([3, 40, 400]).unwrap();
        let ids = (0..self.rng.u64(..most)).map(move |number| Id {
            source,
            path: 0,
            number,
        });
        let model = Model::of(ids.clone());
        let items = ids.map(move |id| Item::new(id, census.clone()));
        if self.rng.u8(..4) > 0 {
            let (publisher, upstream) = probe_publisher();
            upstream.push(items);
            upstream.complete();
            self.sources.push(Source::Probe(upstream));
            return (publisher.boxed(), model);
        }

        let name = self.name();
        let ((inlet, edge), model) = match self.rng.u8(..6) {
            0 => (
                inlet_with_receipts(name).bounded(self.capacity(), Reject),
                model.lossy(),
            ),
            _ => self.any_bound(inlet_with_receipts(name.clone()), name, model),
        };
        let (taken, mut rng) = (Arc::<AtomicU64>::default(), self.rng.fork());
        let tick = self.setting.tick;
        self.sources.push(Source::Inlet(taken.clone()));
        self.senders.spawn(async move {
            for item in items {
                if let Err(SendError::Closed(_)) = inlet.send(item).await {
                    return;
                }
                taken.fetch_add(1, SeqCst);
                dawdle(&mut rng, tick).await;
            }
        });
        (edge.boxed(), model)
    }

    fn sink(&mut self, graph: &mut Graph, (input, model): Stream) {
        let (subscriber, downstream) = probe_subscriber();
        let sink = input.map(Item::consume).subscribe(subscriber);
        if self.wants_a_thread() {
            graph.sink_on_own_thread(self.name(), sink);
        } else {
            graph.sink(self.name(), sink);
        }
        let quits = self.rng.u8(..12) == 0;
        self.quits_early |= quits;
        let (mut rng, tick, demand) = (self.rng.fork(), self.setting.tick, downstream.clone());
        self.requesters.spawn(async move {
            let most = rng.choice([1, 4, 100]).unwrap();
            for _ in 0..rng.usize(..100) {
                dawdle(&mut rng, tick).await;
                demand.request(rng.u64(1..=most));
            }
            if quits {
                demand.cancel();
            } else {
                demand.request(u64::MAX);
            }
        });
        self.sinks
            .push((downstream, if quits { model.lossy() } else { model }));
    }
}

pub async fn dawdle(rng: &mut Rng, tick: Duration) {
    match rng.u8(..40) {
        0 => sleep(tick * rng.u32(1..6)).await,
        1..30 => tokio::task::yield_now().await,
        _ => {}
    }
}
