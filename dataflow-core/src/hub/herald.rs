//! The task that wakes a hub's subscribers and evicts the stalled, so that the feed does neither.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures::future::select;

use super::seat::Evicted;
use super::shared::Shared;
use super::store::Form;
use crate::control::Membership;
use crate::sync::{Spawner, Wakeups, register};

pub(super) async fn herald<S: Form>(hub: Arc<Shared<S>>, graph: Option<Membership>) {
    let Some(patience) = hub.terms.patience else {
        return announce(&hub).await;
    };
    let patrols = async {
        loop {
            patrol(&hub, patience).await;
        }
    };
    select(pin!(announce(&hub)), pin!(patrols)).await;
    // A subscriber that has stalled must neither hold up the graph nor keep its seat for ever.
    drop(graph);
    patrol_while_seated(hub, patience).await;
}

/// For a hub whose feed has ended. Once it is empty, the next to join starts this again.
pub(super) async fn patrol_while_seated<S: Form>(hub: Arc<Shared<S>>, patience: Duration) {
    loop {
        {
            let mut roster = hub.roster.lock();
            if roster.seated == 0 {
                roster.off_duty = Some(Spawner::current());
                return;
            }
        }
        patrol(&hub, patience).await;
    }
}

/// Wakes the subscribers that each burst concerns, until the feed has ended.
async fn announce<S: Form>(hub: &Shared<S>) {
    let mut announced = 0;
    poll_fn(|cx| {
        register(&mut hub.herald.lock(), cx.waker());
        let mut wakeups = Wakeups::default();
        let store = hub.store.read();
        let mut roster = hub.roster.lock();
        if roster.end.is_some() {
            // The close has woken them all.
            return Poll::Ready(());
        }
        if announced < store.position() {
            roster.rouse(store.keys_since(announced), &mut wakeups);
            announced = store.position();
        }
        Poll::Pending
    })
    .await;
}

async fn patrol<S: Form>(hub: &Shared<S>, patience: Duration) {
    tokio::time::sleep((patience / 4).max(Duration::from_millis(1))).await;
    let occupants = hub.roster.lock().occupants();
    for occupant in occupants {
        if occupant.has_stalled(hub, patience) {
            occupant.evict(hub, Evicted::Stalled(patience));
        }
        tokio::task::coop::consume_budget().await;
    }
}
