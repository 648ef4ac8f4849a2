//! Verifies finalists at awkward sizes. A failure there does not disqualify: it only confines a
//! winner to the size that it won at.

use super::{Halt, Stage, TUNING_SEED, Tuning, awkward};
use crate::spec::problem::Problem;
use crate::store::Finalist;
use crate::trial::FailureKind;
use crate::trial::bench::NoAnswer;
use std::collections::BTreeMap;
use std::time::Duration;

pub(super) const UNCHECKED: &str = "it was not checked at other sizes";

/// The share of the time left that the finalists after the first may take.
const AFFORDABLE_SHARE: f64 = 0.4;

impl Tuning<'_, '_> {
    /// Checks the favourite, and the others too if that was cheap: other sizes may need builds of
    /// their own. Otherwise time is set aside to check whichever of them wins.
    pub(super) fn check_sizes_while_affordable(
        &mut self,
        finalists: &mut [Finalist],
    ) -> Result<(), Halt> {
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

    pub(super) fn check_sizes(&mut self, finalists: &mut [Finalist]) -> Result<(), Halt> {
        let spec = self.space.scope().spec;
        let mut by_problem: BTreeMap<Problem, Vec<usize>> = BTreeMap::new();
        for (index, finalist) in finalists.iter_mut().enumerate() {
            let problems = awkward::problems(spec, self.problem, self.device, &finalist.config);
            finalist.own_size_only = problems.as_ref().err().cloned();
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
            entrants.retain(|&index| finalists[index].own_size_only.is_none());
            if entrants.is_empty() {
                continue;
            }
            self.report(Stage::Checks);
            let loaded = self.bench.load(&problem, TUNING_SEED)?;
            for finalist in entrants {
                let finalist = &mut finalists[finalist];
                let checked = match &loaded {
                    Ok(_) => self.bench.verify(&finalist.config)?,
                    Err(NoAnswer { why, .. }) => Err(FailureKind::LaunchFailed.because(why)),
                };
                if let Err(failure) = checked {
                    finalist.own_size_only = Some(format!("at {problem}, {}", failure.detail));
                    suspect = Some(finalist.config.clone());
                }
            }
        }
        self.bench.retract();
        if let Some(suspect) = suspect {
            self.load(TUNING_SEED)?;
            self.confirm_health(&suspect)?;
        }
        Ok(())
    }
}
