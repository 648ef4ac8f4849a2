//! Checks a winner on inputs from one end of their range. Those show a total that overflows, a
//! maximum that starts from 0, and one that leaves out the first or last element.

use super::check::Check;
use super::{StageError, Tuning};
use crate::spec::config::Config;
use crate::spec::element::ElementType;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::trial::bench::{DataSet, Pattern};

/// Added one by one, more floats of one sign than this lose so much to rounding that a right config
/// could differ from a right reference. Halves do so after a few hundred, and are not checked.
const MOST_FLOATS: usize = 1 << 21;

impl Tuning<'_, '_> {
    /// Gives the number of data sets that the config has passed. `cheap` is where its other data sets
    /// ran. If a smaller problem is needed, and fails on the trials' data, that goes to `failed_size`.
    pub(super) fn check_skewed(
        &mut self,
        config: &Config,
        cheap: &Problem,
        failed_size: &mut Option<Problem>,
    ) -> Result<u32, StageError> {
        let problem = self.short_enough(config, cheap).filter(|_| self.trials.works(config));
        let Some(problem) = problem else { return Ok(0) };
        if problem != *cheap && !self.passes_smaller(config, &problem, failed_size)? {
            return Ok(0);
        }
        let mut passed = 0;
        for (pattern, seed) in
            [(Pattern::Low, 1), (Pattern::High, 1), (Pattern::Low, 2), (Pattern::High, 2)]
        {
            let data = DataSet { seed, pattern, ..DataSet::default() };
            match self.check(config, &problem, &data)? {
                Check::Passed(_) => passed += 1,
                Check::NoAnswer(_) => {}
                Check::Failed(failure) => {
                    self.disqualify(config, &problem, &data, failure)?;
                    break;
                }
            }
        }
        Ok(passed)
    }

    pub(super) fn can_skew(&self, problem: &Problem) -> bool {
        self.has_random_inputs() && self.most_floats(problem).is_some_and(|len| len <= MOST_FLOATS)
    }

    fn short_enough(&self, config: &Config, cheap: &Problem) -> Option<Problem> {
        let share = MOST_FLOATS as f64 / self.most_floats(self.problem)? as f64;
        // Where a buffer follows only some of the sizes, it shrinks by less than the share.
        let smaller = [0.9 * share, 0.9 * share * share]
            .into_iter()
            .filter_map(|share| self.smaller(config, share));
        [cheap.clone()].into_iter().chain(smaller).find(|problem| self.can_skew(problem))
    }

    /// The length of the longest input of single floats. `None` if a buffer holds halves.
    fn most_floats(&self, problem: &Problem) -> Option<usize> {
        let spec = self.space.scope().spec;
        let mut scope = Scope::new(spec, problem, Some(self.device)).ok()?;
        scope.baseline().ok()?;
        spec.buffers.iter().try_fold(0, |most, buffer| {
            let buffer = scope.buffer(buffer).ok()?;
            let floats = buffer.bytes() / ElementType::F32.size();
            let counts = buffer.holds(ElementType::F32) && buffer.role().is_input();
            (!buffer.holds(ElementType::F16)).then_some(if counts {
                most.max(floats)
            } else {
                most
            })
        })
    }
}
