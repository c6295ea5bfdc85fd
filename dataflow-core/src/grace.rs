use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use crate::control::{Control, Membership, Phase};

pub(crate) const DEFAULT_GRACE: Duration = Duration::from_secs(5);

/// Cancels a failed graph that has not finished when its grace is over.
pub(crate) fn start_grace(graph: &Arc<Control>) {
    let (mut membership, control) = (Membership::attendant(graph.clone()), graph.clone());
    let mut deadline = None;
    graph.spawner.task(poll_fn(move |cx| {
        if membership.is_needed(cx) {
            let sleep = || Box::pin(crate::sync::sleep(control.grace));
            std::task::ready!(deadline.get_or_insert_with(sleep).as_mut().poll(cx));
            control.advance(Phase::Cancelled, None);
        }
        Poll::Ready(())
    }));
}
