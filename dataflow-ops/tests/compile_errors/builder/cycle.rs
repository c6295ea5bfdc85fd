use dataflow_ops::prelude::*;

fn main() {
    let retries: Edge<u8>;
    let attempts = fan_in([retries]).edge("attempts").bounded(capacity!(16), Wait);
    retries = attempts.edge("retries").bounded(capacity!(16), Wait);
    drop(retries);
}
