use dataflow_io::redis::{NewEntry, RedisExt};
use dataflow_ops::prelude::*;

use crate::support::*;

#[tokio::test]
#[ignore = "needs redis-server"]
async fn each_key_keeps_its_stream_and_its_order() {
    let server = Server::start(&[]);
    // The CRC-32 of these is 0xE8B7BE43, 0x71BEEFF9 and 0xCBF43926.
    let keys = ["a", "b", "123456789"];
    let entries = from_iter(0..6000).map(move |n| numbered(n).keyed(keys[n as usize % 3]));
    let sink = server.redis.sink(["s0", "s1", "s2", "s3"], capacity!(4096));
    assert_eq!(in_time(entries.into_redis(sink)).await.unwrap(), 6000);
    for (stream, first) in [("s3", 0), ("s1", 1), ("s2", 2)] {
        assert_eq!(
            server.numbers(stream),
            (first..6000).step_by(3).collect::<Vec<_>>()
        );
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn any_bytes_come_back_as_they_were_written() {
    let server = Server::start(&[]);
    let mut random = fastrand::Rng::with_seed(5);
    let mut bytes = |most| {
        (0..random.usize(..most))
            .map(|_| random.u8(..))
            .collect::<Vec<_>>()
    };
    let mut entry = |fields, size| {
        (0..fields)
            .map(|_| (bytes(9), bytes(size)))
            .collect::<Vec<_>>()
    };
    let mut written: Vec<_> = (0..200).map(|n| entry(1 + n % 5, 300)).collect();
    written.extend([entry(NewEntry::MAX_FIELDS, 3), entry(4, 400_000)]);

    let entries = from_iter(written.clone()).map(|fields| {
        let first = NewEntry::new(&fields[0].0, &fields[0].1);
        fields[1..]
            .iter()
            .fold(first, |all, it| all.with(&it.0, &it.1))
    });
    in_time(entries.into_redis(server.redis.sink(["s"], capacity!(64))))
        .await
        .unwrap();
    let read = server.source("s").entries().take(202).map(|entry| {
        let fields = entry
            .fields()
            .map(|(name, value)| (name.to_vec(), value.to_vec()));
        fields.collect::<Vec<_>>()
    });
    let mut all = Vec::new();
    in_time(read.for_each(|fields| all.push(fields)))
        .await
        .unwrap();
    assert!(all == written);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_entry_that_cannot_be_written_ends_the_stream_behind_the_others() {
    let server = Server::start(&[]);
    let wide = (0..NewEntry::MAX_FIELDS).fold(numbered(1), |all, _| all.with("a", "b"));
    let faults = [
        (numbered(1), "needs `keyed` or `in_shard`"),
        (numbered(1).in_shard(2), "for shard 2, and the sink has 2"),
        (wide.in_shard(0), "3901 fields"),
    ];
    for (bad, fault) in faults {
        let entries = from_iter([numbered(0).in_shard(1), bad, numbered(2).in_shard(1)]);
        let error = failure(entries.into_redis(server.redis.sink(["a", "b"], capacity!(8)))).await;
        assert!(error.to_string().contains(fault), "{error}");
    }
    assert_eq!(server.numbers("b"), [0, 0, 0]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_input_is_not_acknowledged_when_its_output_is_refused() {
    let server = Server::start(&[]);
    server.add("s", 0..1);
    server.run("SET out text");
    let entries = server.source("s").entries().map(|it| numbered(number(&it)));
    let error = failure(entries.into_redis(server.redis.sink(["out"], capacity!(8)))).await;
    assert!(error.to_string().contains("WRONGTYPE"), "{error}");
    assert_eq!(server.pending("s").len(), 1);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_idle_sink_trims_but_not_before_there_is_a_group() {
    let server = Server::start(&[]);
    let entries = from_iter(0..100).concat(from_stream(futures::stream::pending()));
    let sink = server.redis.sink(["s"], capacity!(64)).with_trimming();
    let running = run(entries.map(numbered).into_redis(sink));
    until("all is written", || server.len("s") == 100).await;
    server.run("CONFIG RESETSTAT");
    until("it has looked", || server.calls("xinfo|groups") > 0).await;
    assert_eq!(server.len("s"), 100);

    in_time(server.source("s").entries().take(60).count())
        .await
        .unwrap();
    until("it has trimmed", || server.len("s") < 100).await;
    assert_eq!(server.numbers("s"), range(59..100));
    drain(running).await;
}
