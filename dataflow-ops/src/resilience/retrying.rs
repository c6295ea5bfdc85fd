use std::sync::Arc;

use super::{CallPermit, DeadLetter, Failure, Limiter, Retry};
use crate::concurrent::Call;

/// The [`Call`] of [`map_async_retry`](super::ResilienceExt::map_async_retry).
pub struct Retrying<T, F, Attempts> {
    pub(super) policy: Arc<Policy<F>>,
    /// Always [`Policy::attempts`]. Its future has no name, so it is a parameter of this type,
    /// where the compiler can still see whether it is `Send`.
    pub(super) attempts: fn(Arc<Policy<F>>, T, Option<CallPermit>) -> Attempts,
}

/// What the items in flight share.
pub(super) struct Policy<F> {
    pub(super) retry: Retry,
    pub(super) limiter: Option<Limiter>,
    pub(super) call: F,
}

impl<F> Policy<F> {
    pub(super) async fn attempts<T: Clone, U, E, Fut>(
        self: Arc<Self>,
        item: T,
        permit: Option<CallPermit>,
    ) -> Result<U, DeadLetter<T, E>>
    where
        F: Fn(T) -> Fut,
        Fut: Future<Output = Result<U, Failure<E>>>,
    {
        let limiter = self.limiter.as_ref();
        self.retry.drive(limiter, permit, item, &self.call).await
    }
}

impl<T, F, Attempts: Future> Call<T> for Retrying<T, F, Attempts> {
    type Output = Attempts::Output;
    type Future = Attempts;

    const KEEPS_ITEM: bool = true;

    fn call(&mut self, item: T, permit: &mut Option<CallPermit>) -> Attempts {
        (self.attempts)(self.policy.clone(), item, permit.take())
    }
}
