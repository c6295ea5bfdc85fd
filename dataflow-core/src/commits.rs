//! What makes a bare chain wait for the last commits of its sources, as a graph does.

use std::sync::Arc;
use std::task::{Context, Poll, ready};

use crate::control::{Control, Phase};
use crate::grace::DEFAULT_GRACE;
use crate::{Error, Outcome, Plan, Scope};

/// The drivers of a bare chain's acknowledged sources. Dropped, it leaves them a grace to finish.
#[derive(Default)]
pub(crate) struct Commits(Option<Arc<Control>>);

impl Commits {
    /// Checks the plan of a bare chain, and gives the scope to start it in.
    pub(crate) fn prepare(plan: &Plan) -> Result<(Self, Scope), Error> {
        plan.check_lossless()?;
        plan.check_gathering()?;
        // A source that feeds another chain too is not this one's to wait for.
        if !plan.acknowledges() || plan.outside_edges > 0 {
            return Ok((Self::default(), Scope::default()));
        }
        let control = Arc::new(Control::new(false, DEFAULT_GRACE));
        Ok((Self(Some(control.clone())), Scope::keeping_ledger(control)))
    }

    /// Waits for the drivers of a chain that has ended, and been dropped.
    pub(crate) fn poll_finished(&mut self, cx: &mut Context<'_>) -> Poll<Outcome> {
        if let Some(control) = &self.0 {
            ready!(control.poll_finished(cx));
        }
        Poll::Ready(self.0.take().map_or(Ok(()), |control| control.outcome()))
    }

    /// Leaves the drivers no more than the grace.
    pub(crate) fn hurry(&self, error: &Error) {
        if let Some(control) = &self.0 {
            control.advance(Phase::Draining, Some(error.clone()));
        }
    }
}

impl Drop for Commits {
    #[inline]
    fn drop(&mut self) {
        if self.0.is_some() {
            self.hurry(&Error::cancelled("chain"));
        }
    }
}

impl std::fmt::Debug for Commits {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commits").finish_non_exhaustive()
    }
}
