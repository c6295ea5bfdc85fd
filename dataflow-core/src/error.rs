use std::fmt;
use std::sync::Arc;

/// Any error of a user's own.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// How a stream ended.
pub type Outcome = Result<(), Error>;

/// What ended a stream, and in which stage. Cheap to clone, so every branch gets the same one.
#[derive(Clone, PartialEq)]
pub struct Error(Arc<Details>);

struct Details {
    stage: Box<str>,
    kind: ErrorKind,
    cause: BoxError,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A stage returned an error, which [`Error::downcast_ref`] gives back.
    Failed,
    /// A stage panicked.
    Panicked,
    /// A bound was passed where that is an error, as under the [`Fail`](crate::policy::Fail) policy.
    Overflow,
    /// The stream was cancelled before it ended.
    Cancelled,
    /// Tasks waited only on each other's edges.
    Deadlock,
    /// The library was asked for something that it refuses, such as `request(0)`.
    Refused,
}

impl Error {
    /// An error of `kind` in the stage or edge called `stage`.
    pub fn new(stage: &str, kind: ErrorKind, cause: impl Into<BoxError>) -> Self {
        let (stage, cause) = (stage.into(), cause.into());
        Self(Arc::new(Details { stage, kind, cause }))
    }

    pub(crate) fn cancelled(stage: &str) -> Self {
        Self::new(stage, ErrorKind::Cancelled, "it had not finished")
    }

    /// The name of the stage or edge where it arose.
    pub fn stage(&self) -> &str {
        &self.0.stage
    }

    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the stage's name.
    pub fn cause(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.0.cause
    }

    /// The stage's own error, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.cause.downcast_ref()
    }
}

/// Causes cannot be compared, so an error equals only its own clones.
impl PartialEq for Details {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind() {
            ErrorKind::Failed => "failed",
            ErrorKind::Panicked => "panicked",
            ErrorKind::Overflow => "overflowed",
            ErrorKind::Cancelled => "was cancelled",
            ErrorKind::Deadlock => "is deadlocked",
            ErrorKind::Refused => "was refused",
        };
        write!(f, "`{}` {what}: {}", self.stage(), self.0.cause)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("stage", &self.0.stage)
            .field("kind", &self.0.kind)
            .field("cause", &self.0.cause)
            .finish()
    }
}

impl std::error::Error for Error {
    // The message already holds the cause, so the chain goes on below it.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.source()
    }
}
