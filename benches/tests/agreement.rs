//! A comparison means something only if both sides do the same job.

fn assert_agreement(is_chosen: impl Fn(&str) -> bool) {
    let runtime = benches::runtime();
    for mut scenario in benches::all().into_iter().filter(|it| is_chosen(it.name)) {
        scenario.items = (scenario.items / 100).min(20_000);
        scenario.compare(&runtime, 1).unwrap();
    }
}

#[test]
fn every_contender_computes_the_same_result() {
    assert_agreement(|name| name != "redis");
}

#[test]
#[ignore = "needs redis-server"]
fn every_contender_computes_the_same_result_from_redis() {
    assert_agreement(|name| name == "redis");
}

#[test]
fn a_peer_that_does_another_job_is_caught() {
    let mut scenarios = benches::all();
    let other = scenarios.pop().unwrap().ours;
    let scenario = &mut scenarios[0];
    (scenario.items, scenario.peers) = (1000, vec![other]);
    assert!(scenario.compare(&benches::runtime(), 1).is_err());
}
