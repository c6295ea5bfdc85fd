use dataflow_ops::prelude::*;

fn main() {
    let (_inlet, quotes) = hot::<u8>("quotes").on_backpressure_latest();
    let _show = quotes.for_each(drop);
    let _save = quotes.for_each(drop);
}
