use dataflow_ops::{Accept, Demand};

fn poll_emit<S: Accept<u8, ()>>(out: &mut Demand<S>) {
    out.emit(1, ());
}

fn main() {}
