use dataflow_ops::prelude::*;

fn shout(text: String) -> String {
    text.to_uppercase()
}

fn main() {
    let _ = pipeline! {
        from_iter([1_u32])
            -[numbers: queue(16, Wait)]-> map(shout)
            -[loud: queue(16, Wait)]-> sink show: for_each(drop);
    };
}
