//! Verifies finalists at awkward sizes. A failure there does not disqualify: it only confines a
//! winner to the size that it won at.

use super::{Stage, StageError, Tuning, awkward};
use crate::spec::problem::Problem;
use crate::trial::bench::DataSet;
use crate::trial::race::{Finalist, OtherSizes};
use std::collections::BTreeMap;
use std::time::Duration;

/// The share of the time left that the finalists after the first may take.
const AFFORDABLE_SHARE: f64 = 0.4;

impl Tuning<'_, '_> {
    /// Checks the favourite, and the others too if that was cheap: other sizes may need builds of
    /// their own. Otherwise time is set aside to check whichever of them wins.
    pub(super) fn check_sizes_while_affordable(
        &mut self,
        finalists: &mut [Finalist],
    ) -> Result<(), StageError> {
        let (favourite, others) = finalists.split_at_mut(finalists.len().min(1));
        let before = self.bench.elapsed();
        self.check_sizes(favourite)?;
        self.set_aside = self.bench.elapsed() - before;
        if self.set_aside * others.len() as u32 <= self.time_left().mul_f64(AFFORDABLE_SHARE) {
            self.set_aside = Duration::ZERO;
            self.check_sizes(others)?;
        }
        Ok(())
    }

    pub(super) fn check_sizes(&mut self, finalists: &mut [Finalist]) -> Result<(), StageError> {
        let spec = self.space.scope().spec;
        let mut by_problem: BTreeMap<Problem, Vec<usize>> = BTreeMap::new();
        for (index, finalist) in finalists.iter_mut().enumerate() {
            let problems = awkward::problems(spec, self.problem, self.device, &finalist.config);
            finalist.other_sizes =
                problems.as_ref().err().cloned().map_or(OtherSizes::Passed, OtherSizes::Failed);
            for problem in problems.into_iter().flatten() {
                by_problem.entry(problem).or_default().push(index);
            }
        }
        for (problem, entrants) in &by_problem {
            for &index in entrants {
                self.bench.announce(problem, &finalists[index].config);
            }
        }
        let mut suspect = None;
        for (problem, mut entrants) in by_problem {
            entrants.retain(|&index| finalists[index].other_sizes == OtherSizes::Passed);
            if entrants.is_empty() {
                continue;
            }
            self.report(Stage::Checks);
            let reference = self.bench.load(&problem, &DataSet::default())?;
            for finalist in entrants {
                let finalist = &mut finalists[finalist];
                let why = match reference.is_loaded() {
                    true => self
                        .bench
                        .verify(&finalist.config)?
                        .into_result()
                        .err()
                        .map(|failure| failure.detail),
                    false => Some(reference.describe(spec)),
                };
                if let Some(why) = why {
                    finalist.other_sizes = OtherSizes::Failed(format!("at {problem}, {why}"));
                    suspect = Some(finalist.config.clone());
                }
            }
        }
        self.bench.retract();
        if let Some(suspect) = suspect {
            self.load(&DataSet::default())?;
            self.confirm_health(&suspect)?;
        }
        Ok(())
    }
}
