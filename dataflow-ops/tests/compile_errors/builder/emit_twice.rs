use dataflow_ops::{Accept, Demand};

fn poll_emit<S: Accept<u8, ()>>(out: &mut Demand<S>) {
    if let Some(permit) = out.permit() {
        permit.emit(1, ());
        permit.emit(2, ());
    }
}

fn main() {}
