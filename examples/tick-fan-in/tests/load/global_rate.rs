//! Two servers on one bucket in Redis.

use test_servers::Redis;

use crate::admission::{BURST, RATE, assert_admits_the_rate};
use crate::hey::Hey;
use crate::served::Served;
use crate::support::*;

#[test]
#[ignore = "needs hey and redis-server"]
fn two_servers_share_one_rate_and_each_meets_an_outage_as_it_was_told() {
    let mut redis = Redis::start(&[]);
    let command = format!(
        "serve --rate {RATE} --burst {BURST} --redis {}",
        redis.url()
    );
    let start = |options| Served::start(&Folder::new(), &format!("{command} {options}"));
    let servers = ["", "--redis-down refuse"].map(start);
    let clients = servers
        .each_ref()
        .map(|it| Hey::start(it, "normal", 5 * RATE, 5));
    let seen = clients.map(Hey::finish);
    println!("\n{seen:?}");
    assert_admits_the_rate(&seen);

    redis.kill();
    let [local, strict] = &servers;
    assert_eq!(local.post("binance", &quotes(1)).status, 202);
    (strict.post("binance", &quotes(1))).assert_is(503, "the rate limiter is unavailable");
    redis.restart();
    eventually(|| strict.post("binance", &quotes(1)).status == 202);
}
