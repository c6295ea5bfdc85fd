//! The diagnosis, in the words that the page shows.

use dataflow_ops::diagnosis::{Bottleneck, Diagnosis, Finding, Severity};
use dataflow_ops::{Loss, Name, Status};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Verdict {
    /// Tells the page when it is talking to a new process.
    run: u64,
    status: &'static str,
    headline: String,
    severity: Severity,
    error: Option<String>,
    findings: Vec<Worded>,
    losses: Vec<Loss>,
    /// The seconds that those were lost in.
    span: f32,
}

#[derive(Serialize)]
struct Worded {
    queue: Name,
    title: String,
    severity: Severity,
    text: String,
    bottleneck: Option<Bottleneck>,
    levers: Vec<String>,
}

impl Verdict {
    pub(super) fn new(run: u64, status: Status, diagnosis: Diagnosis) -> Self {
        let (headline, severity, error) = match &status {
            Status::Running | Status::Draining => {
                (diagnosis.headline(), diagnosis.severity(), None)
            }
            Status::Completed => ("Completed".into(), Severity::Fine, None),
            Status::Cancelled => ("Cancelled".into(), Severity::Notice, None),
            Status::Failed(error) => ("Failed".into(), Severity::Critical, Some(error.to_string())),
        };
        let findings = diagnosis.findings.into_iter().filter(|_| status.is_live());
        Self {
            run,
            status: status.as_str(),
            headline,
            severity,
            error,
            findings: findings.map(Worded::from).collect(),
            losses: diagnosis.losses,
            span: diagnosis.span.as_secs_f32(),
        }
    }
}

impl From<Finding> for Worded {
    fn from(finding: Finding) -> Self {
        Self {
            title: finding.state.to_string(),
            severity: finding.state.severity(),
            text: finding.to_string(),
            levers: finding.levers.iter().map(ToString::to_string).collect(),
            queue: finding.queue,
            bottleneck: finding.bottleneck,
        }
    }
}
