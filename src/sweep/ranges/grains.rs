//! Whether an axis is tuned at odd sizes or at round ones.
//!
//! Most sizes of a range are not round, and a config that wins at a round one may be slow wherever a
//! tile or a vector is left over. In the built-in `matmul` that cost up to three times. A config that
//! wins at an odd size loses less at a round one, so odd sizes are taken wherever every config can run there.

use crate::search::domain::Domain;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::sweep::problems::SizeRange;
use crate::sweep::size_map::placement::{Grain, along, rounded};
use crate::trial::Rng;
use rand::SeedableRng;
use std::collections::BTreeMap;
use std::sync::Arc;

/// How many configs are asked whether they need a multiple of some number.
const SAMPLED: usize = 200;

/// For each size that varies.
pub(super) fn grains(
    spec: &Arc<Spec>,
    device: &Device,
    range: &SizeRange,
) -> BTreeMap<String, Grain> {
    let middle = range.axes().into_iter().fold(range.lowest.clone(), |problem, (name, ends)| {
        problem.size(&name, rounded(along(ends, 0.5), 1).max(2))
    });
    let (mut configs, mut rng) = (Vec::new(), Rng::seed_from_u64(0));
    if let Ok(mut space) = Scope::new(spec, &middle, Some(device)).and_then(Space::new) {
        let points = Vec::from_iter((0..SAMPLED).filter_map(|_| space.sample(&mut rng)));
        configs.extend(points.iter().map(|point| space.config(point)));
    }
    configs.retain(|config| may_run(spec, config, device, &middle));
    let grain = |(name, _): (String, _)| {
        let size = middle.sizes[&name];
        let beside = [size - 1, size + 1].map(|it| middle.clone().size(&name, it));
        let runs_beside = |config| beside.iter().any(|it| may_run(spec, config, device, it));
        let is_free = !configs.is_empty() && configs.iter().all(runs_beside);
        (name, if is_free { Grain::Odd } else { Grain::Round })
    };
    range.axes().into_iter().map(grain).collect()
}

pub(super) fn may_run(spec: &Arc<Spec>, config: &Config, device: &Device, at: &Problem) -> bool {
    Scope::new(spec, at, Some(device)).is_ok_and(|mut scope| {
        let is_valid = scope.allows(config) || scope.baseline().is_ok_and(|it| it == *config);
        is_valid && scope.fitting_plan(config, device).is_some()
    })
}
