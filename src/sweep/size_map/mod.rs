//! Which winner serves which sizes of a range. Every answer comes from the loader's own lookup.

pub(crate) mod placement;

use crate::profile::Profile;
use crate::profile::choice::Accept;
use crate::profile::coverage::{Bounds, SIZE_RATIO};
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::sweep::problems::SizeRange;
use crate::sweep::side_by_side::Entrant;
use crate::trial::Rng;
use placement::{apart, moved, random, without};
use rand::SeedableRng;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

/// Beside the edges of every winner's range. They find the sizes that a constraint keeps it from.
const RANDOM_SAMPLES: usize = 400;

pub(crate) struct SizeMap {
    pub profile: Profile,
    pub device: Device,
    pub range: SizeRange,
    pub accept: Accept,
}

pub(crate) enum Serving {
    Winner(Box<Served>),
    /// The baseline runs, for lack of a winner.
    Gap,
    /// The spec has no launch for these sizes.
    NotAllowed,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Served {
    pub entrant: Entrant,
    /// With the sizes that it was tuned at.
    pub winner: Winner,
    pub is_rewritten: bool,
    pub is_shipped: bool,
}

/// What the samples of a range have found.
#[derive(Default)]
pub(crate) struct Regions {
    /// Each with a box that holds the sizes which it serves, by rising size. Along one axis, a winner
    /// comes once for each stretch that it serves.
    pub served: Vec<(Served, Bounds)>,
    /// The same for the sizes that have no winner.
    pub unserved: Vec<Bounds>,
    /// Each of those that was found.
    pub gaps: Vec<Problem>,
    pub not_allowed: Option<Problem>,
}

/// How the sweep of a range has ended.
pub(crate) struct RangeResult {
    pub map: SizeMap,
    pub regions: Regions,
    pub tuned: usize,
    /// The sizes at which known configs were timed against the one that is served.
    pub surveyed: usize,
    /// The most that the served config has lost at any of those.
    pub worst_loss: Option<(Problem, f64)>,
    pub elapsed: Duration,
}

impl SizeMap {
    pub fn spec(&self) -> &Arc<Spec> {
        &self.profile.own.spec
    }

    pub fn at(&self, problem: &Problem) -> Serving {
        let choice = self.profile.lookup_accepting(&self.device, problem, self.accept).ok();
        let served = choice.as_ref().and_then(|own| {
            let choice = own.rewritten().unwrap_or(own);
            Some(Served {
                entrant: Entrant {
                    spec: choice.plan().spec.clone(),
                    config: choice.config().clone(),
                },
                winner: choice.winner()?.0.clone(),
                is_rewritten: own.rewritten().is_some(),
                is_shipped: choice.is_shipped(),
            })
        });
        match served {
            Some(served) => Serving::Winner(Box::new(served)),
            None if is_allowed(self.spec(), &self.device, problem) => Serving::Gap,
            None => Serving::NotAllowed,
        }
    }

    pub fn regions(&self) -> Regions {
        let (mut found, mut answers) = (Regions::default(), Vec::new());
        for problem in self.samples() {
            match self.at(&problem) {
                Serving::Winner(served) => answers.push((Some(*served), problem)),
                Serving::Gap => {
                    found.gaps.push(problem.clone());
                    answers.push((None, problem));
                }
                Serving::NotAllowed => _ = found.not_allowed.get_or_insert(problem),
            }
        }
        let (mut wholes, mut stretches) = (Vec::<(Option<Served>, Bounds)>::new(), Vec::new());
        for stretch in answers.chunk_by(|a, b| a.0 == b.0) {
            let (served, problems) = (&stretch[0].0, stretch.iter().map(|it| &it.1));
            stretches.push((served.clone(), hull(problems.clone())));
            match wholes.iter_mut().find(|(known, _)| known == served) {
                Some((_, bounds)) => problems.for_each(|problem| widen(bounds, problem)),
                None => wholes.push((served.clone(), hull(problems))),
            }
        }
        // A winner that needs a multiple of some number takes turns with another all along its range.
        let is_plain = self.range.axes().len() == 1 && stretches.len() <= 2 * wholes.len() + 1;
        for (served, bounds) in if is_plain { stretches } else { wholes } {
            match served {
                Some(served) => found.served.push((served, bounds)),
                None => found.unserved.push(bounds),
            }
        }
        found
    }

    /// The winners for this device and these types, wherever they were tuned.
    pub fn winners(&self) -> impl Iterator<Item = &Arc<Winner>> {
        let like = &self.range.lowest;
        let winners = self.profile.parts().flat_map(|(contents, _)| &contents.winners);
        winners.filter(move |it| {
            it.device == self.device.id
                && (&it.problem.types, it.problem.cold_cache) == (&like.types, like.cold_cache)
        })
    }

    /// A size that no winner's range has is always among them. So are both sides of the place
    /// halfway between two winners, where one takes over from the other.
    fn samples(&self) -> BTreeSet<Problem> {
        let (range, mut rng) = (&self.range, Rng::seed_from_u64(0));
        let mut samples = BTreeSet::from_iter((0..RANDOM_SAMPLES).map(|_| random(range, &mut rng)));
        let mut add = |problem: &Problem| {
            let sizes = range.axes().into_iter().map(|(name, _)| (problem.sizes[&name], name));
            let inside = sizes.fold(range.lowest.clone(), |it, (size, name)| it.size(&name, size));
            for step in [-1, 0, 1] {
                samples.insert(moved(range, &inside, |size, _| size.saturating_add_signed(step)));
            }
        };
        let winners = Vec::from_iter(self.winners());
        let mut uncovered = vec![range.bounds()];
        for winner in &winners {
            uncovered =
                uncovered.into_iter().flat_map(|it| without(it, &winner.coverage.sizes)).collect();
            add(&winner.problem);
        }
        let covered =
            winners.iter().flat_map(|it| [&it.coverage.sizes, &it.fastest().coverage.sizes]);
        for bounds in uncovered.iter().chain(covered).chain([&range.bounds()]) {
            let SizeRange { lowest, highest } = SizeRange::new(&range.lowest, bounds);
            [between(&lowest, &highest), lowest, highest].iter().for_each(&mut add);
        }
        for (place, Winner { problem, .. }) in winners.iter().map(|it| &***it).enumerate() {
            let others = winners[..place].iter().map(|it| &it.problem);
            others
                .filter(|other| apart(&problem.sizes, &other.sizes) <= SIZE_RATIO.pow(2) as f64)
                .for_each(|other| add(&between(problem, other)));
        }
        samples
    }
}

/// Whether the baseline can be launched there, and meets the constraints on the sizes.
pub(super) fn is_allowed(spec: &Arc<Spec>, device: &Device, problem: &Problem) -> bool {
    Scope::new(spec, problem, Some(device)).is_ok_and(|mut scope| {
        scope.baseline().and_then(|baseline| scope.plan(&baseline)).is_ok()
            && scope.broken_size_constraint().is_none()
    })
}

/// The smallest box that holds the problems.
fn hull<'a>(problems: impl IntoIterator<Item = &'a Problem>) -> Bounds {
    let mut bounds = Bounds::new();
    problems.into_iter().for_each(|problem| widen(&mut bounds, problem));
    bounds
}

fn widen(bounds: &mut Bounds, problem: &Problem) {
    for (name, &size) in &problem.sizes {
        let [low, high] = bounds.entry(name.clone()).or_insert([size; 2]);
        (*low, *high) = (size.min(*low), size.max(*high));
    }
}

/// As far from one as from the other, as a lookup measures it.
fn between(a: &Problem, b: &Problem) -> Problem {
    let mut middle = a.clone();
    for (own, &other) in middle.sizes.values_mut().zip(b.sizes.values()) {
        *own = (u128::from(*own) * u128::from(other)).isqrt() as u64;
    }
    middle
}
