use std::sync::Arc;
use std::time::Duration;

use dataflow_core::Capacity;
use dataflow_core::sync::Mutex;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::aimd::{Aimd, Controller, Report};

/// A limit on calls in flight, fixed or adaptive. Its clones share it, across tasks and threads.
///
/// It knows nothing of streams. Give one to [`map_async`](crate::ConcurrentExt::map_async), or
/// take a [`CallPermit`] around each call.
///
/// ```
/// use dataflow_ops::capacity;
/// use dataflow_ops::resilience::Limiter;
///
/// let database = Limiter::bulkhead(capacity!(1));
/// let permit = database.try_acquire().unwrap();
/// assert!(database.try_acquire().is_none());
/// permit.success();
/// assert_eq!(database.in_flight(), 0);
/// ```
#[derive(Clone, Debug)]
pub struct Limiter(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    max: Capacity,
    /// The free places, and the queue for them.
    places: Arc<Semaphore>,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    limit: usize,
    /// Places that exist, free or taken. After a cut it is above the limit until calls return.
    issued: usize,
    in_flight: usize,
    controller: Option<Controller>,
}

impl Limiter {
    /// At most `limit` calls at once, whatever they report.
    pub fn bulkhead(limit: Capacity) -> Self {
        Self::new(limit, limit, None)
    }

    /// A limit that follows what the downstream can take.
    #[doc(alias = "adaptive")]
    pub fn aimd(settings: Aimd) -> Self {
        let controller = Controller::new(settings);
        Self::new(settings.max, settings.initial, Some(controller))
    }

    fn new(max: Capacity, initial: Capacity, controller: Option<Controller>) -> Self {
        let state = State {
            limit: initial.get(),
            issued: initial.get(),
            in_flight: 0,
            controller,
        };
        Self(Arc::new(Shared {
            max,
            places: Arc::new(Semaphore::new(initial.get())),
            state: Mutex::new(state),
        }))
    }

    /// A permit, if one is free. It never overtakes a caller that is waiting.
    pub fn try_acquire(&self) -> Option<CallPermit> {
        self.0.places.try_acquire().ok()?.forget();
        Some(self.admit())
    }

    /// Waits for a permit. Callers are served in the order in which they came.
    ///
    /// The limiter does not bound how many wait. Where nothing else does, as in a server, use
    /// [`try_acquire`](Self::try_acquire).
    ///
    /// # Cancel safety
    ///
    /// Dropping the future gives up its place in the queue, and loses no permit.
    pub async fn acquire(&self) -> CallPermit {
        let place = self.0.places.acquire().await;
        place.expect("it is never closed").forget();
        self.admit()
    }

    /// The limit now.
    pub fn limit(&self) -> usize {
        self.0.state.lock().limit
    }

    /// The most that the limit can be.
    pub fn max(&self) -> Capacity {
        self.0.max
    }

    /// Permits that are held now. Just after a cut, that can be more than the limit.
    pub fn in_flight(&self) -> usize {
        self.0.state.lock().in_flight
    }

    pub(crate) fn places(&self) -> Arc<Semaphore> {
        self.0.places.clone()
    }

    /// The permit for a place that has been taken from [`places`](Self::places) and forgotten.
    pub(crate) fn admit(&self) -> CallPermit {
        let mut state = self.0.state.lock();
        state.in_flight += 1;
        let epoch = state.controller.as_ref().map(|controller| controller.epoch);
        drop(state);
        CallPermit {
            limiter: self.clone(),
            began: epoch.map(|epoch| (epoch, Instant::now())),
            report: None,
        }
    }

    fn release(&self, report: Option<(u64, Report)>) {
        let mut guard = self.0.state.lock();
        let state = &mut *guard;
        if let (Some(controller), Some((epoch, report))) = (&mut state.controller, report) {
            state.limit = controller.next(state.limit, state.in_flight, epoch, report);
        }
        state.in_flight -= 1;
        state.issued -= 1;
        if state.issued >= state.limit {
            state.issued -= self.0.places.forget_permits(state.issued - state.limit);
        } else {
            let missing = state.limit - state.issued;
            state.issued = state.limit;
            // Adding places wakes their takers, which is no work for under a lock.
            drop(guard);
            self.0.places.add_permits(missing);
        }
    }
}

/// The right to make one call, from a [`Limiter`]. Reporting how the call went gives it back.
/// So does dropping it, which leaves the limit as it is.
#[derive(Debug)]
#[must_use = "dropping a permit gives it back"]
pub struct CallPermit {
    limiter: Limiter,
    /// The epoch and the time. A bulkhead needs neither.
    began: Option<(u64, Instant)>,
    report: Option<Report>,
}

impl CallPermit {
    /// The call succeeded. Its latency is the time since the permit was acquired.
    pub fn success(self) {
        let latency = self.elapsed();
        self.success_after(latency);
    }

    /// The call succeeded, with a `latency` that the caller has measured.
    pub fn success_after(mut self, latency: Duration) {
        self.report = Some(Report::Success(latency));
    }

    /// The call failed. That never raises the limit, and lowers it only if the call was late.
    pub fn failure(mut self) {
        self.report = Some(Report::Failure(self.elapsed()));
    }

    /// The downstream refused the call for lack of capacity, or the call timed out.
    pub fn overload(mut self) {
        self.report = Some(Report::Overload);
    }

    fn elapsed(&self) -> Duration {
        self.began.map_or(Duration::ZERO, |(_, at)| at.elapsed())
    }
}

impl Drop for CallPermit {
    fn drop(&mut self) {
        let epoch = self.began.map(|(epoch, _)| epoch);
        self.limiter.release(epoch.zip(self.report));
    }
}
