use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        hot<u8> -[ticks: queue(16, Wait)]-> fan_out => {
            -[screen: decoupled queue(16, WaitThenShed(PATIENCE))]-> sink show: for_each(drop);
        }
    };
}
