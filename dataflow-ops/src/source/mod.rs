//! Sources that can be slowed. One that cannot is [`hot`](crate::hot).

mod iter;
mod stream;

pub use iter::{FromIter, from_iter};
pub use stream::{FromStream, from_stream};

use dataflow_core::Progress;

/// Completion needs no demand, but only a size hint can show it without making another item.
#[inline(always)]
fn without_demand((_, most): (usize, Option<usize>)) -> Progress {
    match most {
        Some(0) => Progress::Done(Ok(())),
        _ => Progress::Full,
    }
}
