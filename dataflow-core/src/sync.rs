//! The one switch between real threads and loom's model of them.
//!
//! An operator that shares state between threads takes its lock or its atomics from here, so that
//! a build with `--cfg dataflow_loom` can check it. Otherwise these are parking_lot's mutex, the
//! standard atomics and tokio's timer.

use std::task::Waker;

use smallvec::SmallVec;

#[cfg(dataflow_loom)]
pub use imp::block_on;
pub use imp::{AtomicU8, AtomicU64, AtomicUsize, Mutex, Sleep, sleep};
pub(crate) use imp::{QuickLock, RwLock, Spawner, yield_task};

/// Wake-ups gathered under a lock and sent on drop. Declare it before the guard, so that nobody
/// is woken into a lock that is still held.
#[derive(Default)]
pub(crate) struct Wakeups(Option<Due>);

/// Apart from `Wakeups`, so that having none to send costs one comparison.
#[derive(Default)]
struct Due(SmallVec<[Waker; 2]>);

impl Wakeups {
    #[inline(always)]
    pub(crate) fn add(&mut self, waker: Option<Waker>) {
        if let Some(waker) = waker {
            self.0.get_or_insert_default().0.push(waker);
        }
    }

    /// Sends them now. Unlike `drop`, it copies nothing.
    #[inline(always)]
    pub(crate) fn send(&mut self) {
        self.0 = None;
    }
}

impl Drop for Due {
    #[inline(never)]
    fn drop(&mut self) {
        self.0.drain(..).for_each(Waker::wake);
    }
}

/// Stores `waker`, cloning it only if it wakes a different task.
#[inline]
pub(crate) fn register(slot: &mut Option<Waker>, waker: &Waker) {
    match slot {
        Some(known) => known.clone_from(waker),
        None => *slot = Some(waker.clone()),
    }
}

#[cfg(not(dataflow_loom))]
mod imp {
    pub use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
    use std::task::Context;

    // It backs off where the standard one would put the thread to sleep, and it has no poison,
    // which is of no use here: every critical section leaves its state sound if it unwinds.
    pub use parking_lot::Mutex;
    pub(crate) use parking_lot::RwLock;
    pub use tokio::time::{Sleep, sleep};

    pub(crate) use crate::quick_lock::QuickLock;

    #[derive(Clone, Debug)]
    pub(crate) struct Spawner(tokio::runtime::Handle);

    impl Spawner {
        #[track_caller]
        pub(crate) fn current() -> Self {
            Self(tokio::runtime::Handle::current())
        }

        pub(crate) fn task(&self, task: impl Future<Output = ()> + Send + 'static) {
            self.0.spawn(task);
        }

        pub(crate) fn thread(self, name: &str, task: impl Future<Output = ()> + Send + 'static) {
            let thread = std::thread::Builder::new().name(name.replace('\0', ""));
            let started = thread.spawn(move || self.0.block_on(task));
            started.expect("the operating system starts a thread");
        }

        pub(crate) fn blocking(&self, work: impl FnOnce() + Send + 'static) {
            self.0.spawn_blocking(work);
        }
    }

    /// Has the task polled again once other tasks and timers have had a turn. The caller returns
    /// `Pending`. Waking oneself instead would put the task ahead of the timer driver.
    pub(crate) fn yield_task(cx: &mut Context<'_>) {
        if std::pin::pin!(tokio::task::yield_now()).poll(cx).is_ready() {
            cx.waker().wake_by_ref();
        }
    }
}

#[cfg(dataflow_loom)]
mod imp {
    use std::cell::Cell;
    use std::pin::{Pin, pin};
    use std::sync::Arc;
    use std::task::{Context, Poll, Wake, Waker};
    use std::time::Duration;

    pub use loom::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

    /// Loom's mutex, without poison.
    #[derive(Debug, Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        /// An unlocked mutex.
        pub fn new(value: T) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        /// Takes the lock, where loom may switch threads.
        pub fn lock(&self) -> loom::sync::MutexGuard<'_, T> {
            self.0.lock().expect("no model panics under a lock")
        }
    }

    #[derive(Debug)]
    pub(crate) struct RwLock<T>(loom::sync::RwLock<T>);

    impl<T> RwLock<T> {
        pub(crate) fn new(value: T) -> Self {
            Self(loom::sync::RwLock::new(value))
        }

        pub(crate) fn read(&self) -> loom::sync::RwLockReadGuard<'_, T> {
            self.0.read().expect("no model panics under a lock")
        }

        pub(crate) fn write(&self) -> loom::sync::RwLockWriteGuard<'_, T> {
            self.0.write().expect("no model panics under a lock")
        }
    }

    /// A timer that fires at any moment that loom chooses.
    #[derive(Debug)]
    pub struct Sleep {
        is_due: bool,
    }

    /// A model has no clock, so all durations above zero are alike. Every other timer of a thread
    /// first gives another thread a turn: a loop of them must let the rest move, and yet be able to
    /// go round twice while nothing does.
    pub fn sleep(duration: Duration) -> Sleep {
        loom::thread_local! {
            static HAS_WAITED: Cell<bool> = Cell::new(false);
        }
        let is_due = duration.is_zero() || HAS_WAITED.with(|flag| flag.replace(!flag.get()));
        Sleep { is_due }
    }

    impl Future for Sleep {
        type Output = ();

        fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
            if std::mem::replace(&mut self.is_due, true) {
                return Poll::Ready(());
            }
            yield_task(cx);
            Poll::Pending
        }
    }

    /// Runs `future` on this loom thread.
    ///
    /// Loom's own `block_on` may switch threads wherever its waker is cloned, even under a lock that
    /// loom cannot see, such as that of tokio's semaphore. It also tries a needless poll at each
    /// wait, which costs more schedules than another preemption does.
    pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
        let parker = Arc::new(Parker::default());
        let waker = Waker::from(parker.clone());
        let mut future = pin!(future.into_future());
        loop {
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(output) => return output,
                Poll::Pending => parker.park(),
            }
        }
    }

    #[derive(Default)]
    struct Parker {
        is_woken: Mutex<bool>,
        bell: loom::sync::Condvar,
    }

    impl Parker {
        fn park(&self) {
            let mut is_woken = self.is_woken.lock();
            while !std::mem::take(&mut *is_woken) {
                is_woken = self.bell.wait(is_woken).expect("a waker does not panic");
            }
        }
    }

    impl Wake for Parker {
        fn wake(self: Arc<Self>) {
            *self.is_woken.lock() = true;
            self.bell.notify_one();
        }
    }

    pub(crate) type QuickLock<T> = Mutex<T>;

    /// Loom's default stack is too small for an unoptimised pipeline.
    const STACK: usize = 1 << 14;

    #[derive(Clone, Debug)]
    pub(crate) struct Spawner;

    impl Spawner {
        pub(crate) fn current() -> Self {
            Self
        }

        pub(crate) fn task(&self, task: impl Future<Output = ()> + Send + 'static) {
            self.blocking(|| block_on(task));
        }

        pub(crate) fn thread(self, _: &str, task: impl Future<Output = ()> + Send + 'static) {
            self.task(task);
        }

        pub(crate) fn blocking(&self, work: impl FnOnce() + Send + 'static) {
            let thread = loom::thread::Builder::new().stack_size(STACK);
            thread.spawn(work).expect("loom starts a thread");
        }
    }

    pub(crate) fn yield_task(cx: &mut Context<'_>) {
        cx.waker().wake_by_ref();
        loom::thread::yield_now();
    }
}
