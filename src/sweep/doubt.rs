//! Reasons to suspect a baseline that is the right answer, and that no other config agrees with.

use crate::profile::baseline::broken_by_size;
use crate::spec::config::Config;
use crate::spec::scope::Scope;
use crate::trial::{Failure, FailureKind, Trial};
use std::fmt;

pub(crate) enum Doubt {
    /// With the way in which they all differ from it.
    OthersAgree(Failure),
    /// With the constraint's text.
    BreaksConstraint(String),
}

impl Doubt {
    pub(super) fn find(
        scope: &mut Scope<'_>,
        baseline: &Config,
        trials: &[Trial],
        shared_failure: Option<Failure>,
    ) -> Option<Doubt> {
        let mut failures = trials.iter().filter_map(|trial| trial.result.as_ref().err());
        failures.any(|failure| failure.kind == FailureKind::Wrong).then_some(())?;
        let broken = broken_by_size(scope, baseline).into_iter().next();
        let broken = broken.map(|constraint| Doubt::BreaksConstraint(constraint.text.to_string()));
        broken.or(shared_failure.map(Doubt::OthersAgree))
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Doubt::OthersAgree(failure) => write!(
                f,
                "the other configs agree with each other and not with the baseline, which is the reference, so suspect it: {}",
                failure.detail
            ),
            Doubt::BreaksConstraint(constraint) => write!(
                f,
                "the baseline, which is the reference, breaks the constraint `{constraint}` at this size, and no other config agrees with it; choose a baseline that meets it"
            ),
        }
    }
}
