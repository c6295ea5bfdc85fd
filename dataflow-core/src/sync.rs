//! The one switch between real threads and loom's model of them.

use std::task::Waker;

use smallvec::SmallVec;

pub(crate) use imp::{AtomicU8, AtomicU64, AtomicUsize, Mutex, RwLock, Spawner, yield_task};

/// Wake-ups gathered under a lock and sent on drop. Declare it before the guard, so that nobody
/// is woken into a lock that is still held.
#[derive(Default)]
pub(crate) struct Wakeups {
    first: Option<Waker>,
    /// Only a close wakes more than one or two.
    rest: Option<SmallVec<[Waker; 1]>>,
}

impl Wakeups {
    #[inline]
    pub(crate) fn add(&mut self, waker: Option<Waker>) {
        match (&self.first, waker) {
            (None, waker) => self.first = waker,
            (Some(_), Some(waker)) => self.rest.get_or_insert_default().push(waker),
            (Some(_), None) => {}
        }
    }

    #[inline(always)]
    fn wake_all(&mut self) {
        self.first.take().into_iter().for_each(Waker::wake);
        if let Some(rest) = self.rest.take() {
            rest.into_iter().for_each(Waker::wake);
        }
    }
}

impl Drop for Wakeups {
    #[inline]
    fn drop(&mut self) {
        if self.first.is_some() {
            self.wake_all();
        }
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
    pub(crate) use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
    use std::task::Context;

    // It backs off where the standard one would put the thread to sleep, and it has no poison,
    // which is of no use here: every critical section leaves its state sound if it unwinds.
    pub(crate) use parking_lot::{Mutex, RwLock};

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
    use std::task::Context;

    pub(crate) use loom::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

    #[derive(Debug, Default)]
    pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub(crate) fn new(value: T) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        pub(crate) fn lock(&self) -> loom::sync::MutexGuard<'_, T> {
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

    /// Loom's default stack is too small for an unoptimised pipeline.
    const STACK: usize = 1 << 14;

    #[derive(Clone, Debug)]
    pub(crate) struct Spawner;

    impl Spawner {
        pub(crate) fn current() -> Self {
            Self
        }

        pub(crate) fn task(&self, task: impl Future<Output = ()> + Send + 'static) {
            self.blocking(|| loom::future::block_on(task));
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
