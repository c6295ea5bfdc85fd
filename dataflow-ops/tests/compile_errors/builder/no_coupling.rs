use dataflow_ops::prelude::*;

fn main() {
    let [archive, screen] = from_iter([1]).fan_out(["archive", "screen"]);
    let _ = archive.bounded(capacity!(16), Wait);
    let _ = screen.on_backpressure_latest();
}
