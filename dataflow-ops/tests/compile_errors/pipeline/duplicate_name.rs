use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[ticks: latest]-> @quotes;
        from_iter(1..9) -[ticks: latest]-> @quotes;
        @quotes -> sink graph: for_each(drop);
    };
}
