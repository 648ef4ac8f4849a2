//! Checks a winner with other values of the scalars that an application may replace.
//!
//! A value that the kernel was not meant for can hang it, or take it outside its buffers. So an
//! integer is only lowered, and a float keeps its sign if it may bound a loop.

use super::Tuning;
use super::check::Check;
use crate::error::Result;
use crate::profile::coverage::{Coverage, ScalarValues};
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use crate::spec::scope::Scope;
use crate::spec::source::Words;
use crate::trial::Outcome;
use crate::trial::bench::DataSet;

/// The most data sets that one scalar takes.
const CHECKS_EACH: usize = 9;
/// A struct may hold a table of numbers. Those beyond so many are only moved a little, all at once.
const MOST_SCALARS: usize = 48;
/// A float is divided by this much to see whether it sets the kernel's time, which it does if that
/// changes by the second factor.
const STEP_DIVISOR: f64 = 8.0;
const LONGER_RUN: u64 = 3;
/// Noise can make a short run that much longer once, so the change must last for so many rounds.
const TIMING_ROUNDS: usize = 6;
/// A float is multiplied by these to find a shortcut for small values, and an `exp` that overflows.
const TINY: f64 = 1.0 / 1024.0;
const HUGE: f64 = 128.0;

pub(super) fn most_checks(spec: &Spec) -> usize {
    spec.scalars.len().min(MOST_SCALARS) * CHECKS_EACH
}

/// The scalars that this config's launches take, with their values. With an `expect`, other values
/// have no right answer.
fn replaceable(scope: &mut Scope<'_>, config: &Config) -> Vec<(String, Scalar)> {
    let spec = scope.spec;
    let has_answer = spec.buffers.iter().all(|buffer| buffer.expect.is_none());
    let Some(plan) = scope.plan(config).ok().filter(|_| has_answer) else { return Vec::new() };
    let names = spec.scalars.iter().map(|scalar| &*scalar.name);
    let values = names.filter_map(|name| Some((name.to_string(), plan.scalar(name)?)));
    values.filter(|(_, value)| value.to_f64().is_finite()).collect()
}

/// Every float moved a little, each by another factor. A config that fails here is simply wrong.
pub(super) fn near(scope: &mut Scope<'_>, config: &Config) -> Vec<(String, Value)> {
    let floats = replaceable(scope, config).into_iter().filter(|(_, own)| own.element().is_float());
    let moved = |((name, own), rank): ((String, Scalar), u32)| {
        let factor = 0.5 + 1.0 / f64::from(rank + 3);
        (name, Value::Float(if own.to_f64() == 0.0 { factor } else { own.to_f64() * factor }))
    };
    floats.zip(0..).map(moved).collect()
}

/// How a winner did with some values of one scalar.
#[derive(PartialEq)]
enum Finding {
    Passed,
    Failed { with_baseline: bool },
    NoAnswer,
}

/// What a float may be to a loop.
#[derive(PartialEq)]
enum LoopRole {
    None,
    /// A step, or a bound on the error that the loop waits for. A smaller value takes longer.
    Step,
    /// A larger value takes longer.
    End,
}

impl Tuning<'_, '_> {
    pub(super) fn check_scalars(
        &mut self,
        config: &Config,
        problem: &Problem,
        coverage: &mut Coverage,
    ) -> Result<()> {
        let spec = self.space.scope().spec;
        let mut scope = Scope::new(spec, problem, Some(self.device))?;
        let others = near(&mut scope, config);
        let mut all = replaceable(&mut scope, config);
        all.sort_by_key(|(name, _)| name.contains('['));
        for (name, own) in all.into_iter().take(MOST_SCALARS) {
            let with = |value: Value| {
                let others = others.iter().filter(|(other, _)| *other != name).cloned();
                let scalars = others.chain([(name.clone(), value)]).collect();
                DataSet { seed: 1, scalars, ..DataSet::default() }
            };
            let (values, finding) = match own.element().is_float() {
                true => self.check_float(config, problem, own.to_f64(), &with)?,
                false => self.check_integer(config, problem, own.to_f64() as i64, &with)?,
            };
            coverage.scalars.extend(values.map(|values| (name.clone(), values)));
            // An integer that follows a size is bound by the constraints on that size.
            let follows_a_size = !own.element().is_float()
                && spec
                    .scalars
                    .iter()
                    .any(|scalar| *scalar.name == name && scalar.value.reads_sizes);
            if let Finding::Failed { with_baseline } = finding
                && !follows_a_size
            {
                coverage.baseline_wrong_with.extend(with_baseline.then(|| name.clone()));
                coverage.wrong_with.push(name);
            }
        }
        Ok(())
    }

    fn check_integer(
        &mut self,
        config: &Config,
        problem: &Problem,
        own: i64,
        with: &dyn Fn(Value) -> DataSet,
    ) -> Result<(Option<ScalarValues>, Finding)> {
        let mut lower = vec![own.saturating_sub(1), own.saturating_sub(2), own / 2, 3, 2, 1];
        lower.retain(|value| (1..own).contains(value));
        lower.sort_unstable_by(|a, b| b.cmp(a));
        lower.dedup();
        let finding =
            self.check_each(config, problem, lower.into_iter().map(Value::Int).map(with))?;
        Ok(((finding == Finding::Passed).then_some(ScalarValues::Lower), finding))
    }

    fn check_float(
        &mut self,
        config: &Config,
        problem: &Problem,
        own: f64,
        with: &dyn Fn(Value) -> DataSet,
    ) -> Result<(Option<ScalarValues>, Finding)> {
        let with = |value| with(Value::Float(value));
        let sign = if own < 0.0 { -1.0 } else { 1.0 };
        let typical = if own == 0.0 { 1.0 } else { own };
        // 1 is often a special case. As a step in place of a large one, it would take very long.
        let one = (typical.abs() < STEP_DIVISOR).then_some(sign);
        let same_sign = [typical * 2.7].into_iter().chain(one).map(with);
        let finding = self.check_each(config, problem, same_sign)?;
        if finding != Finding::Passed {
            return Ok((None, finding));
        }
        let role = match own == 0.0 {
            true => LoopRole::None,
            false => self.loop_role(config, problem, [own, own / STEP_DIVISOR].map(with))?,
        };
        if role == LoopRole::Step {
            return Ok((Some(ScalarValues::SameSign), finding));
        }
        for factor in [TINY].into_iter().chain((role != LoopRole::End).then_some(HUGE)) {
            let far = self.check_each(config, problem, [with(typical * factor)].into_iter())?;
            if let Finding::Failed { .. } = far {
                return Ok((None, far));
            }
        }
        let other_sign =
            [-0.9 * typical, -2.7 * typical].into_iter().chain((own != 0.0).then_some(0.0));
        let finding = self.check_each(config, problem, other_sign.map(with))?;
        let values =
            if finding == Finding::Passed { ScalarValues::Any } else { ScalarValues::SameSign };
        Ok((Some(values), finding))
    }

    /// Only the last of several values may lack an answer, as when 0 is a divisor.
    fn check_each(
        &mut self,
        config: &Config,
        problem: &Problem,
        sets: impl Iterator<Item = DataSet>,
    ) -> Result<Finding> {
        let mut finding = Finding::NoAnswer;
        let mut sets = sets.peekable();
        while let Some(data) = sets.next() {
            match self.check(config, problem, &data)? {
                Check::Passed(_) => finding = Finding::Passed,
                Check::Failed(failure) => {
                    let with_baseline = self.baseline_failure(config, &failure)?.is_some();
                    return Ok(Finding::Failed { with_baseline });
                }
                Check::NoAnswer(_) if sets.peek().is_some() => return Ok(Finding::NoAnswer),
                Check::NoAnswer(_) => {}
            }
        }
        Ok(finding)
    }

    /// `sets` have the float's own value and a smaller one. In doubt, it is taken for a step.
    fn loop_role(
        &mut self,
        config: &Config,
        problem: &Problem,
        sets: [DataSet; 2],
    ) -> Result<LoopRole> {
        let words = Words::of(&self.space.scope().spec.bundle.source);
        if words.iter().any(|word| ["while", "goto", "break"].contains(&word)) {
            return Ok(LoopRole::Step);
        }
        let (mut times, mut role) = ([u64::MAX; 2], LoopRole::None);
        for _ in 0..TIMING_ROUNDS {
            for (time, data) in times.iter_mut().zip(&sets) {
                let Check::Passed(reading) = self.check(config, problem, data)? else {
                    return Ok(LoopRole::Step);
                };
                let Outcome::Done(again) = self.bench.time(config)? else {
                    return Ok(LoopRole::Step);
                };
                *time = reading.into_iter().chain(again).min().unwrap_or(0).min(*time);
            }
            role = match times {
                [own, smaller] if smaller > own.saturating_mul(LONGER_RUN) => LoopRole::Step,
                [own, smaller] if own > smaller.saturating_mul(LONGER_RUN) => LoopRole::End,
                _ => return Ok(LoopRole::None),
            };
        }
        Ok(role)
    }
}
