//! The parameters that mattered: everywhere, as the fit of `importance` finds, or in some configs.

use super::importance::{self, Effect};
use crate::spec::expr::Value;
use crate::spec::scope::Scope;
use crate::trial::{Timing, Trial};
use std::collections::BTreeMap;

/// Two trials differ if every sample of one is so many times every sample of the other.
const GAP: f64 = 1.5;

/// Trials that differ in one parameter alone, with its values.
type Row<'a> = Vec<(&'a Value, &'a Timing)>;

pub(crate) struct Influence {
    /// If it is clear and has no share, it shows only in some configs.
    pub effect: Effect,
    /// A parameter that always changed with this one, and so may have taken the credit for it.
    pub tied_to: Option<String>,
}

/// Largest first.
pub(super) fn of(scope: &mut Scope<'_>, trials: &[Trial]) -> Vec<Influence> {
    among(&importance::listed(scope, trials))
}

fn among(trials: &[Trial]) -> Vec<Influence> {
    let mut effects = importance::effects(trials);
    for effect in effects.iter_mut().filter(|effect| !effect.is_clear) {
        if let Some((ratio, best, worst)) = in_some_configs(&rows(trials, &effect.parameter)) {
            (effect.ratio, effect.best, effect.worst, effect.is_clear) =
                (ratio, best.clone(), worst.clone(), true);
        }
    }
    effects.sort_by_key(|effect| !effect.is_clear);
    let influence = |effect: &Effect| {
        let mut credited = effects.iter().filter(|other| other.is_clear && !effect.is_clear);
        let tie = credited.find(|other| decides(trials, &other.parameter, &effect.parameter));
        Influence { effect: effect.clone(), tied_to: tie.map(|other| other.parameter.clone()) }
    };
    effects.iter().map(influence).collect()
}

/// Whether each value of `leader` came with one value of `follower` alone.
fn decides(trials: &[Trial], leader: &str, follower: &str) -> bool {
    let mut seen = BTreeMap::new();
    let mut configs = trials.iter().filter(|trial| trial.result.is_ok()).map(|trial| &trial.config);
    configs.all(|config| {
        *seen.entry(config.get(leader)).or_insert(config.get(follower)) == config.get(follower)
    })
}

fn rows<'a>(trials: &'a [Trial], parameter: &str) -> Vec<Row<'a>> {
    let mut rows: BTreeMap<Vec<&Value>, Row<'a>> = BTreeMap::new();
    for trial in trials {
        let others =
            trial.config.iter().filter(|(name, _)| *name != parameter).map(|(_, value)| value);
        rows.entry(others.collect())
            .or_default()
            .extend(trial.config.get(parameter).zip(trial.result.as_ref().ok()));
    }
    rows.into_values().filter(|row| row.len() > 1).collect()
}

/// The widest gap within a row, with the fast value and the slow one. A slow streak can open one
/// too, so it must recur, in a quarter of the rows that have both values, and never the other way.
fn in_some_configs<'a>(rows: &[Row<'a>]) -> Option<(f64, &'a Value, &'a Value)> {
    let ends = rows.iter().filter_map(|row| {
        let (fast, slow) = (
            row.iter().min_by_key(|(_, timing)| timing.estimate_ns)?,
            row.iter().max_by_key(|(_, timing)| timing.estimate_ns)?,
        );
        Some((slow.1.estimate_ns as f64 / fast.1.estimate_ns.max(1) as f64, fast.0, slow.0))
    });
    let (ratio, fast, slow) = ends.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let timing = |row: &Row<'a>, wanted| {
        row.iter().find(|(value, _)| *value == wanted).map(|(_, timing)| *timing)
    };
    let pairs: Vec<(&Timing, &Timing)> =
        rows.iter().filter_map(|row| timing(row, fast).zip(timing(row, slow))).collect();
    let differs = |fast: &Timing, slow: &Timing| {
        fast.samples_ns
            .iter()
            .max()
            .zip(slow.samples_ns.iter().min())
            .is_some_and(|(&fast, &slow)| slow as f64 > GAP * fast as f64)
    };
    let agreeing = pairs.iter().filter(|(fast, slow)| differs(fast, slow)).count();
    let is_sound = agreeing >= pairs.len().div_ceil(4).max(2)
        && !pairs.iter().any(|(fast, slow)| differs(slow, fast));
    is_sound.then_some((ratio, fast, slow))
}

#[cfg(test)]
mod tests;
