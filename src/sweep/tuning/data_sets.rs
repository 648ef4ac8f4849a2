//! Verifies the best configs on other data than their trials had.

use super::check::Check;
use super::finalists::{CHALLENGERS, PRELIMINARY_SHARE};
use super::scalars;
use super::sizes::{Neighbourhood, prime_to};
use super::{StageError, Tuning};
use crate::error::Result;
use crate::spec::Init;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::trial::bench::{DataSet, Pattern};
use crate::trial::{Failure, FailureKind, Outcome, Trial};
use crate::worker::memory;
use std::time::Duration;

/// A config that is wrong on one data set in five passes so many 0.5% of the time.
const UNIFORM_SETS: u32 = 24;
/// Of each of the other patterns.
const PATTERN_SETS: u32 = 3;
/// Every finalist gets so many rechecks, and more until the time below is up.
const FEWEST_RECHECKS: usize = 2;
const LONGEST_RECHECK: Duration = Duration::from_secs(1);
/// A winner gets the first so many at its own size, whatever they cost. They hold each pattern.
const OWN_SIZE_RECHECKS: usize = 3;
/// The smallest value to which a size is cut, to make the other data sets cheap.
const SMALLEST_SIZE: u64 = 37;

/// How far a config has come through the rechecks.
#[derive(Clone, Default)]
pub(super) struct Rechecked {
    next: usize,
    /// The data sets that it has passed, beside its trial's.
    passed: u32,
}

/// The winner has passed its data sets.
pub(super) struct DataEvidence {
    pub data_sets: u32,
    /// Where the checks are cheap enough to repeat: the tuned problem, or a smaller one.
    pub problem: Problem,
    /// A smaller problem that failed on the trials' own data.
    pub failed_size: Option<Problem>,
}

impl Tuning<'_, '_> {
    /// Whether another seed gives other inputs. An `expect` belongs to one set of them.
    pub(super) fn has_random_inputs(&self) -> bool {
        let buffers = &self.space.scope().spec.buffers;
        buffers.iter().all(|buffer| buffer.expect.is_none())
            && buffers.iter().any(|buffer| {
                let is_random = |init| {
                    matches!(init, &Init::Random | &Init::Uniform(_, None) | &Init::Normal(_, None))
                };
                buffer.role.is_input() && buffer.init.each().iter().any(is_random)
            })
    }

    /// The rechecks, those that show most first.
    fn rechecks(&self) -> Vec<DataSet> {
        let set = |seed, pattern| DataSet { seed, pattern, ..DataSet::default() };
        let first = DataSet { runs_twice: true, ..set(1, Pattern::Uniform) };
        let mut sets = vec![first.clone()];
        let patterns = if self.has_random_inputs() { PATTERN_SETS } else { 0 };
        let pair = |seed| [set(seed, Pattern::Sparse), set(seed, Pattern::SmallIntegers)];
        sets.extend((1..=patterns).flat_map(pair));
        let near = scalars::near(&mut self.space.scope(), &self.baseline);
        if !near.is_empty() {
            // A shortcut for zeros may be right only with the spec's scalars.
            let sparse = DataSet { scalars: near.clone(), ..set(1, Pattern::Sparse) };
            sets.extend((patterns > 0).then_some(sparse));
            sets.insert(
                OWN_SIZE_RECHECKS.min(sets.len()),
                DataSet { scalars: near, ..set(1, Pattern::Uniform) },
            );
        }
        // Where the inputs are fixed, repeats can still show a race.
        let later = |seed| if patterns > 0 { set(seed, Pattern::Uniform) } else { first.clone() };
        sets.extend((2..=UNIFORM_SETS).map(later));
        sets
    }

    /// Verifies the finalists on new data each time. One failure disqualifies.
    pub(super) fn recheck(&mut self, configs: &[Config]) -> Result<(), StageError> {
        let sets = self.rechecks();
        let deadline =
            self.bench.elapsed() + self.time_left().mul_f64(PRELIMINARY_SHARE).min(LONGEST_RECHECK);
        for round in 0..sets.len() {
            if round >= FEWEST_RECHECKS && self.bench.elapsed() > deadline {
                break;
            }
            for config in configs {
                if self.trials.works(config) {
                    self.recheck_once(config, self.problem, &sets)?;
                }
            }
        }
        Ok(())
    }

    /// Takes the winner through the rest of the rechecks, on a smaller problem if they would not fit
    /// the time. `None` if it fails one.
    pub(super) fn finish_rechecks(
        &mut self,
        config: &Config,
        time: Duration,
    ) -> Result<Option<DataEvidence>, StageError> {
        let mut sets = self.rechecks();
        let is_random = self.has_random_inputs();
        if !is_random {
            sets.truncate(
                sets.iter().rposition(|set| !set.scalars.is_empty()).map_or(0, |at| at + 1),
            );
        }
        let next = |tuning: &Self| tuning.rechecked.get(config).map_or(0, |done| done.next);
        while self.trials.works(config) && next(self) < OWN_SIZE_RECHECKS.min(sets.len()) {
            self.recheck_once(config, self.problem, &sets)?;
        }
        let left =
            sets.len().saturating_sub(next(self)) + scalars::most_checks(self.space.scope().spec);
        let (mut problem, mut failed_size) = (self.problem.clone(), None);
        if let Some(smaller) =
            self.smaller(config, time.div_duration_f64(self.check_cost * left as u32))
            && self.passes_smaller(config, &smaller, &mut failed_size)?
        {
            problem = smaller;
        }
        while self.trials.works(config) && next(self) < sets.len() {
            self.recheck_once(config, &problem, &sets)?;
        }
        let passed = self.rechecked.get(config).filter(|_| is_random).map_or(0, |done| done.passed);
        let skewed = self.check_skewed(config, &problem, &mut failed_size)?;
        Ok(self.trials.works(config).then_some(DataEvidence {
            data_sets: 1 + passed + skewed,
            problem,
            failed_size,
        }))
    }

    /// Whether the config is right at a smaller problem on the trials' own data. A failure there is
    /// one of the size and not of the data, so it goes to `failed_size` and does not disqualify.
    pub(super) fn passes_smaller(
        &mut self,
        config: &Config,
        smaller: &Problem,
        failed_size: &mut Option<Problem>,
    ) -> Result<bool> {
        let check = self.check(config, smaller, &DataSet::default())?;
        if let Check::Failed(_) = check {
            *failed_size = Some(smaller.clone());
        }
        Ok(matches!(check, Check::Passed(_)))
    }

    /// A problem with about this share of the tuned one's data, if the share is below 1.
    pub(super) fn smaller(&self, config: &Config, share: f64) -> Option<Problem> {
        let spec = self.space.scope().spec;
        let near = Neighbourhood { spec, device: self.device, tuned: self.problem, config };
        (share < 1.0 && spec.bundle.data.is_empty()).then_some(())?;
        let axes = memory::axes(self.problem, |problem| near.bytes(problem));
        let factor = share.powf(1.0 / axes.len().max(1) as f64);
        let smaller = near.nearest(|_, name| {
            let own = self.problem.sizes[name];
            let aim = prime_to(((own as f64 * factor) as u64).max(SMALLEST_SIZE)).min(own);
            [if axes.iter().any(|axis| *axis == name) { aim } else { own }, own]
        });
        (smaller != *self.problem && near.baseline_fits(&smaller)).then_some(smaller)
    }

    fn recheck_once(
        &mut self,
        config: &Config,
        problem: &Problem,
        sets: &[DataSet],
    ) -> Result<(), StageError> {
        let done = self.rechecked.entry(config.clone()).or_default();
        let (round, data) = (done.next, &sets[done.next]);
        done.next += 1;
        // The reference may fail on other data by chance, as when a random divisor comes out as 0.
        // Once is enough to learn that, since a crash costs a new worker.
        if self.unanswered.contains(data) {
            return Ok(());
        }
        let before = self.bench.elapsed();
        match self.check(config, problem, data)? {
            Check::Passed(_) => {
                self.rechecked.entry(config.clone()).or_default().passed += 1;
                // The first config of a round pays for the load, and the first round for builds.
                if problem == self.problem
                    && round > 0
                    && self.last_timed_round.replace(round) != Some(round)
                {
                    self.check_cost = self.bench.elapsed() - before;
                }
            }
            Check::NoAnswer(_) => self.unanswered.push(data.clone()),
            Check::Failed(failure) => self.disqualify(config, problem, data, failure)?,
        }
        Ok(())
    }

    /// Records a failure on the loaded data. The configs that would take the place of this one often
    /// share its fault, so they are verified on the same data until enough of them pass.
    pub(super) fn disqualify(
        &mut self,
        config: &Config,
        problem: &Problem,
        data: &DataSet,
        failure: Failure,
    ) -> Result<(), StageError> {
        let may_be_shared = failure.kind == FailureKind::Wrong && problem == self.problem;
        let (mut failed, mut passed) = (Vec::new(), 0);
        if *config != self.baseline {
            let shared = self.baseline_failure(config, &failure)?;
            failed.extend(shared.map(|failure| (self.baseline.clone(), failure)));
        }
        failed.push((config.clone(), failure));
        for (_, other) in self.trials.ranking().into_iter().filter(|_| may_be_shared) {
            if passed == CHALLENGERS[0] {
                break;
            }
            if other != *config && other != self.baseline && self.space.point(&other).is_some() {
                match self.bench.verify(&other)? {
                    Outcome::Done(_) => passed += 1,
                    Outcome::Failed(failure) => failed.push((other, failure)),
                }
            }
        }
        self.load(&DataSet::default())?;
        self.confirm_health(config)?;
        let circumstance = describe(data, (problem != self.problem).then_some(problem));
        for (config, mut failure) in failed {
            failure.detail = format!(
                "passed its trial, but not as a finalist{circumstance}: {}",
                failure.detail
            );
            self.trials.record(Trial { config, result: Err(failure) })?;
        }
        Ok(())
    }
}

/// What sets a recheck apart from a trial, other than its seed.
fn describe(data: &DataSet, other_problem: Option<&Problem>) -> String {
    let mut text = other_problem.map(|problem| format!(" at {problem}")).unwrap_or_default();
    text += match data.pattern {
        Pattern::Uniform => "",
        Pattern::Sparse => " on inputs that are nearly all 0",
        Pattern::SmallIntegers => " on small whole numbers",
        Pattern::Low => " on inputs from the lower half of their range",
        Pattern::High => " on inputs from the upper half of their range",
    };
    let scalars: Vec<_> =
        data.scalars.iter().map(|(name, value)| format!("`{name}` = {value}")).collect();
    if !scalars.is_empty() {
        text += &format!(" with {}, which an application may set", scalars.join(" and "));
    }
    text
}
