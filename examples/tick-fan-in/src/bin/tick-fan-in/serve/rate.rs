//! The rate limit: of this process, or of all that share a Redis key.

use std::sync::Arc;

use anyhow::Result;
use axum::routing::MethodRouter;
use dataflow_io::redis::{GlobalBucket, Redis, WhenDown};
use dataflow_io::tower::Admission;
use dataflow_ops::prelude::*;

use crate::Usage;

/// Low posts get only the upper half of the bucket, so a flood of them cannot spend the whole rate.
const RESERVE: Shedding = Shedding::new(0.5, 1.0);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The posts that are admitted each second
    #[arg(long, value_name = "N", default_value = "1000")]
    rate: Capacity,
    /// The posts that are admitted at once after a lull [default: the rate]
    #[arg(long, value_name = "N")]
    burst: Option<Capacity>,
    /// Share the rate with every server that names this Redis, such as redis://127.0.0.1
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
    /// The key of the shared bucket
    #[arg(
        long,
        value_name = "KEY",
        default_value = "tick-fan-in:rate",
        requires = "redis"
    )]
    redis_key: String,
    /// What to do with posts while Redis is down
    #[arg(
        long,
        value_name = "POLICY",
        default_value = "local",
        requires = "redis"
    )]
    redis_down: Outage,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Outage {
    /// Each server admits the whole rate by itself
    Local,
    /// All get 503
    Refuse,
    /// There is no limit
    Admit,
}

pub enum Bucket {
    Local(Arc<TokenBucket>),
    Global(GlobalBucket),
}

impl Bucket {
    pub async fn open(options: &Options) -> Result<Self> {
        let rate = Rate::per_second(options.rate, options.burst.unwrap_or(options.rate));
        let Some(url) = &options.redis else {
            return Ok(Self::Local(Arc::new(TokenBucket::new(rate))));
        };
        let redis = Redis::new(url.as_str()).map_err(|error| Usage(error.to_string()))?;
        let when_down = match options.redis_down {
            Outage::Local => WhenDown::Local(rate),
            Outage::Refuse => WhenDown::Refuse,
            Outage::Admit => WhenDown::Admit,
        };
        let bucket = GlobalBucket::connect(&redis, &options.redis_key, rate, when_down);
        Ok(Self::Global(bucket.await?))
    }

    pub fn guard(self, route: MethodRouter, admission: &Admission) -> MethodRouter {
        match self {
            Self::Local(bucket) => route
                .route_layer(admission.rate_limit(bucket.clone()))
                .route_layer(admission.shed(bucket, RESERVE)),
            Self::Global(bucket) => route.route_layer(admission.rate_limit(bucket)),
        }
    }
}
