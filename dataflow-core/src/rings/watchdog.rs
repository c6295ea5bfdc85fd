use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use super::{EdgeId, Record, Wait};
use crate::control::{Control, Membership, Phase};
use crate::{Error, ErrorKind, Name};

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Starts the graph's watchdog, if it is to have one. It sleeps while no task waits for room.
pub(crate) fn watch_for_rings(graph: Arc<Control>) {
    let Some(blocked) = graph.watchdog.clone() else {
        return;
    };
    let mut membership = Membership::attendant(graph.clone());
    let (mut watchdog, mut timer) = (Watchdog::default(), None);
    graph.spawner.clone().task(poll_fn(move |cx| {
        while membership.is_needed(cx) {
            if timer.is_none() {
                blocked.register(cx.waker());
                if !graph
                    .records()
                    .iter()
                    .any(|record| record.0.lock().is_blocked())
                {
                    return Poll::Pending;
                }
            }
            let sleep = || Box::pin(crate::sync::sleep(LOOK_EVERY));
            ready!(timer.get_or_insert_with(sleep).as_mut().poll(cx));
            timer = None;
            if let Some(deadlock) = watchdog.look(&graph.records()) {
                graph.advance(Phase::Cancelled, Some(deadlock));
            }
        }
        Poll::Ready(())
    }));
}

/// Remembers each task's activity from one look to the next.
#[derive(Default)]
struct Watchdog(HashMap<usize, u64>);

impl Watchdog {
    /// The error to end the graph with, if some of `tasks` can never move again.
    fn look(&mut self, tasks: &[Arc<Record>]) -> Option<Error> {
        let before = std::mem::take(&mut self.0);
        let mut enders: HashMap<Wait, Vec<usize>> = HashMap::new();
        let mut names: HashMap<EdgeId, Name> = HashMap::new();
        let mut stuck: HashMap<usize, Vec<Wait>> = HashMap::new();
        for record in tasks {
            let (task, facts) = (Arc::as_ptr(record).addr(), record.0.lock());
            for (wait, name) in &facts.ends {
                enders.entry(*wait).or_default().push(task);
                names.extend(name.clone().map(|name| (wait.edge(), name)));
            }
            if facts.waits_on_edges_alone() && !facts.waits.is_empty() {
                self.0.insert(task, facts.activity);
                if before.get(&task) == Some(&facts.activity) {
                    stuck.insert(task, facts.waits.iter().copied().collect());
                }
            }
        }

        // A wait that no task of ours can end is one on the outside, such as an inlet.
        prune(&mut stuck, |stuck, _, waits| {
            let is_stuck = |tasks: &Vec<usize>| tasks.iter().all(|task| stuck.contains_key(task));
            waits
                .iter()
                .all(|wait| enders.get(wait).is_some_and(is_stuck))
        });
        // Tasks that merely wait behind the ring are no part of it.
        prune(&mut stuck, |stuck, task, _| {
            stuck
                .values()
                .flatten()
                .any(|wait| enders[wait].contains(&task))
        });

        let describe = |wait: &Wait| {
            let name = names
                .get(&wait.edge())
                .map_or("an edge outside the graph", |name| name);
            (matches!(wait, Wait::ForItems(_)), name)
        };
        let mut ring: Vec<_> = stuck.values().flatten().map(describe).collect();
        ring.sort_unstable();
        ring.dedup();
        let &(_, first) = ring.first()?;
        let state = |&(empty, name): &(bool, &str)| {
            format!("`{name}` is {}", if empty { "empty" } else { "full" })
        };
        let states = ring.iter().map(state).collect::<Vec<_>>().join(", ");
        let cause = format!("tasks wait only on each other: {states}");
        Some(Error::new(first, ErrorKind::Deadlock, cause))
    }
}

impl Wait {
    fn edge(self) -> EdgeId {
        let (Self::ForItems(edge) | Self::ForRoom(edge)) = self;
        edge
    }
}

/// Removes tasks until `keep` is true of all that are left.
fn prune(
    stuck: &mut HashMap<usize, Vec<Wait>>,
    keep: impl Fn(&HashMap<usize, Vec<Wait>>, usize, &[Wait]) -> bool,
) {
    loop {
        let free = stuck
            .iter()
            .filter(|&(&task, waits)| !keep(stuck, task, waits));
        let free: Vec<usize> = free.map(|(&task, _)| task).collect();
        if free.is_empty() {
            return;
        }
        for task in free {
            stuck.remove(&task);
        }
    }
}
