use dataflow_ops::prelude::*;

fn main() {
    let _ = hot::<u8>("ticks").bounded(capacity!(16), Wait);
    let _ = hot::<u8>("ticks").bounded(capacity!(16), WaitThenShed(Default::default()));
}
