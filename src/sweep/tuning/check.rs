//! Verifies one config on one problem and data set.

use super::{Stage, Tuning};
use crate::error::Result;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::trial::bench::{DataSet, Pattern, Reading, Reference};
use crate::trial::{Failure, Outcome};

pub(super) enum Check {
    Passed(Reading),
    Failed(Failure),
    /// There is no right answer here, so nothing was shown.
    NoAnswer(Reference),
}

impl Tuning<'_, '_> {
    /// Loads the data, and verifies the config on it. Nothing is recorded.
    pub(super) fn check(
        &mut self,
        config: &Config,
        problem: &Problem,
        data: &DataSet,
    ) -> Result<Check> {
        self.report(Stage::Checks);
        let reference = self.bench.load(problem, data)?;
        if !reference.is_loaded() {
            return Ok(Check::NoAnswer(reference));
        }
        let failure = match self.bench.verify(config)? {
            Outcome::Done(reading) => return Ok(Check::Passed(reading)),
            Outcome::Failed(failure) => failure,
        };
        // Ties, or a scalar that the kernel was not meant for, can make any config differ from itself.
        let is_unusual = data.pattern != Pattern::Uniform || !data.scalars.is_empty();
        if is_unusual && self.space.scope().spec.reference.is_empty() {
            let baseline = self.baseline.clone();
            if *config == baseline || self.bench.verify(&baseline)?.done().is_none() {
                return Ok(Check::NoAnswer(Reference::Failed(failure)));
            }
        }
        Ok(Check::Failed(failure))
    }

    /// How the baseline is wrong on the loaded data, on which `failed` has just been. The baseline
    /// stands in wherever a winner is not served, so it must not share the winner's fault.
    pub(super) fn baseline_failure(
        &mut self,
        failed: &Config,
        failure: &Failure,
    ) -> Result<Option<Failure>> {
        let baseline = self.baseline.clone();
        if !self.space.scope().spec.can_judge_baseline() || !self.trials.works(&baseline) {
            return Ok(None);
        }
        let failure = match *failed == baseline {
            true => Some(failure.clone()),
            false => self.bench.verify(&baseline)?.into_result().err(),
        };
        Ok(failure.filter(|failure| failure.kind.is_a_fault()))
    }
}
