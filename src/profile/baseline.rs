//! The baseline stands in where no winner may run, but not where it is known to be wrong.

use super::choice::{BaselineReason, Choice};
use super::{Contents, Profile};
use crate::error::{ErrorKind, Result};
use crate::spec::Formula;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use serde::{Deserialize, Serialize};

/// A baseline that differed from the spec's own right answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WrongBaseline {
    pub device: String,
    pub driver: String,
    pub problem: Problem,
    pub config: Config,
    pub measured_at: String,
}

impl Profile {
    /// The baseline of the version of the kernel that has this hash.
    pub(crate) fn baseline(
        &self,
        hash: &str,
        device: &Device,
        problem: &Problem,
        reason: BaselineReason,
    ) -> Result<Choice> {
        let mut versions = self.parts().map(|(contents, _)| contents);
        let contents = versions.find(|it| it.spec.hash == hash).unwrap_or(&self.own);
        let spec = &contents.spec;
        let mut scope = Scope::new(spec, problem, Some(device))?;
        let config = scope.baseline().map_err(|fault| spec.show(&fault))?;
        let default = Problem { sizes: Default::default(), ..problem.clone() };
        let checked = contents.winners.iter().map(|winner| &winner.problem).chain([&default]);
        let alike = contents.winners.iter().filter(|winner| winner.problem.types == problem.types);
        let is_in_doubt = alike
            .clone()
            .any(|winner| winner.evidence.baseline_in_doubt && winner.config == config);
        let broken = match is_in_doubt {
            true => broken_by_size(&mut scope, &config).into_iter().next(),
            false => newly_broken(&mut scope, device, &config, checked),
        };
        let broken =
            broken.map(|constraint| format!("breaks the constraint `{}`", constraint.text));
        let wrong = contents.wrong_baseline(device, problem, &config);
        if let Some(why) = broken.or(wrong.map(|wrong| format!("was wrong at {}", wrong.problem))) {
            return Err(ErrorKind::NotFound.error(format!(
                "no config of `{}` is known to be right at {problem}: {reason}, and the baseline {why}; sweep this problem, or change the baseline",
                spec.name
            )));
        }
        let plan = scope.plan(&config).map_err(|fault| spec.show(&fault))?;
        let wrong_with = alike.flat_map(|winner| &winner.coverage.baseline_wrong_with);
        Ok(Choice::baseline(plan, config, reason, wrong_with.cloned().collect()))
    }
}

impl Contents {
    /// Another device's failure counts too, unless this one has been tuned without it.
    fn wrong_baseline(
        &self,
        device: &Device,
        problem: &Problem,
        config: &Config,
    ) -> Option<&WrongBaseline> {
        let is_tuned_here = || {
            let mut winners = self.winners.iter();
            winners
                .any(|winner| winner.device == device.id && winner.problem.types == problem.types)
        };
        self.wrong_baselines.iter().find(|wrong| {
            (&wrong.config, &wrong.problem.types) == (config, &problem.types)
                && (wrong.device == device.id || !is_tuned_here())
        })
    }
}

/// A constraint that the baseline breaks at the scope's sizes, and meets at one of the `checked`
/// problems. It may break others, since its values can lie outside the lists that those speak of.
pub(super) fn newly_broken<'a, 'p>(
    scope: &mut Scope<'a>,
    device: &Device,
    baseline: &Config,
    checked: impl Iterator<Item = &'p Problem> + Clone,
) -> Option<&'a Formula> {
    let spec = scope.spec;
    let problem = scope.problem;
    let is_alike = |other: &&Problem| {
        spec.types.iter().all(|choice| choice.value_in(other).0 == choice.value_in(problem).0)
    };
    broken_by_size(scope, baseline).into_iter().find(|constraint| {
        checked.clone().filter(is_alike).any(|other| {
            Scope::new(spec, other, Some(device))
                .is_ok_and(|mut there| meets(&mut there, baseline, constraint))
        })
    })
}

/// The constraints on sizes that the config breaks at the scope's.
pub(crate) fn broken_by_size<'a>(scope: &mut Scope<'a>, config: &Config) -> Vec<&'a Formula> {
    let constraints = scope.spec.constraints.iter();
    constraints.filter(|rule| rule.reads_sizes && !meets(scope, config, rule)).collect()
}

fn meets(scope: &mut Scope<'_>, config: &Config, constraint: &Formula) -> bool {
    scope.set_config(config).is_ok() && scope.holds(constraint).unwrap_or(false)
}
