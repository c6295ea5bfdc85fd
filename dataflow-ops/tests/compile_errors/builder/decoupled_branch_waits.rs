use dataflow_ops::prelude::*;

fn main() {
    let [a, b] = from_iter([1]).fan_out(["a", "b"]);
    let _ = a.decoupled().bounded(capacity!(16), Wait);
    let _ = b.decoupled().bounded(capacity!(16), WaitThenShed(Default::default()));
}
