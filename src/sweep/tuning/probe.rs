//! Verifies and times a winner at one other size, and estimates what that will cost.

use super::Tuning;
use super::check::Check;
use super::sizes::Neighbourhood;
use crate::error::Result;
use crate::profile::coverage::Bounds;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::trial::bench::{DataSet, Pattern, Reference};
use crate::trial::{Failure, Outcome};
use crate::wording::{self, units};
use std::collections::BTreeMap;
use std::time::Duration;

/// A winner may take this much longer than the baseline. A few samples cannot show less.
const SLOWER: f64 = 1.25;
/// A winner that is this much faster than one sample of a long baseline needs no second.
const CLEARLY_FASTER: u64 = 2;
const LONG_RUN_NS: u64 = 20_000_000;
const TIMING_ROUNDS: u32 = 6;
/// What a probe costs, in checks of a loaded problem of its size: it also allocates, and is timed or
/// run on a second data set.
const CHECKS_PER_PROBE: f64 = 2.0;
/// What timing the baseline costs, in its runs.
const BASELINE_RUNS: f64 = 2.0;
/// What the right answer costs in groups of one work-item, in ordinary runs of the baseline.
const TINY_GROUPS: f64 = 100.0;
/// The highest power of a size that a kernel's time is taken to follow.
const STEEPEST: f64 = 4.0;

/// Why a range ends where it does.
#[derive(Clone)]
pub(super) enum Limit {
    Failed(Problem, Failure),
    NoAnswer(Problem, Reference),
    /// The baseline is the reference, and does not hold there.
    BaselineBreaksConstraint(Problem),
    /// With the winner's time divided by the baseline's.
    Slower(Problem, f64),
    Time,
    Memory,
    DataFiles,
}

/// What is known of a winner around its problem.
pub(super) struct Prober<'a> {
    pub near: Neighbourhood<'a>,
    /// The sizes beyond which no range is wanted.
    pub reach: Option<Bounds>,
    /// Both at the tuned problem. A baseline that does not work, or is the winner, has no time.
    winner_ns: u64,
    baseline_ns: Option<u64>,
    /// What one check of the tuned problem costs.
    check_cost: Duration,
    found: BTreeMap<Problem, Option<Limit>>,
    /// The power of each size that the winner's time follows, where that is above 1.
    powers: BTreeMap<String, f64>,
    /// What each probe has cost beyond its estimate. It is mostly builds.
    overheads: Vec<Duration>,
    baseline_times: Vec<(Problem, u64)>,
    /// Where the baseline has failed together with the winner.
    pub baseline_failures: Vec<Problem>,
}

impl<'a> Prober<'a> {
    pub fn new(
        near: Neighbourhood<'a>,
        winner_ns: u64,
        baseline_ns: Option<u64>,
        check_cost: Duration,
    ) -> Self {
        Prober {
            baseline_times: Vec::from_iter(baseline_ns.map(|time| (near.tuned.clone(), time))),
            near,
            reach: None,
            winner_ns,
            baseline_ns,
            check_cost,
            found: BTreeMap::new(),
            powers: BTreeMap::new(),
            overheads: Vec::new(),
            baseline_failures: Vec::new(),
        }
    }

    /// The time that probing these will take.
    pub fn estimate(&self, problems: &[Problem]) -> Duration {
        let overhead = self.overheads.iter().sum::<Duration>() / self.overheads.len().max(1) as u32;
        let new = problems.iter().filter(|problem| !self.found.contains_key(problem));
        new.map(|problem| self.work(problem).saturating_add(overhead))
            .fold(Duration::ZERO, Duration::saturating_add)
    }

    fn work(&self, problem: &Problem) -> Duration {
        let scale = self.scale(problem);
        let is_timed = !self.is_known_faster(problem, (self.winner_ns as f64 * scale) as u64);
        let baseline = self.baseline_ns.filter(|_| is_timed).map_or(0.0, |time| time as f64 / 1e9);
        let mut seconds =
            self.check_cost.as_secs_f64() * CHECKS_PER_PROBE + baseline * BASELINE_RUNS;
        if self.near.may_get_tiny_groups(problem) {
            seconds += self.baseline_ns.unwrap_or(self.winner_ns) as f64 / 1e9 * TINY_GROUPS;
        }
        Duration::try_from_secs_f64(seconds * scale).unwrap_or(Duration::MAX)
    }

    /// How many times the tuned problem's work this one is.
    fn scale(&self, problem: &Problem) -> f64 {
        let tuned = self.near.tuned;
        let growth = |(name, &size): (&String, &u64)| {
            let ratio = size.max(1) as f64 / tuned.sizes[name].max(1) as f64;
            ratio.powf(self.powers.get(name).copied().unwrap_or(1.0))
        };
        let by_bytes = self.near.bytes(problem) as f64 / self.near.bytes(tuned).max(1) as f64;
        let by_sizes = problem.sizes.iter().map(growth).product::<f64>();
        if by_bytes > 1.0 { by_sizes.max(by_bytes) } else { by_sizes }
    }

    /// Whether the baseline took far longer than this at a problem that is nowhere larger.
    fn is_known_faster(&self, problem: &Problem, winner_ns: u64) -> bool {
        self.baseline_times.iter().any(|(smaller, time)| {
            winner_ns.saturating_mul(CLEARLY_FASTER) <= *time
                && smaller.sizes.values().zip(problem.sizes.values()).all(|(a, b)| a <= b)
        })
    }

    /// Learns from a time at a problem that differs in one size.
    fn learn(&mut self, problem: &Problem, winner_ns: u64) {
        let tuned = &self.near.tuned.sizes;
        let moved: Vec<_> =
            problem.sizes.iter().filter(|(name, size)| tuned[*name] != **size).collect();
        if let [(name, &size)] = moved[..] {
            let power =
                (winner_ns as f64 / self.winner_ns as f64).log(size as f64 / tuned[name] as f64);
            let power = if power.is_nan() { 1.0 } else { power.clamp(1.0, STEEPEST) };
            self.powers.entry(name.clone()).or_insert(power);
        }
    }
}

impl Tuning<'_, '_> {
    /// `None` if the winner is right there. One that `is_timed` must also keep up with the baseline.
    /// Any other is run on sparse data too, where a lost element of a long sum shows.
    pub(super) fn probe(
        &mut self,
        prober: &mut Prober<'_>,
        problem: &Problem,
        is_timed: bool,
    ) -> Result<Option<Limit>> {
        if let Some(found) = prober.found.get(problem).filter(|found| found.is_some() || !is_timed)
        {
            return Ok(found.clone());
        }
        let (before, work) = (self.bench.elapsed(), prober.work(problem));
        let seed = 1 + prober.found.len() as u32;
        let sparse = (!is_timed && self.has_random_inputs()).then(|| DataSet {
            seed,
            pattern: Pattern::Sparse,
            ..DataSet::default()
        });
        let mut limit =
            self.verify_at(prober, problem, [DataSet::default()].into_iter().chain(sparse))?;
        if is_timed && limit.is_none() {
            limit = self.time_at(prober, problem)?;
            // A total that overflows does so first on high data at the largest sizes.
            let is_larger = prober.near.bytes(problem) > prober.near.bytes(self.problem);
            if limit.is_none() && is_larger && self.can_skew(problem) {
                let high = DataSet { seed: 2, pattern: Pattern::High, ..DataSet::default() };
                limit = self.verify_at(prober, problem, [high])?;
            }
        }
        prober.overheads.push((self.bench.elapsed() - before).saturating_sub(work));
        prober.found.insert(problem.clone(), limit.clone());
        Ok(limit)
    }

    fn verify_at(
        &mut self,
        prober: &mut Prober<'_>,
        problem: &Problem,
        sets: impl IntoIterator<Item = DataSet>,
    ) -> Result<Option<Limit>> {
        let near = &prober.near;
        if near.spec.answer_depends_on_baseline() && !near.baseline_fits(problem) {
            return Ok(Some(Limit::BaselineBreaksConstraint(problem.clone())));
        }
        for data in sets {
            match self.check(near.config, problem, &data)? {
                Check::Failed(failure) => {
                    if near.baseline_fits(problem)
                        && self.baseline_failure(near.config, &failure)?.is_some()
                    {
                        prober.baseline_failures.push(problem.clone());
                    }
                    return Ok(Some(Limit::Failed(problem.clone(), failure)));
                }
                Check::NoAnswer(reference) if data.pattern == Pattern::Uniform => {
                    return Ok(Some(Limit::NoAnswer(problem.clone(), reference)));
                }
                Check::Passed(_) | Check::NoAnswer(_) => {}
            }
        }
        Ok(None)
    }

    /// Compares the least times of the two, in alternating runs on the loaded problem.
    fn time_at(&mut self, prober: &mut Prober<'_>, problem: &Problem) -> Result<Option<Limit>> {
        let (mut winner_ns, mut baseline_ns) = (u64::MAX, u64::MAX);
        let has_rival = prober.baseline_ns.is_some() && prober.near.baseline_fits(problem);
        let mut limit = None;
        for round in 1..=TIMING_ROUNDS {
            match self.bench.time(prober.near.config)? {
                Outcome::Done(reading) => winner_ns = winner_ns.min(reading.unwrap_or(u64::MAX)),
                Outcome::Failed(failure) => {
                    return Ok(Some(Limit::Failed(problem.clone(), failure)));
                }
            }
            if !has_rival || prober.is_known_faster(problem, winner_ns) {
                break;
            }
            let Some(sample) = self.time_baseline(problem)? else { break };
            baseline_ns = baseline_ns.min(sample);
            let ratio = winner_ns as f64 / baseline_ns as f64;
            limit = (ratio > SLOWER).then(|| Limit::Slower(problem.clone(), ratio));
            let is_long = baseline_ns.max(winner_ns) > LONG_RUN_NS;
            let is_clear = ratio.max(1.0 / ratio) > CLEARLY_FASTER as f64;
            if (is_long && is_clear) || (round > 1 && limit.is_none()) {
                break;
            }
        }
        prober
            .baseline_times
            .extend((baseline_ns < u64::MAX).then(|| (problem.clone(), baseline_ns)));
        prober.learn(problem, winner_ns);
        Ok(limit)
    }

    /// Times a slow baseline once at a small problem, which saves timing it at all larger ones.
    pub(super) fn bound_baseline(
        &mut self,
        prober: &mut Prober<'_>,
        small: &Problem,
    ) -> Result<()> {
        let is_slow = prober.baseline_ns.is_some_and(|time| time > LONG_RUN_NS);
        if is_slow
            && prober.near.baseline_fits(small)
            && self.bench.load(small, &DataSet::default())?.is_loaded()
        {
            prober
                .baseline_times
                .extend(self.time_baseline(small)?.map(|time| (small.clone(), time)));
        }
        Ok(())
    }

    fn time_baseline(&mut self, problem: &Problem) -> Result<Option<u64>> {
        let scope = Scope::new(self.space.scope().spec, problem, Some(self.device));
        let baseline = scope.ok().and_then(|mut scope| scope.baseline().ok());
        let Some(baseline) = baseline else { return Ok(None) };
        Ok(self.bench.time(&baseline)?.done().flatten())
    }
}

impl Limit {
    pub fn describe(&self, near: &Neighbourhood<'_>) -> String {
        let at = |problem, what: &str| format!("at {}, {what}", wording::sizes(problem));
        match self {
            Limit::Failed(problem, failure) => at(problem, wording::gist(&failure.detail)),
            Limit::NoAnswer(problem, reference) => {
                at(problem, wording::gist(&reference.describe(near.spec)))
            }
            Limit::BaselineBreaksConstraint(problem) => {
                at(problem, "the baseline, which is the reference, breaks a constraint")
            }
            Limit::Slower(problem, ratio) => {
                at(problem, &format!("it takes {} as long as the baseline", units::times(*ratio)))
            }
            Limit::Time => "checking further would have taken too much of the budget".into(),
            Limit::Memory => "larger problems do not fit in half of the device's memory".into(),
            Limit::DataFiles => "the spec's data files fix its size".into(),
        }
    }
}
