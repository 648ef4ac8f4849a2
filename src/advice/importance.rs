//! Which parameters mattered, and by how much.
//!
//! A guided search leaves few samples, and the good values of one parameter come with the good
//! values of another, so the mean time of each value would mislead. Instead, log time is fitted by
//! least squares as a sum of one term for each parameter, and a parameter keeps its term only if
//! that explains more than chance would. What such a sum cannot express counts as noise: a parameter
//! that helps some configs as much as it hurts others is not seen, and of two that always change
//! together only one is.

use crate::race::stats;
use crate::spec::expr::Value;
use crate::spec::scope::Scope;
use crate::trial::{Timing, Trial};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

/// The chance of crediting an effect to any of the parameters that have none.
const RISK: f64 = 0.02;
/// A parameter is tried on weaker evidence, since those not yet in the fit still look like noise.
const TRYING_RISK: f64 = 0.2;
/// A smaller ratio may be the drift of the device's clock, however many trials show it.
const LEAST_RATIO: f64 = 1.02;
/// A parameter has a level for every two trials, within these bounds. Neighbouring values share one.
const LEVELS: [usize; 2] = [12, 32];
/// Where the fit leaves fewer degrees of freedom, the scatter within trials stands in for the rest.
const LEAST_FREEDOM: f64 = 4.0;
/// Trials of one config differ by at least this share, even if the samples of each agree.
const LEAST_SCATTER: f64 = 0.05;
/// Sums of squares below this are rounding error.
const NEGLIGIBLE: f64 = 1e-7;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Effect {
    pub parameter: String,
    /// Of the variance of log time. The shares of all parameters add up to at most 1.
    pub share: f64,
    /// How many times slower its worst value is than its best, other things equal.
    pub ratio: f64,
    pub best: Value,
    pub worst: Value,
    /// Whether it stands out from the noise. If not, `share` is 0, `ratio` is 1, and `best` and
    /// `worst` are only how the trials happened to fall.
    pub is_clear: bool,
}

/// Leaves out a baseline with values from outside the lists, each of which would take the blame for it.
pub(crate) fn listed(scope: &mut Scope<'_>, trials: &[Trial]) -> Vec<Trial> {
    let baseline = scope.baseline().ok();
    let mut parameters = scope.spec.parameters.iter().enumerate();
    let stray = baseline.filter(|baseline| {
        parameters.any(|(index, parameter)| {
            scope.values(index).is_ok_and(|values| {
                !values.iter().any(|value| baseline.get(&parameter.name) == Some(value))
            })
        })
    });
    trials.iter().filter(|trial| Some(&trial.config) != stray.as_ref()).cloned().collect()
}

/// The effect of each parameter that took several values among the `ok` trials, largest first.
pub(crate) fn effects(trials: &[Trial]) -> Vec<Effect> {
    let (timed, timings): (Vec<&Trial>, Vec<&Timing>) =
        trials.iter().filter_map(|trial| Some((trial, trial.result.as_ref().ok()?))).unzip();
    let factors = factors(&timed);
    let times: Vec<f64> = timings.iter().map(|timing| log(timing.estimate_ns)).collect();
    let blank = Fit::new(&factors, &times, scatter(&timings));
    let fit = select(&blank, &factors);

    let terms: Vec<Vec<f64>> = factors.iter().map(|factor| fit.term(factor)).collect();
    let fitted = |trial: usize| -> f64 {
        factors.iter().zip(&terms).map(|(factor, term)| term[factor.level(trial)]).sum()
    };
    let residuals: Vec<f64> = (0..times.len()).map(|trial| times[trial] - fitted(trial)).collect();
    let mut ranked: Vec<(Effect, f64)> = factors
        .iter()
        .zip(&terms)
        .map(|(factor, term)| (factor.effect(term, &residuals, fit.noise()), fit.chance(factor)))
        .collect();

    // The variances of correlated terms overlap, so they divide what the whole fit explains.
    let explained = (1.0 - fit.noise() * blank.freedom / blank.unexplained()).max(0.0);
    let total: f64 = ranked.iter().map(|(effect, _)| effect.share).sum();
    for (effect, _) in ranked.iter_mut().filter(|(effect, _)| effect.is_clear) {
        effect.share *= explained / total;
    }
    ranked.sort_by(|a, b| b.0.share.total_cmp(&a.0.share).then(a.1.total_cmp(&b.1)));
    ranked.into_iter().map(|(effect, _)| effect).collect()
}

fn log(nanoseconds: u64) -> f64 {
    (nanoseconds.max(1) as f64).ln()
}

/// How much the samples of a typical trial differ, as a share of their median.
fn scatter(timings: &[&Timing]) -> f64 {
    let shares = timings.iter().filter_map(|timing| {
        let middle = stats::median(&timing.samples_ns)?;
        let gaps: Vec<u64> = timing.samples_ns.iter().map(|time| time.abs_diff(middle)).collect();
        Some(stats::median(&gaps)? as f64 / middle.max(1) as f64)
    });
    let mut shares: Vec<f64> = shares.collect();
    shares.sort_by(f64::total_cmp);
    shares.get(shares.len() / 2).map_or(LEAST_SCATTER, |share| share.max(LEAST_SCATTER))
}

/// A parameter, as the fit sees it.
struct Factor<'a> {
    name: &'a str,
    /// Sorted.
    values: Vec<&'a Value>,
    /// Each trial's place in `values`.
    places: Vec<usize>,
    /// Its columns of the fit, one for each level.
    columns: Range<usize>,
}

fn factors<'a>(trials: &[&'a Trial]) -> Vec<Factor<'a>> {
    let mut taken: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
    for (name, value) in trials.iter().flat_map(|trial| trial.config.iter()) {
        taken.entry(name).or_default().push(value);
    }
    let most_levels = (trials.len() / 2).clamp(LEVELS[0], LEVELS[1]);
    // Column 0 is the mean.
    let mut next = 1;
    let factors = taken.into_iter().filter_map(|(name, taken)| {
        let mut values = taken.clone();
        values.sort_unstable();
        values.dedup();
        if values.len() < 2 || taken.len() < trials.len() {
            return None;
        }
        let places = taken.iter().filter_map(|value| values.binary_search(value).ok()).collect();
        let columns = next..next + values.len().min(most_levels);
        next = columns.end;
        Some(Factor { name, values, places, columns })
    });
    factors.collect()
}

impl Factor<'_> {
    fn level(&self, trial: usize) -> usize {
        self.level_of(self.places[trial])
    }

    fn level_of(&self, place: usize) -> usize {
        place * self.columns.len() / self.values.len()
    }

    /// Its `share` is still the plain variance of the term.
    fn effect(&self, term: &[f64], residuals: &[f64], noise: f64) -> Effect {
        let mut counts = vec![0.0; term.len()];
        let mut by_value = vec![(0.0, 0.0); self.values.len()];
        for (&place, residual) in self.places.iter().zip(residuals) {
            counts[self.level_of(place)] += 1.0;
            by_value[place] = (by_value[place].0 + residual, by_value[place].1 + 1.0);
        }
        let average = |of: &dyn Fn(f64) -> f64| {
            let weighted = term.iter().zip(&counts).map(|(&level, count)| of(level) * count);
            weighted.sum::<f64>() / residuals.len() as f64
        };
        let mean = average(&|level| level);
        let variance = average(&|level| (level - mean).powi(2));
        // A level that few trials saw is drawn towards the mean, or luck would set the extremes.
        let shrunk = |place: usize| {
            let level = self.level_of(place);
            let signal = counts[level] * variance;
            (term[level] - mean) * signal / (signal + noise)
        };
        let residual = |place: usize| by_value[place].0 / by_value[place].1;
        let mut order: Vec<usize> = (0..self.values.len()).collect();
        let key = |place: usize| (shrunk(place), residual(place));
        order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal));
        let (best, worst) = (order[0], order[order.len() - 1]);
        let ratio = (shrunk(worst) - shrunk(best)).exp();
        let is_clear = ratio >= LEAST_RATIO;
        Effect {
            parameter: self.name.into(),
            share: if is_clear { variance } else { 0.0 },
            ratio: if is_clear { ratio } else { 1.0 },
            best: self.values[best].clone(),
            worst: self.values[worst].clone(),
            is_clear,
        }
    }
}

/// Adds the most telling parameter while there is one, then drops those that are not proven.
fn select(blank: &Fit, factors: &[Factor<'_>]) -> Fit {
    let mut fit = blank.clone();
    let mut left: Vec<&Factor<'_>> = factors.iter().collect();
    let mut kept = Vec::new();
    let chances = |fit: &Fit, among: &[&Factor<'_>]| -> Vec<(usize, f64)> {
        among.iter().map(|factor| fit.chance(factor)).enumerate().collect()
    };
    let by_chance = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
    while let Some((index, ..TRYING_RISK)) = chances(&fit, &left).into_iter().min_by(by_chance) {
        fit.add(left[index].columns.clone());
        kept.push(left.remove(index));
    }
    while let Some((index, chance)) = chances(&fit, &kept).into_iter().max_by(by_chance)
        && chance > RISK / factors.len() as f64
    {
        fit.remove(kept.remove(index).columns.clone());
        // Levels that were confounded with the dropped parameter's can now be told apart.
        kept.iter().for_each(|factor| fit.add(factor.columns.clone()));
    }
    fit
}

/// Least squares by the sweep operator, with which a column enters or leaves the fit at a cost
/// that does not depend on the number of trials.
#[derive(Clone)]
struct Fit {
    /// At first the products of all pairs of columns, of which the last is log time.
    matrix: Vec<Vec<f64>>,
    is_fitted: Vec<bool>,
    /// The degrees of freedom that are left.
    freedom: f64,
    scatter: f64,
}

impl Fit {
    /// A fit of the mean alone.
    fn new(factors: &[Factor<'_>], times: &[f64], scatter: f64) -> Fit {
        let last = factors.last().map_or(1, |factor| factor.columns.end);
        let mut matrix = vec![vec![0.0; last + 1]; last + 1];
        for (trial, time) in times.iter().enumerate() {
            let levels = factors.iter().map(|factor| factor.columns.start + factor.level(trial));
            // Measured from the first time, which keeps the sums small.
            let row: Vec<(usize, f64)> = levels
                .map(|column| (column, 1.0))
                .chain([(0, 1.0), (last, time - times[0])])
                .collect();
            for (i, a) in &row {
                row.iter().for_each(|(j, b)| matrix[*i][*j] += a * b);
            }
        }
        let is_fitted = vec![false; last + 1];
        let mut fit = Fit { matrix, is_fitted, freedom: times.len() as f64, scatter };
        fit.add(0..1);
        fit
    }

    /// Leaves out a column that the others already imply.
    fn add(&mut self, columns: Range<usize>) {
        for column in columns {
            if !self.is_fitted[column] && self.matrix[column][column] > NEGLIGIBLE {
                self.toggle(column);
            }
        }
    }

    fn remove(&mut self, columns: Range<usize>) {
        for column in columns {
            if self.is_fitted[column] {
                self.toggle(column);
            }
        }
    }

    fn toggle(&mut self, column: usize) {
        let pivot = self.matrix[column][column];
        self.matrix[column][column] = 1.0;
        let scaled: Vec<f64> = self.matrix[column].iter().map(|entry| entry / pivot).collect();
        for row in &mut self.matrix {
            let multiple = std::mem::take(&mut row[column]);
            row.iter_mut().zip(&scaled).for_each(|(entry, scaled)| *entry -= multiple * scaled);
        }
        self.matrix[column] = scaled;
        self.freedom += if self.is_fitted[column] { 1.0 } else { -1.0 };
        self.is_fitted[column] ^= true;
    }

    /// The sum of the squared residuals.
    fn unexplained(&self) -> f64 {
        let last = self.matrix.len() - 1;
        self.matrix[last][last].max(NEGLIGIBLE)
    }

    /// The variance of one trial about the fit.
    fn noise(&self) -> f64 {
        let borrowed = (LEAST_FREEDOM - self.freedom).max(0.0);
        (self.unexplained() + borrowed * self.scatter.powi(2)) / (self.freedom + borrowed)
    }

    /// What each level adds to log time.
    fn term(&self, factor: &Factor<'_>) -> Vec<f64> {
        let last = self.matrix.len() - 1;
        let level = |column: usize| self.is_fitted[column].then(|| self.matrix[column][last]);
        factor.columns.clone().map(|column| level(column).unwrap_or(0.0)).collect()
    }

    /// The chance that a parameter with no effect would add as much to the others in the fit.
    fn chance(&self, factor: &Factor<'_>) -> f64 {
        let part: Vec<usize> = factor.columns.clone().chain([self.matrix.len() - 1]).collect();
        let mut without = Fit {
            matrix: part
                .iter()
                .map(|&i| part.iter().map(|&j| self.matrix[i][j]).collect())
                .collect(),
            is_fitted: part.iter().map(|&column| self.is_fitted[column]).collect(),
            ..*self
        };
        let mut with = without.clone();
        with.add(0..factor.columns.len());
        without.remove(0..factor.columns.len());
        let spent = without.freedom - with.freedom;
        let gain = (without.unexplained() - with.unexplained()).max(0.0) / spent;
        FisherSnedecor::new(spent, with.freedom.max(LEAST_FREEDOM))
            .map_or(1.0, |by_luck| by_luck.sf(gain / with.noise()))
    }
}

#[cfg(test)]
mod tests;
