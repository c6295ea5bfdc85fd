use dataflow_ops::prelude::*;

fn main() {
    let _ = from_iter(["1"]).edge("lines").try_map(str::parse::<u8>);
}
