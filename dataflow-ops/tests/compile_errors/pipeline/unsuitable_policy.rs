use dataflow_ops::prelude::*;

const POLICY: Wait = Wait;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[numbers: queue(16, Reject)]-> sink a: for_each(drop);
        hot<u8> -[ticks: queue(16, POLICY)]-> sink b: for_each(drop);
    };
}
