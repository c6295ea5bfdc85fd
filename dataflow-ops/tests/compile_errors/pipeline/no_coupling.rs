use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -> fan_out => {
            -[archive: coupled(16)]-> sink save: for_each(drop);
            -[screen: queue(16, DropOldest)]-> sink show: for_each(drop);
        }
    };
}
