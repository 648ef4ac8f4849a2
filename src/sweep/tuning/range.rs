//! Finds the range of sizes at which a winner is served. It starts at the tuned size, and grows by
//! one side of one axis at a time, each once its probes have passed.

use super::Tuning;
use super::probe::{Limit, Prober};
use super::sizes::{Neighbourhood, prime_from, prime_to};
use crate::error::Result;
use crate::profile::coverage::{Coverage, SIZE_RATIO};
use crate::spec::problem::Problem;
use crate::trial::Rng;
use crate::trial::bench::Reference;
use rand::{RngExt, SeedableRng};
use std::time::Duration;

/// How far a side may reach. The next is tried if one is too dear, or too slow for the winner.
const FACTORS: [f64; 3] = [SIZE_RATIO as f64, 2.0, 1.25];
/// Random sizes inside the range. The first few may take all the time that is left, and the others
/// only a moment.
const SPOT_CHECKS: usize = 48;
const FIRST_SPOT_CHECKS: usize = 6;
const MOMENT: Duration = Duration::from_millis(150);
/// Once a probe has failed, all may take that time, and the range stands only if so many fit in it.
const NEEDED_AFTER_FAILURE: usize = 16;
/// Every other random size is a multiple of one of these, since a fault may lie in a fast path.
const ROUND_NUMBERS: [u64; 3] = [256, 64, 16];

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Lower,
    Upper,
}

/// A wider range, and what must pass for it.
struct Growth {
    coverage: Coverage,
    /// The new end of the axis, with the other sizes as tuned and then at their highest.
    ends: Vec<Problem>,
    /// Just inside the new end, with the other sizes near their lowest.
    ragged: Option<Problem>,
}

impl Tuning<'_, '_> {
    /// Widens the coverage, and says what has kept it from being wider. `suspect` is a problem that
    /// has failed before.
    pub(super) fn check_sizes(
        &mut self,
        prober: &mut Prober<'_>,
        coverage: &mut Coverage,
        suspect: Option<Problem>,
        deadline: Duration,
    ) -> Result<Vec<Limit>> {
        let tuned = self.problem;
        if tuned.sizes.is_empty() {
            return Ok(Vec::new());
        }
        if !prober.near.spec.bundle.data.is_empty() {
            return Ok(vec![Limit::DataFiles]);
        }
        let own_size = coverage.sizes.clone();
        let mut limits = Vec::from_iter(self.open(prober, suspect)?);
        if limits.is_empty() {
            let began = self.bench.elapsed();
            let is_wanted = prober.reach.is_some();
            limits =
                self.grow(prober, coverage, if is_wanted { Duration::MAX } else { deadline })?;
            let has_failed = limits.iter().any(|limit| matches!(limit, Limit::Failed(..)));
            let deadline = match is_wanted {
                true if has_failed => Duration::MAX,
                // The ends may have taken all the time, and the sizes between them need some too.
                true => deadline.max(self.bench.elapsed() + deadline.saturating_sub(began) / 2),
                false => deadline,
            };
            if let Some(limit) = self.spot_check(prober, coverage, has_failed, deadline)? {
                coverage.sizes = own_size;
                limits.push(limit);
            }
        }
        for limit in &limits {
            if let Limit::Failed(problem, failure) = limit
                && failure.kind.is_a_fault()
            {
                coverage.wrong_at.push(problem.sizes.clone());
            }
        }
        let shared = prober.baseline_failures.iter();
        coverage.baseline_wrong_at = shared.map(|problem| problem.sizes.clone()).collect();
        Ok(limits)
    }

    /// The sizes at which most faults show. A failure there leaves no range at all.
    fn open(&mut self, prober: &mut Prober<'_>, suspect: Option<Problem>) -> Result<Option<Limit>> {
        for problem in suspect.into_iter().chain(prober.near.tiny()) {
            match self.probe(prober, &problem, false)? {
                // A kernel need not be meant for sizes this small.
                None | Some(Limit::NoAnswer(..)) => {}
                limit => return Ok(limit),
            }
        }
        let under = prober.near.just_under();
        if under == *self.problem { Ok(None) } else { self.probe(prober, &under, false) }
    }

    fn grow(
        &mut self,
        prober: &mut Prober<'_>,
        coverage: &mut Coverage,
        deadline: Duration,
    ) -> Result<Vec<Limit>> {
        let (own, mut limits) = (&self.problem.sizes, Vec::new());
        if own.len() > 1 {
            let lowest = prober.near.nearest(|_, name| [own[name].div_ceil(SIZE_RATIO), own[name]]);
            self.bound_baseline(prober, &lowest)?;
        }
        for side in [Side::Lower, Side::Upper] {
            // The axes share the time, so none may take all of it.
            let left = deadline.saturating_sub(self.bench.elapsed());
            let is_affordable = |&factor: &f64| total_cost(prober, coverage, side, factor) <= left;
            let reach = match side {
                Side::Lower => FACTORS[0],
                Side::Upper => FACTORS.into_iter().find(is_affordable).unwrap_or(FACTORS[2]),
            };
            limits.extend((reach < FACTORS[0]).then_some(Limit::Time));
            for name in own.keys() {
                let mut limit = None;
                for factor in FACTORS.into_iter().filter(|&factor| factor <= reach) {
                    let Some(growth) = growth(prober, coverage, name, side, factor) else {
                        continue;
                    };
                    let is_first = coverage.is_one_size() && side == Side::Lower;
                    let Some(found) = self.try_growth(prober, &growth, deadline, is_first)? else {
                        *coverage = growth.coverage;
                        break;
                    };
                    // Whether a fault shows at a size tells nothing of the sizes before it.
                    let is_final = matches!(
                        found,
                        Limit::Failed(..)
                            | Limit::NoAnswer(_, Reference::Failed(_))
                            | Limit::BaselineBreaksConstraint(_)
                    );
                    limit = Some(found);
                    if is_final {
                        break;
                    }
                }
                limits.extend(limit);
            }
        }
        Ok(limits)
    }

    /// The first growth of a range is tried however little time is left.
    fn try_growth(
        &mut self,
        prober: &mut Prober<'_>,
        growth: &Growth,
        deadline: Duration,
        is_first: bool,
    ) -> Result<Option<Limit>> {
        let problems = growth.problems();
        if !problems.iter().all(|problem| prober.near.fits_memory(problem)) {
            return Ok(Some(Limit::Memory));
        }
        if !is_first && prober.estimate(&problems) > deadline.saturating_sub(self.bench.elapsed()) {
            return Ok(Some(Limit::Time));
        }
        for problem in &problems {
            self.bench.announce(problem, prober.near.config);
        }
        for problem in &problems {
            if let Some(limit) = self.probe(prober, problem, growth.ends.contains(problem))? {
                return Ok(Some(limit));
            }
        }
        Ok(None)
    }

    /// Tries sizes inside the range. A fault that has shown at one size may lie at others that were
    /// passed over, so after a failure some of them cannot be skipped.
    fn spot_check(
        &mut self,
        prober: &mut Prober<'_>,
        coverage: &Coverage,
        has_failed: bool,
        mut deadline: Duration,
    ) -> Result<Option<Limit>> {
        let random = random_problems(&prober.near, coverage);
        let powers = powers_of_two(&prober.near, coverage);
        let (first, others) =
            random.split_at(if has_failed { NEEDED_AFTER_FAILURE } else { FIRST_SPOT_CHECKS });
        for (number, problem) in first.iter().chain(&powers).chain(others).enumerate() {
            if !has_failed && number == first.len() + powers.len() {
                deadline = deadline.min(self.bench.elapsed() + MOMENT);
            }
            if problem == self.problem {
                continue;
            }
            if prober.estimate(std::slice::from_ref(problem))
                > deadline.saturating_sub(self.bench.elapsed())
            {
                match has_failed && number < first.len() {
                    true => return Ok(Some(Limit::Time)),
                    false => continue,
                }
            }
            if let Some(limit) = self.probe(prober, problem, false)? {
                return Ok(Some(limit));
            }
        }
        Ok(None)
    }
}

/// The same ones in each sweep, so that a later one finds a failure again.
fn random_problems(near: &Neighbourhood<'_>, coverage: &Coverage) -> Vec<Problem> {
    let mut rng = Rng::seed_from_u64(0);
    let problem = |number: usize| {
        let mut draw = |&[low, high]: &[u64; 2]| {
            let ratio = high.max(1) as f64 / low.max(1) as f64;
            let size = ((low as f64 * ratio.powf(rng.random())).round() as u64).clamp(low, high);
            let mut rounded = ROUND_NUMBERS.into_iter().map(|unit| size / unit * unit);
            [rounded.find(|&round| number % 2 == 1 && round >= low.max(1)).unwrap_or(size), high]
        };
        let ways: Vec<[u64; 2]> = coverage.sizes.values().map(&mut draw).collect();
        near.nearest(|axis, _| ways[axis as usize])
    };
    (0..SPOT_CHECKS).map(problem).collect()
}

/// Programs use these sizes most, and a count of passes or bits changes at them. The axes go through
/// theirs together.
fn powers_of_two(near: &Neighbourhood<'_>, coverage: &Coverage) -> Vec<Problem> {
    let problem = |doublings: u32| {
        near.nearest(|_, name| {
            let ([low, high], own) = (coverage.sizes[name], near.tuned.sizes[name]);
            let power =
                low.checked_next_power_of_two().and_then(|first| first.checked_mul(1 << doublings));
            [power.filter(|&power| power <= high).unwrap_or(own), own]
        })
    };
    (0..=2 * SIZE_RATIO.ilog2()).map(problem).collect()
}

impl Growth {
    fn problems(&self) -> Vec<Problem> {
        let (alone, together) = self.ends.split_at(1);
        alone.iter().chain(&self.ragged).chain(together).cloned().collect()
    }
}

/// What it would take to grow this side of every axis by the factor.
fn total_cost(prober: &Prober<'_>, coverage: &Coverage, side: Side, factor: f64) -> Duration {
    let (mut coverage, mut problems) = (coverage.clone(), Vec::new());
    for name in prober.near.tuned.sizes.keys() {
        if let Some(growth) = growth(prober, &coverage, name, side, factor) {
            problems.extend(growth.problems());
            coverage = growth.coverage;
        }
    }
    problems.retain(|problem| prober.near.fits_memory(problem));
    prober.estimate(&problems)
}

/// `None` if the config cannot take another size in that direction.
fn growth(
    Prober { near, reach, .. }: &Prober<'_>,
    coverage: &Coverage,
    name: &str,
    side: Side,
    factor: f64,
) -> Option<Growth> {
    let own = near.tuned.sizes[name];
    let [lowest, highest] = reach.as_ref().map_or([0, u64::MAX], |reach| reach[name]);
    let (aim, next) = match side {
        Side::Lower => (((own as f64 / factor).ceil() as u64).max(lowest), own.checked_sub(1)?),
        Side::Upper => (((own as f64 * factor) as u64).min(highest), own + 1),
    };
    (aim != own).then_some(())?;
    let alone = near.along(near.tuned, name, aim, next)?;
    // With a single size, those that were skipped on the way are never served.
    let end = if coverage.sizes.len() == 1 { aim } else { alone.sizes[name] };
    let mut wider = coverage.clone();
    wider.sizes.get_mut(name)?[usize::from(side == Side::Upper)] = end;

    let reached = alone.sizes[name];
    let inside = match side {
        Side::Lower => prime_from(reached + 1).min(next),
        Side::Upper => prime_to(reached - 1).max(next),
    };
    let ragged = near.nearest(|axis, other| {
        let [low, _] = coverage.sizes[other];
        let own = near.tuned.sizes[other];
        if other == name { [inside, next] } else { [prime_from(low + axis).min(own), own] }
    });
    let highest = near.nearest(|_, other| match other == name {
        true => [reached, next],
        false => [coverage.sizes[other][1], near.tuned.sizes[other]],
    });
    let mut ends = vec![alone, highest];
    ends.dedup();
    let ragged = Some(ragged).filter(|ragged| ragged != near.tuned && !ends.contains(ragged));
    Some(Growth { coverage: wider, ends, ragged })
}
