use std::any::Any;
use std::borrow::Cow;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use scopeguard::ScopeGuard;

use crate::ledger::Tally;
use crate::{BoxError, Error, ErrorKind, Reason, Scope};

/// The name of a stage or an edge.
pub type Name = Cow<'static, str>;

/// An operator's identity: the name in its errors, and its line in the ledger.
///
/// Stages of one name share a line, so forty feeds that each `decode` show as one.
#[derive(Clone, Debug)]
pub struct Stage {
    name: Name,
    tally: Option<Arc<Tally>>,
}

thread_local! {
    /// The innermost stage that the current panic has unwound through.
    static CULPRIT: Cell<Option<Name>> = const { Cell::new(None) };
}

impl Stage {
    /// A stage called `name`.
    pub fn new(name: impl Into<Name>) -> Self {
        let name = name.into();
        Self { name, tally: None }
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Gives it another name, before it starts.
    pub fn rename(&mut self, name: impl Into<Name>) {
        self.name = name.into();
    }

    /// Takes its full name, and opens its line in the graph's ledger.
    pub fn start(&mut self, scope: &mut Scope) {
        self.start_unlisted(scope);
        self.list(scope);
    }

    pub(crate) fn list(&mut self, scope: &Scope) {
        self.tally = scope.tally(&self.name);
    }

    /// Takes its full name only: for a stage that never discards, or keeps its own counts.
    #[inline]
    pub fn start_unlisted(&mut self, scope: &Scope) {
        scope.prefix.apply(&mut self.name);
    }

    /// Counts `items` as discarded. Call it once for each burst, not for each item.
    #[inline]
    pub fn count(&self, reason: Reason, items: u64) {
        if items > 0
            && let Some(tally) = &self.tally
        {
            tally.add(reason, items);
        }
    }

    /// The error with which this stage ends the stream.
    #[cold]
    pub fn error(&self, cause: impl Into<BoxError>) -> Error {
        Error::new(&self.name, ErrorKind::Failed, cause)
    }

    /// Runs a user's code, so that a panic in it names this stage. Free unless it panics.
    #[inline(always)]
    pub fn guard<T>(&self, user_code: impl FnOnce() -> T) -> T {
        on_unwind(user_code, move || self.blame())
    }

    /// Like [`guard`](Self::guard), for code that consumes an item: a panic counts it as failed.
    #[inline(always)]
    pub fn guard_item<T>(&self, user_code: impl FnOnce() -> T) -> T {
        on_unwind(user_code, move || self.blame_for_item())
    }

    #[cold]
    #[inline(never)]
    fn blame_for_item(&self) {
        self.count(Reason::Failed, 1);
        self.blame();
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn blame(&self) {
        CULPRIT.set(CULPRIT.take().or_else(|| Some(self.name.clone())));
    }

    /// Runs `work` and turns a panic into an error, which names the innermost guarded stage, or
    /// else this one.
    ///
    /// # Errors
    ///
    /// If `work` panics.
    #[inline]
    pub fn catch<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| self.panicked(&*panic))
    }

    #[cold]
    fn panicked(&self, panic: &(dyn Any + Send)) -> Error {
        let literal = panic.downcast_ref::<&str>().copied();
        let message = literal.or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        Error::new(
            CULPRIT.take().as_ref().unwrap_or(&self.name),
            ErrorKind::Panicked,
            message.unwrap_or("with a value that is not text"),
        )
    }
}

/// Runs `work`, and `unwinding` only if that panics.
#[inline(always)]
pub(crate) fn on_unwind<T>(work: impl FnOnce() -> T, unwinding: impl FnOnce()) -> T {
    let guard = scopeguard::guard((), move |()| unwinding());
    let result = work();
    ScopeGuard::into_inner(guard);
    result
}
