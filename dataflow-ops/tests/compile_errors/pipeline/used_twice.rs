use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -> @quotes;
        @quotes -> sink show: for_each(drop);
        @quotes -> sink save: for_each(drop);
    };
}
