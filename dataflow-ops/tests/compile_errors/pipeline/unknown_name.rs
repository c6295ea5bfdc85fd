use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -> @quotes;
        @qoutes -[book: lastest]-> sink show: for_each(drop);
        @trades -> sink save: for_each(drop);
    };
}
