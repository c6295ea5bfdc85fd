//! One task into several edges. Whichever of their consumers starts first starts that task.

use dataflow_ops::prelude::*;

use crate::{ONE, collect, model, thread};

#[test]
fn no_wake_up_is_lost_between_coupled_branches() {
    model(3, || {
        let [a, b] = from_iter(0..2)
            .fan_out(["a", "b"])
            .map(|branch| branch.coupled(ONE));
        let a = thread(move || collect(a));
        assert_eq!(
            (collect(b), a.join().unwrap()),
            (Ok(vec![0, 1]), Ok(vec![0, 1]))
        );
    });
}

#[test]
fn a_coupled_branch_that_goes_releases_the_other() {
    model(3, || {
        let [a, b] = from_iter(0..2)
            .fan_out(["a", "b"])
            .map(|branch| branch.coupled(ONE));
        thread(move || drop(a));
        assert_eq!(collect(b), Ok(vec![0, 1]));
    });
}

#[test]
fn a_stalled_decoupled_branch_holds_back_nothing() {
    model(4, || {
        let [a, b] = from_iter(0..3).fan_out(["a", "b"]);
        let (all, latest) = (a.coupled(ONE), b.decoupled().on_backpressure_latest());
        assert_eq!(collect(all), Ok(vec![0, 1, 2]));
        assert_eq!(collect(latest).unwrap().last(), Some(&2));
    });
}

#[test]
fn a_balanced_item_goes_to_exactly_one_edge() {
    model(3, || {
        let [a, b] = from_iter(0..3)
            .balance(["a", "b"])
            .map(|edge| edge.bounded(ONE, Wait));
        let a = thread(move || collect(a));
        let mut all = [collect(b).unwrap(), a.join().unwrap().unwrap()].concat();
        all.sort_unstable();
        assert_eq!(all, [0, 1, 2]);
    });
}
