use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        fan_in(from_iter(1..9), @retries) -[work: queue(16, Wait)]-> @attempts;
        @attempts -> fan_out => {
            -[done: coupled(16)]-> sink save: for_each(drop);
            -[failed: coupled(16)]-> @retries;
        }
    };
}
