use dataflow_ops::prelude::*;

fn main() {
    fan_in([from_iter([1]), from_iter([2])]).for_each(drop);
}
