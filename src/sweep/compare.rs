//! Times the winners of two specs against each other. It changes nothing in the store.

use super::observer::Event;
use super::problems::ProblemSet;
use super::ranges;
use super::side_by_side::{Entrant, SideBySide};
use super::tuner::Tuner;
use super::tuning::{DEFAULT_BUDGET, Effort};
use crate::error::{ErrorKind, Result};
use crate::profile::winner::Winner;
use crate::race::Lap;
use crate::race::ratio::Blocks;
use crate::race::stats::median;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::store::Store;
use crate::trial::Rng;
use crate::worker::protocol::Attached;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use std::sync::Arc;
use std::time::Duration;

/// A block has so many rounds at the least and at the most, and between those it takes this long.
const ROUNDS: [usize; 2] = [3, 200];
const BLOCK_TIME: Duration = Duration::from_millis(250);

pub(crate) struct Comparison {
    pub device: Device,
    pub problem: Problem,
    /// The old, then the new.
    pub sides: [Side; 2],
    /// The new time divided by the old.
    pub ratio: f64,
    pub interval: [f64; 2],
    /// Of that interval. Several comparisons share the risk that was asked for.
    pub confidence: f64,
}

pub(crate) struct Side {
    pub spec: Arc<Spec>,
    /// What was timed is its rewritten winner, if it has one.
    pub winner: Arc<Winner>,
    /// The store had no winner, or the comparison has found a better one.
    pub was_swept: bool,
    pub time_ns: u64,
}

impl Comparison {
    /// Whether the whole interval lies beyond this loss.
    pub fn is_slower_than(&self, share: f64) -> bool {
        self.interval[0] > 1.0 + share
    }
}

impl Tuner<'_> {
    /// A spec that has no winner is swept first, in a copy of the store. `report` is given each
    /// comparison as it ends.
    pub fn compare(
        &self,
        store: &Store,
        specs: &[Arc<Spec>; 2],
        selectors: &[String],
        problems: &ProblemSet,
        report: &mut dyn FnMut(Comparison) -> Result<()>,
    ) -> Result<()> {
        let (store, devices) = (store.temporary_copy()?, self.devices(selectors)?);
        let mut cases = Vec::new();
        for attached in &devices {
            let chosen = problems_to_compare(&store, specs, &attached.device, problems)?;
            cases.extend(chosen.into_iter().map(|problem| (attached, problem)));
        }
        let confidence = 1.0 - (1.0 - self.settings.confidence) / cases.len() as f64;
        for (attached, problem) in &cases {
            let side = |spec, rival: Option<&Side>, is_fresh| {
                self.side(&store, spec, (attached, problem), rival.map(|it| &*it.winner), is_fresh)
            };
            let first = side(&specs[0], None, self.settings.is_fresh)?;
            let new = side(&specs[1], Some(&first), self.settings.is_fresh)?;
            let mut old = side(&specs[0], Some(&new), false)?;
            old.was_swept |= first.was_swept;
            report(self.time_in_blocks([old, new], attached, problem, confidence)?)?;
        }
        Ok(())
    }

    /// A side also tries its rival's config, so that a lucky search does not pass for a better kernel.
    fn side(
        &self,
        store: &Store,
        spec: &Arc<Spec>,
        (attached, problem): (&Attached, &Problem),
        rival: Option<&Winner>,
        is_fresh: bool,
    ) -> Result<Side> {
        let problem = &spec.complete(&within(spec, problem))?;
        let key = (&*attached.device.id, &*attached.device.driver, problem);
        let stored = || -> Result<Option<Arc<Winner>>> {
            Ok(store.profile(spec.clone())?.own.winners.iter().find(|it| it.key() == key).cloned())
        };
        let before = stored()?.filter(|_| !is_fresh);
        let mut job = self.prepare([(spec, attached, problem)])?.swap_remove(0);
        job.favourites
            .extend(rival.iter().flat_map(|it| [it.config.clone(), it.fastest().config.clone()]));
        let has_other_config = |own: &Arc<Winner>| {
            rival.is_some_and(|rival| rival.fastest().config != own.fastest().config)
        };
        if before.as_ref().is_none_or(has_other_config) {
            let effort = self.settings.effort(spec);
            job.effort = before.as_ref().map(|_| Effort { evals: Some(0), ..effort });
            job.is_compared = true;
            self.run(store, &mut self.bench(spec, attached), &mut job)?;
        }
        let winner = stored()?.ok_or_else(|| {
            let (name, version) = (&spec.name, spec.version());
            ErrorKind::NotFound
                .error(format!("{name}@{version} has no winner to compare at {problem}"))
        })?;
        let was_swept = before.is_none_or(|it| it.fastest().config != winner.fastest().config);
        Ok(Side { spec: spec.clone(), winner, was_swept, time_ns: 0 })
    }

    fn time_in_blocks(
        &self,
        mut sides: [Side; 2],
        attached: &Attached,
        problem: &Problem,
        confidence: f64,
    ) -> Result<Comparison> {
        self.observer.event(Event::Comparing(&sides[1].spec, &attached.device, problem));
        let effort = self.settings.effort(&sides[1].spec);
        let (mut rng, budget) =
            (Rng::seed_from_u64(effort.seed), effort.budget.unwrap_or(DEFAULT_BUDGET));
        let entrants = sides.each_ref().map(|side| Entrant::of(&side.spec, &side.winner));
        // It only holds the turn and knows where the data files are, unless a side is its very spec.
        let mut first = self.bench(&sides[1].spec, attached);
        let mut both = SideBySide::new(&mut first);
        let failed = |side: &Side, why: &str| {
            let (name, version) = (&side.spec.name, side.spec.version());
            ErrorKind::NotFound.error(format!("cannot time the winner of {name}@{version}: {why}"))
        };

        let (mut blocks, mut all, mut order) = (Blocks::default(), Vec::new(), [0, 1]);
        while blocks.wants_more(confidence, both.elapsed() < budget) {
            both.end_workers();
            order.shuffle(&mut rng);
            for side in order {
                let admitted = both.admit(&entrants[side], &sides[side].winner.problem)?;
                admitted.map_err(|why| failed(&sides[side], &why))?;
            }
            let (mut pairs, deadline) = (Vec::new(), both.elapsed() + BLOCK_TIME);
            for round in 0..ROUNDS[1] {
                if round >= ROUNDS[0] && !pairs.is_empty() && both.elapsed() > deadline {
                    break;
                }
                let mut pair = [0; 2];
                order.shuffle(&mut rng);
                for side in order {
                    match both.lap(&entrants[side])? {
                        Lap::Time(nanoseconds) => pair[side] = nanoseconds,
                        Lap::Unusable => {}
                        Lap::Failed => return Err(failed(&sides[side], "a run of it has failed")),
                    }
                }
                pairs.extend((!pair.contains(&0)).then_some(pair));
            }
            if pairs.is_empty() {
                break;
            }
            blocks.add(&pairs);
            all.extend(pairs);
        }
        let estimate = blocks.estimate(confidence).and_then(|it| Some((it.value, it.interval?)));
        let (ratio, interval) =
            estimate.ok_or_else(|| failed(&sides[1], "the timer gives no usable times"))?;
        for (place, side) in sides.iter_mut().enumerate() {
            side.time_ns = median(&Vec::from_iter(all.iter().map(|pair| pair[place]))).unwrap_or(0);
        }
        let (device, problem) = (attached.device.clone(), problem.clone());
        Ok(Comparison { device, problem, sides, ratio, interval, confidence })
    }
}

/// With no sizes named: the problems that both have winners for, or else that either has, or else the
/// new spec's default. A range stands for the sizes that a sweep of it would begin with.
fn problems_to_compare(
    store: &Store,
    [old, new]: &[Arc<Spec>; 2],
    device: &Device,
    problems: &ProblemSet,
) -> Result<Vec<Problem>> {
    if let Some(size) = old.sizes.iter().find(|it| new.sizes.iter().all(|new| new.name != it.name))
    {
        let why = format!(
            "cannot compare: the old kernel has the size `{}`, and the new one has not",
            size.name
        );
        return Err(ErrorKind::Argument.error(why));
    }
    problems.ranges_for(std::slice::from_ref(old))?;
    let ranges = problems.ranges_for(std::slice::from_ref(new))?.concat();
    let mut tuned = [Vec::new(), Vec::new()];
    for (tuned, spec) in tuned.iter_mut().zip([old, new]).filter(|_| !problems.names_sizes()) {
        for Winner { device: id, problem, .. } in
            store.profile(spec.clone())?.own.winners.iter().map(|it| &**it)
        {
            let suits_both =
                [old, new].iter().all(|it| it.complete(problem).is_ok_and(|it| it == *problem));
            if *id == device.id
                && problems.matches(problem)
                && suits_both
                && !tuned.contains(problem)
            {
                tuned.push(problem.clone());
            }
        }
    }
    let shared = tuned[0].iter().filter(|problem| tuned[1].contains(problem)).cloned().collect();
    match [shared].into_iter().chain(tuned).find(|it: &Vec<Problem>| !it.is_empty()) {
        Some(found) => Ok(found),
        None => {
            let sizes = ranges.iter().map(|range| ranges::first_sizes(new, device, range));
            Ok(sizes.collect::<Result<Vec<_>>>()?.concat())
        }
    }
}

/// Without the sizes and types that the spec does not have.
fn within(spec: &Spec, problem: &Problem) -> Problem {
    let mut own = problem.clone();
    own.sizes.retain(|name, _| spec.sizes.iter().any(|size| size.name == *name));
    own.types.retain(|name, _| spec.types.iter().any(|choice| choice.name == *name));
    own
}
