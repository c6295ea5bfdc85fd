//! A consumer group on a real `redis-server`: each tick is read, decoded and summed, and only then
//! acknowledged. Every run is a new group on the same stream.

use std::sync::Arc;

use parking_lot::Mutex;
use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{Client, IntoConnectionInfo, Value, cmd};

use crate::tick::Tick;
use crate::{Contender, Measure, Scenario};

const STREAM: &str = "ticks";
const GROUP: &str = "book";
/// The most entries in one read, for every contender.
const BATCH: usize = 1024;

/// The server, and the ticks that it has. The first run, which is not timed, starts and fills it.
#[derive(Default)]
struct Broker(Mutex<Option<(test_servers::Redis, u64)>>);

impl Broker {
    fn url_with(&self, items: u64) -> String {
        let mut broker = self.0.lock();
        let (server, loaded) = broker.get_or_insert_with(|| (test_servers::Redis::start(&[]), 0));
        if *loaded < items {
            let mut commands = redis::pipe();
            for sequence in std::mem::replace(loaded, items)..items {
                let tick = encode(Tick::new(sequence));
                commands.cmd("XADD").arg((STREAM, "*", "tick", tick));
            }
            commands.exec(&mut server.connect()).expect("it is filled");
        }
        server.url()
    }
}

fn encode(tick: Tick) -> Vec<u8> {
    let prices = [tick.sequence, tick.instrument, tick.bid, tick.ask];
    let words = prices.into_iter().chain([tick.bid_size, tick.ask_size]);
    words.flat_map(u64::to_le_bytes).collect()
}

fn decode(bytes: &[u8]) -> Tick {
    let word = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
    Tick {
        sequence: word(0),
        instrument: word(1),
        bid: word(2),
        ask: word(3),
        bid_size: word(4),
        ask_size: word(5),
    }
}

async fn ours(url: String, _: MultiplexedConnection, items: u64) -> u64 {
    use dataflow_ops::prelude::*;
    let redis = dataflow_io::redis::Redis::new(url).expect("the URL is good");
    let entries = redis
        .source(GROUP, [STREAM], capacity!(4 * BATCH))
        .entries();
    let ticks = entries.map(|entry| decode(entry.get("tick").expect("it has a tick")));
    let mut graph = Graph::new();
    let sum = graph.sink("sink", ticks.take(items as usize).fold(0, Tick::add_to));
    // The sum is ready before the last acknowledgement, which is part of the job.
    let mut running = graph.run().expect("the graph starts");
    running.wait().await.expect("the graph completes");
    sum.await.expect("it has a sum")
}

/// Reads in batches, and acknowledges each time that it has processed `every` entries of one.
async fn by_hand(mut connection: MultiplexedConnection, items: u64, every: usize) -> u64 {
    let (mut sum, mut left) = (0, items as usize);
    while left > 0 {
        let mut read = cmd("XREADGROUP");
        read.arg(("GROUP", GROUP, "me", "COUNT", BATCH.min(left)))
            .arg(("BLOCK", 100, "STREAMS", STREAM, ">"));
        let reply = connection
            .send_packed_command(&read)
            .await
            .expect("it reads");
        let entries = list(&list(&list(&reply)[0])[1]);
        for processed in entries.chunks(every) {
            let mut acknowledge = cmd("XACK");
            acknowledge.arg((STREAM, GROUP));
            for entry in processed.iter().map(list) {
                sum = Tick::add_to(sum, decode(bytes(&list(&entry[1])[1])));
                acknowledge.arg(bytes(&entry[0]));
            }
            let acknowledged = acknowledge.exec_async(&mut connection).await;
            acknowledged.expect("it acknowledges");
        }
        left -= entries.len();
    }
    sum
}

fn list(value: &Value) -> &[Value] {
    value.as_sequence().expect("it is a list")
}

fn bytes(value: &Value) -> &[u8] {
    match value {
        Value::BulkString(bytes) => bytes,
        other => panic!("{other:?} is no string"),
    }
}

/// Runs `job` on a new group, and checks that it has left nothing pending.
fn contender<F: Future<Output = u64> + Send + 'static>(
    name: &str,
    broker: &Arc<Broker>,
    job: fn(String, MultiplexedConnection, u64) -> F,
) -> Contender {
    let broker = broker.clone();
    Contender::new(name, move |items| {
        let url = broker.url_with(items);
        async move { in_new_group(url, items, job).await.expect("Redis answers") }
    })
}

async fn in_new_group<F: Future<Output = u64>>(
    url: String,
    items: u64,
    job: fn(String, MultiplexedConnection, u64) -> F,
) -> redis::RedisResult<u64> {
    let no_delay = TcpSettings::default().set_nodelay(true);
    let client = Client::open(
        url.as_str()
            .into_connection_info()?
            .set_tcp_settings(no_delay),
    )?;
    let config = redis::AsyncConnectionConfig::new()
        .set_connection_timeout(None)
        .set_response_timeout(None);
    let mut connection = client
        .get_multiplexed_async_connection_with_config(&config)
        .await?;
    let create = cmd("XGROUP").arg(("CREATE", STREAM, GROUP, 0)).take();
    create.exec_async(&mut connection).await?;
    let sum = job(url, connection.clone(), items).await;
    let (pending,): (Vec<Value>,) = redis::pipe()
        .add_command(cmd("XPENDING").arg((STREAM, GROUP, "-", "+", 1)).take())
        .add_command(cmd("XGROUP").arg(("DESTROY", STREAM, GROUP)).take())
        .ignore()
        .query_async(&mut connection)
        .await?;
    assert!(pending.is_empty(), "every entry is acknowledged");
    Ok(sum)
}

pub fn redis() -> Scenario {
    let broker = Arc::default();
    let each = |_, connection, items| by_hand(connection, items, 1);
    let batched = |_, connection, items| by_hand(connection, items, BATCH);
    Scenario {
        name: "redis",
        measure: Measure::Throughput,
        items: 100_000,
        ours: contender("dataflow", &broker, ours),
        peers: vec![
            contender("redis, acknowledging each", &broker, each),
            contender("redis, batched by hand", &broker, batched),
        ],
    }
}
