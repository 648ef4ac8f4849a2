//! Finds the winners that might serve a problem, best first.

use super::Contents;
use super::choice::{BaselineReason, Likeness, TunedBy};
use super::coverage::SIZE_RATIO;
use super::winner::Winner;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::number_type::NumberType;
use crate::spec::plan::Plan;
use crate::spec::problem::Problem;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// Sorted by device.
pub(crate) struct Index(Vec<Group>);

/// The winners that differ in their sizes alone.
struct Group {
    /// An index into the profile's devices.
    device: usize,
    types: Vec<NumberType>,
    cold_cache: bool,
    /// Sorted by sizes, which are in the spec's order.
    winners: Vec<(Vec<u64>, Entry)>,
}

pub(super) struct Entry {
    pub winner: Arc<Winner>,
    pub checked: CheckedPlan,
    pub checked_rewritten: CheckedPlan,
}

/// A winner's plan at its own size, once a lookup has found that it suits this device.
pub(super) type CheckedPlan = OnceLock<Box<(Device, Arc<Plan>)>>;

pub(super) struct Candidate<'a> {
    pub entry: &'a Entry,
    pub fit: Likeness,
    distance: f64,
}

impl Index {
    pub fn new(spec: &Spec, devices: &[Device], winners: &[Arc<Winner>]) -> Index {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for winner in winners {
            if let Some(device) = winner.place_among(devices) {
                let types: Vec<_> = types(spec, &winner.problem).collect();
                let group = groups.entry((device, types, winner.problem.cold_cache)).or_default();
                group.push((
                    sizes(spec, &winner.problem),
                    Entry {
                        winner: winner.clone(),
                        checked: OnceLock::new(),
                        checked_rewritten: OnceLock::new(),
                    },
                ));
            }
        }
        let groups = groups.into_iter().map(|((device, types, cold_cache), mut winners)| {
            winners.sort_by(|a, b| a.0.cmp(&b.0));
            Group { device, types, cold_cache, winners }
        });
        Index(groups.collect())
    }

    /// The candidates of this device, or else of similar ones: nearest first, then those of the same
    /// driver, then the latest. Other sizes are only gathered once the same size is used up.
    pub(super) fn candidates<'a>(
        &'a self,
        contents: &'a Contents,
        device: &'a Device,
        problem: &'a Problem,
        same_device: bool,
    ) -> impl Iterator<Item = Candidate<'a>> {
        let wanted = sizes(&contents.spec, problem);
        let groups = if same_device { self.groups_of(contents, device) } else { &self.0 };
        let mut ratios = [1, SIZE_RATIO].iter();
        let mut found: Vec<Candidate<'a>> = Vec::new();
        std::iter::from_fn(move || {
            while found.is_empty() {
                let ratio = *ratios.next()?;
                for group in groups.iter().filter(|group| group.holds(&contents.spec, problem)) {
                    let tuned_on = &contents.devices[group.device];
                    if same_device || (tuned_on.id != device.id && tuned_on.is_similar_to(device)) {
                        let same_driver = tuned_on.driver == device.driver;
                        let near = group.within(&wanted, ratio).map(|(sizes, entry)| {
                            let fit = Likeness {
                                same_device,
                                same_driver,
                                same_size: *sizes == wanted,
                                tuned_by: TunedBy::User,
                            };
                            Candidate { entry, fit, distance: distance(sizes, &wanted) }
                        });
                        found.extend(
                            near.filter(|candidate| ratio == 1 || !candidate.fit.same_size),
                        );
                    }
                }
            }
            let best = (0..found.len()).min_by(|&a, &b| {
                let (a, b) = (&found[a], &found[b]);
                (a.distance.total_cmp(&b.distance))
                    .then(b.fit.same_driver.cmp(&a.fit.same_driver))
                    .then_with(|| {
                        b.entry
                            .winner
                            .evidence
                            .measured_at
                            .cmp(&a.entry.winner.evidence.measured_at)
                    })
            })?;
            Some(found.swap_remove(best))
        })
    }

    /// Why there is no candidate.
    pub(super) fn absence(
        &self,
        contents: &Contents,
        device: &Device,
        problem: &Problem,
    ) -> BaselineReason {
        let own = self.groups_of(contents, device);
        let wanted = sizes(&contents.spec, problem);
        let neighbours =
            own.iter().filter(|group| group.holds(&contents.spec, problem)).flat_map(|group| {
                let above = group.winners.partition_point(|(sizes, _)| *sizes < wanted);
                group.winners[above.saturating_sub(1)..].iter().take(2)
            });
        match neighbours.min_by(|a, b| distance(&a.0, &wanted).total_cmp(&distance(&b.0, &wanted)))
        {
            Some((_, entry)) => BaselineReason::TooFar(entry.winner.clone()),
            None if !own.is_empty() => BaselineReason::OtherTypes,
            None if !self.0.is_empty() => BaselineReason::OtherDevices,
            None => BaselineReason::NeverTuned,
        }
    }

    fn groups_of(&self, contents: &Contents, device: &Device) -> &[Group] {
        let id = |group: &Group| &contents.devices[group.device].id;
        let from_first = &self.0[self.0.partition_point(|group| *id(group) < device.id)..];
        &from_first[..from_first.iter().take_while(|group| *id(group) == device.id).count()]
    }
}

impl Group {
    fn holds(&self, spec: &Spec, problem: &Problem) -> bool {
        self.cold_cache == problem.cold_cache && types(spec, problem).eq(self.types.iter().copied())
    }

    fn within<'a>(
        &'a self,
        wanted: &[u64],
        ratio: u64,
    ) -> impl Iterator<Item = &'a (Vec<u64>, Entry)> {
        let reaches = move |from: &u64, to: &u64| from.saturating_mul(ratio) >= *to;
        let on_first = |test: &dyn Fn(&u64, &u64) -> bool| {
            self.winners.partition_point(|(sizes, _)| {
                sizes.first().zip(wanted.first()).is_some_and(|(a, b)| test(a, b))
            })
        };
        let start = on_first(&|tuned, wanted| !reaches(tuned, wanted));
        let end = if wanted.is_empty() {
            self.winners.len()
        } else {
            on_first(&|tuned, wanted| reaches(wanted, tuned))
        };
        self.winners[start..end].iter().filter(move |(sizes, _)| {
            sizes.iter().zip(wanted).all(|(a, b)| reaches(a, b) && reaches(b, a))
        })
    }
}

fn sizes(spec: &Spec, problem: &Problem) -> Vec<u64> {
    spec.sizes.iter().map(|size| size.value_in(problem)).collect()
}

fn types(spec: &Spec, problem: &Problem) -> impl Iterator<Item = NumberType> {
    spec.types.iter().map(|choice| choice.value_in(problem).0)
}

/// The product, over the sizes, of the larger divided by the smaller.
fn distance(a: &[u64], b: &[u64]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| a.max(b).max(1) as f64 / a.min(b).max(1) as f64).product()
}
