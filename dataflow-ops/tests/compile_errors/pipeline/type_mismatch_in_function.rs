use dataflow_ops::prelude::*;

fn tidy(lines: Edge<String>) -> Edge<String> {
    lines
}

fn main() {
    let _ = pipeline! {
        hot<u32> -[numbers: latest]-> tidy(_) -> sink show: for_each(drop);
    };
}
