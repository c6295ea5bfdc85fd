//! Puts a server's overload in the ledger of the graph behind it.

use dataflow_ops::overload::Priority;
use dataflow_ops::transform::Watcher;
use dataflow_ops::{Scope, Stage};

use super::Admission;

/// See [`admitted_by`](super::TowerExt::admitted_by).
pub struct Admitted(pub(super) Admission);

impl Watcher for Admitted {
    fn start(&mut self, stage: &Stage, scope: &mut Scope, start_input: impl FnOnce(&mut Scope)) {
        start_input(scope);
        self.0.report_to(Priority::ALL.map(|class| {
            let mut line = Stage::new(format!("{}/{}", stage.name(), class.as_str()));
            line.start(scope);
            line
        }));
    }
}
