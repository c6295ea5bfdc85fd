//! The task that takes a bucket's requests to Redis, as many in one call as are waiting.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use dataflow_ops::Capacity;
use dataflow_ops::overload::{Rate, Refusal, Shortfall};
use redis::{Cmd, pipe};
use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;

use super::{Answer, RETRY_AFTER};
use crate::redis::Redis;
use crate::redis::error::Result;
use crate::redis::link::{Ending, Link, parse};
use crate::redis::script::BUCKET;

/// The most requests in a call, and the most that queue for the next. Other callers wait.
const BATCH: usize = 256;

pub(super) struct Request {
    pub(super) key: String,
    pub(super) cost: u32,
    pub(super) shortfall: Shortfall,
    /// Dropped if Redis gives no answer.
    pub(super) reply: oneshot::Sender<Answer>,
}

#[derive(Default)]
pub(super) struct Health {
    pub(super) is_down: AtomicBool,
    pub(super) fallbacks: AtomicU64,
}

pub(super) struct Teller {
    link: Link,
    /// The script, with no request yet.
    call: Cmd,
    health: Arc<Health>,
}

impl Teller {
    /// Starts one, which ends when the sender is dropped.
    pub(super) async fn spawn(
        redis: &Redis,
        name: &str,
        keys: Capacity,
        rate: Rate,
    ) -> Result<(mpsc::Sender<Request>, Arc<Health>)> {
        let micros = |time: Duration| time.as_secs_f64() * 1e6;
        let token = micros(rate.period()) / rate.tokens().get() as f64;
        let burst = token * rate.burst().get() as f64;
        let mut call = BUCKET.on(&[name]);
        call.arg((token, burst, micros(Rate::MIN_SAVINGS), keys.get()));
        let mut link = Link::new(redis, None, Ending::default());
        link.query::<()>(call.clone()).await?;

        let (sender, requests) = mpsc::channel(BATCH);
        let health = Arc::<Health>::default();
        let teller = Self {
            link,
            call,
            health: health.clone(),
        };
        tokio::spawn(teller.run(requests));
        Ok((sender, health))
    }

    async fn run(mut self, mut requests: mpsc::Receiver<Request>) {
        let mut batch = Vec::new();
        while requests.recv_many(&mut batch, BATCH).await > 0 {
            // The server may have closed an idle connection, which says nothing of its health. At
            // worst, tokens are taken twice.
            let mut is_up = self.serve(&mut batch).await || self.serve(&mut batch).await;
            while !is_up && !requests.is_closed() {
                self.health.is_down.store(true, Relaxed);
                batch.clear();
                while requests.try_recv().is_ok() {}
                is_up = self.serve(&mut batch).await;
            }
            self.health.is_down.store(false, Relaxed);
        }
    }

    /// Answers `batch` and empties it, unless Redis gives no answer.
    async fn serve(&mut self, batch: &mut Vec<Request>) -> bool {
        batch.retain(|request| !request.reply.is_closed());
        match self.ask(batch).await {
            Ok(Some(verdicts)) => {
                for (request, verdict) in batch.drain(..).zip(verdicts) {
                    let _ = request.reply.send(answer(verdict));
                }
                return true;
            }
            Ok(None) => {}
            Err(failure) => {
                if !self.health.is_down.swap(true, Relaxed) {
                    tracing::warn!(%failure, "the global bucket is out of order");
                }
                batch.clear();
                sleep(RETRY_AFTER).await;
            }
        }
        false
    }

    async fn ask(&mut self, batch: &[Request]) -> Result<Option<Vec<(u8, u64)>>> {
        let mut commands = pipe();
        commands.add_command(self.call.clone());
        for request in batch {
            let borrows = request.shortfall == Shortfall::Borrow;
            commands.arg((&request.key, request.cost, borrows));
        }
        let replies = self.link.attempt(&commands).await?;
        replies.map(|mut replies| parse(replies.pop())).transpose()
    }
}

fn answer((verdict, wait): (u8, u64)) -> Answer {
    let wait = Duration::from_micros(wait);
    match verdict {
        0 => Ok(wait),
        1 => Err(Refusal::Exhausted(wait)),
        _ => Err(Refusal::TooManyKeys(wait)),
    }
}
