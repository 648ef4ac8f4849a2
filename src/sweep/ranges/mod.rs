//! Sweeps a range of sizes: the fewest that can cover it, then any gap that their checks have left, and
//! then the sizes at which another config turns out to be faster.

mod grains;
mod survey;

use super::job::Job;
use super::observer::Observer;
use super::problems::SizeRange;
use super::result::SweepResult;
use super::settings::Settings;
use super::size_map::placement::{
    Grain, along, apart, around, centres, grid, grid_size, marks, moved,
};
use super::size_map::{RangeResult, Serving, SizeMap, is_allowed};
use super::tuning::Effort;
use crate::error::{ErrorKind, Result};
use crate::profile::choice::Accept;
use crate::profile::coverage::SIZE_RATIO;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::store::Store;
use crate::trial::Rng;
use crate::trial::bench::Bench;
use crate::worker::bench::DeviceBench;
use crate::worker::memory;
use crate::worker::protocol::Attached;
use grains::grains;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use survey::Finding;

/// More would take days.
const MOST_FIRST_SIZES: usize = 1000;
/// The largest number that a spec's sizes may have to be multiples of.
const LARGEST_UNIT: u64 = 1024;
/// A size is tuned where the served config loses this much, or where it loses most if the mean loss is
/// above the second figure.
const WORST_LOSS: f64 = 0.10;
const MEAN_LOSS: f64 = 0.02;
/// The survey may take this share of the time before it, and the second figure in any case.
const SURVEY_SHARE: f64 = 0.25;
const LEAST_SURVEY: Duration = Duration::from_secs(3);
const MOST_SURVEYED: usize = 2000;

/// Why a size is tuned, which decides what it gets.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// It has no neighbour to start from.
    First,
    Cover,
    Refine,
}

/// What the `Tuner` lends to the sweep of a range.
pub(super) struct Engine<'r, 'b> {
    pub settings: &'r Settings,
    pub observer: &'r dyn Observer,
    pub store: &'r Store,
    pub run: &'r dyn Fn(&mut DeviceBench<'b>, &mut Job<'_>) -> Result<SweepResult>,
}

pub(super) struct RangeSweep<'r, 'b> {
    engine: Engine<'r, 'b>,
    bench: &'r mut DeviceBench<'b>,
    spec: &'r Arc<Spec>,
    attached: &'r Attached,
    range: &'r SizeRange,
    effort: Effort,
    grains: BTreeMap<String, Grain>,
    results: Vec<SweepResult>,
}

/// The sizes that a sweep begins with, from the middle outwards. It fails if the range cannot be swept.
pub(super) fn first_sizes(
    spec: &Arc<Spec>,
    device: &Device,
    range: &SizeRange,
) -> Result<Vec<Problem>> {
    if range.is_one_size() {
        return Ok(vec![range.lowest.clone()]);
    }
    let refuse = |why: &str| {
        Err(ErrorKind::Argument.error(format!("cannot sweep `{}` over {range}: {why}", spec.name)))
    };
    if !spec.bundle.data.is_empty() {
        return refuse("its data files fix its size");
    }
    let grains = grains(spec, device, range);
    let centres = |name: &str, ends| centres(ends, grains[name]);
    let count = grid_size(range, centres);
    if count > MOST_FIRST_SIZES {
        return refuse(&format!(
            "that would tune {count} sizes, and the limit is {MOST_FIRST_SIZES}"
        ));
    }
    memory::require(&mut Scope::new(spec, &range.highest, Some(device))?, device)?;
    let allowed = |aim: Problem| {
        let multiple =
            |unit: u64| moved(range, &aim, |size, _| ((size + unit / 2) / unit).max(1) * unit);
        (1..=LARGEST_UNIT).map(multiple).find(|it| is_allowed(spec, device, it))
    };
    let mut sizes = Vec::from_iter(grid(range, centres).into_iter().filter_map(allowed));
    if sizes.is_empty() {
        return refuse("its baseline has no valid launch at the sizes that were tried");
    }
    let middle = moved(range, &range.lowest, |_, ends| along(ends, 0.55));
    sizes.sort_by(|a, b| apart(&a.sizes, &middle.sizes).total_cmp(&apart(&b.sizes, &middle.sizes)));
    Ok(sizes)
}

impl<'r, 'b> RangeSweep<'r, 'b> {
    pub fn new(
        engine: Engine<'r, 'b>,
        bench: &'r mut DeviceBench<'b>,
        spec: &'r Arc<Spec>,
        attached: &'r Attached,
        range: &'r SizeRange,
    ) -> Self {
        let effort = engine.settings.effort(spec);
        let grains = grains(spec, &attached.device, range);
        RangeSweep { engine, bench, spec, attached, range, effort, grains, results: Vec::new() }
    }

    pub fn run(mut self, first: &[Problem]) -> Result<Vec<SweepResult>> {
        let started = self.bench.elapsed();
        for (place, problem) in first.iter().enumerate() {
            self.tune(problem, if place == 0 { Purpose::First } else { Purpose::Cover }, None)?;
        }
        if self.engine.settings.is_fresh {
            let stored = Vec::from_iter(self.map()?.winners().map(|it| it.problem.clone()));
            for problem in stored.iter().filter(|it| self.range.contains(it)) {
                self.tune(problem, Purpose::Refine, None)?;
            }
        }
        let most = 2 * first.len() + 4;
        self.fill_gaps(most)?;
        let time = (self.bench.elapsed() - started).mul_f64(SURVEY_SHARE).max(LEAST_SURVEY);
        let findings = self.refine(time, most)?;
        // A failure that the survey has met narrows a winner's range.
        self.fill_gaps(most)?;

        let (map, worst) =
            (self.map()?, findings.iter().max_by(|a, b| a.1.loss.total_cmp(&b.1.loss)));
        self.engine.observer.finished_range(&RangeResult {
            regions: map.regions(),
            map,
            tuned: self.results.len(),
            surveyed: findings.len(),
            worst_loss: worst.map(|(problem, finding)| (problem.clone(), finding.loss)),
            elapsed: self.bench.elapsed() - started,
        })?;
        Ok(self.results)
    }

    /// Of the user's own winners, for this very version.
    fn map(&self) -> Result<SizeMap> {
        let (device, range) = (self.attached.device.clone(), self.range.clone());
        Ok(SizeMap {
            profile: self.engine.store.profile(self.spec.clone())?,
            device,
            range,
            accept: Accept::NearbySize,
        })
    }

    fn is_tuned(&self, problem: &Problem) -> bool {
        self.results.iter().any(|result| result.problem == *problem)
    }

    /// Each size is tuned once. `suspect` is tried there too, which records its failure.
    fn tune(
        &mut self,
        problem: &Problem,
        purpose: Purpose,
        suspect: Option<&Config>,
    ) -> Result<()> {
        if self.is_tuned(problem) {
            return Ok(());
        }
        let (parts, factor) = match purpose {
            Purpose::First => (1, SIZE_RATIO),
            Purpose::Cover => (3, SIZE_RATIO),
            Purpose::Refine => (6, 2),
        };
        let mut job = Job::new(self.spec, self.attached, problem)?;
        let known = self.known_near(&self.map()?, problem).into_iter().map(|it| it.config);
        job.favourites.extend(suspect.cloned().into_iter().chain(known));
        job.reach = Some(around(self.range, problem, factor));
        job.effort =
            Some(Effort { budget: self.effort.budget.map(|it| it / parts), ..self.effort });
        if purpose != Purpose::First {
            // The launches have been compared with the kernels' signatures, which takes a build for each.
            job.inspection.exemplars.clear();
        }
        self.results.push((self.engine.run)(self.bench, &mut job)?);
        Ok(())
    }

    /// Gives up on the gaps around a size that has no winner, or one that holds nowhere else.
    fn fill_gaps(&mut self, most: usize) -> Result<()> {
        for _ in 0..most {
            let map = self.map()?;
            let has_no_range =
                |result: &&SweepResult| result.winner().is_none_or(|it| it.coverage.is_one_size());
            let is_near = |a: &Problem, b: &Problem| apart(&a.sizes, &b.sizes) <= SIZE_RATIO as f64;
            let mut gaps = map.regions().gaps;
            gaps.retain(|gap| {
                !self.is_tuned(gap)
                    && !self.results.iter().filter(has_no_range).any(|it| is_near(&it.problem, gap))
            });
            let merit = |gap: &&Problem| {
                let near = Vec::from_iter(gaps.iter().filter(|it| is_near(it, gap)));
                let farthest =
                    near.iter().map(|it| apart(&it.sizes, &gap.sizes)).fold(1.0, f64::max);
                (near.len(), std::cmp::Reverse(farthest.to_bits()))
            };
            let Some(gap) = gaps.iter().max_by_key(merit) else { break };
            let usual = self.grains.iter().fold(gap.clone(), |problem, (name, grain)| {
                problem.size(name, grain.near(gap.sizes[name], 4))
            });
            let is_as_good = self.range.contains(&usual)
                && matches!(map.at(&usual), Serving::Gap)
                && !self.is_tuned(&usual);
            self.tune(if is_as_good { &usual } else { gap }, Purpose::Cover, None)?;
        }
        Ok(())
    }

    /// Gives what the survey says of the winners that are served in the end.
    fn refine(&mut self, mut time: Duration, most: usize) -> Result<BTreeMap<Problem, Finding>> {
        let axes = self.range.axes().len();
        let grains = &self.grains;
        let marks = |step| move |name: &str, ends| marks(ends, step, grains[name]);
        let step = (axes.min(2)..u64::BITS as usize)
            .find(|&step| grid_size(self.range, marks(step)) <= MOST_SURVEYED);
        let mut sizes = step.map_or(Vec::new(), |step| grid(self.range, marks(step)));
        sizes.shuffle(&mut Rng::seed_from_u64(0));
        let mut findings: BTreeMap<Problem, Finding> = BTreeMap::new();
        for refined in 0..=most {
            let (map, began) = (self.map()?, self.bench.elapsed());
            findings.retain(|problem, finding| {
                let is_as_before =
                    matches!(map.at(problem), Serving::Winner(it) if it.entrant == finding.served);
                is_as_before && !self.is_tuned(problem)
            });
            let mut surveyed = Vec::new();
            for problem in sizes {
                if !findings.contains_key(&problem) {
                    if self.bench.elapsed() - began > time {
                        continue;
                    }
                    let Some(finding) = self.survey(&map, &problem)? else { continue };
                    findings.insert(problem.clone(), finding);
                }
                surveyed.push(problem);
            }
            // From here on, only the sizes whose winner has changed are timed again.
            (sizes, time) = (surveyed, Duration::MAX);

            let mean = findings.values().map(|it| it.loss).sum::<f64>() / findings.len() as f64;
            let open = findings.iter().filter(|(problem, _)| !self.is_tuned(problem));
            let Some((problem, worst)) = open.max_by(|a, b| a.1.loss.total_cmp(&b.1.loss)) else {
                break;
            };
            let pays =
                worst.loss > WORST_LOSS || (mean > MEAN_LOSS && worst.loss > self.effort.tolerance);
            if !pays || refined == most {
                break;
            }
            self.tune(problem, Purpose::Refine, Some(&worst.served.config))?;
        }
        Ok(findings)
    }
}
