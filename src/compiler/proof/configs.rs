//! Draws configs of a rewritten spec that are quick to build and to simulate.

use super::Rng;
use super::pair::{Pair, scope};
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::expr::Value;
use rand::RngExt;
use rand::seq::IndexedRandom;
use std::collections::BTreeMap;

/// The most copies of the kernel's code, and the most work-items in all launches.
const MOST_COPIES: i64 = 32;
const MOST_ITEMS: u64 = 1500;
/// The sums of a larger one may not fit Oclgrind's local memory.
const LARGEST_GROUP: u64 = 256;

/// A random walk from the shape's plainest config. `None` if the spec allows none at its sizes.
pub(super) fn random(pair: &Pair, shape: i64, device: &Device, rng: &mut Rng) -> Option<Config> {
    let (spec, shape_place) = (&pair.rewriting.spec, pair.shape_parameter());
    let mut scope = scope(spec, device);
    let lists: Vec<Vec<Value>> =
        (0..spec.parameters.len()).map(|place| scope.values(place).ok()).collect::<Option<_>>()?;
    let mut config = with(&pair.rewriting.own_best, [(&*spec.parameters[shape_place].name, shape)]);
    for _ in 0..4 * lists.len() {
        // Some parameters can only change together.
        let changes = (0..rng.random_range(1..=3)).filter_map(|_| {
            let place = rng.random_range(0..lists.len());
            let name = &*spec.parameters[place].name;
            let ranks: &[usize] =
                if name.starts_with("PARTS") { &[0, 1, 2, 5, 5] } else { &[0, 1, 1, 1, 2, 2, 3] };
            let value = lists[place].get(*ranks.choose(rng)?)?.as_int()?;
            (place != shape_place).then_some((name, value))
        });
        let next = with(&config, changes);
        if copies(&next) <= MOST_COPIES && scope.allows(&next) && has_few_items(pair, &next, device)
        {
            config = next;
        }
    }
    pair.plan(&config, device).map(|_| config)
}

pub(crate) fn with<'a>(
    config: &'a Config,
    changes: impl IntoIterator<Item = (&'a str, i64)>,
) -> Config {
    let mut values: BTreeMap<_, _> = config.iter().map(|(name, it)| (name, it.clone())).collect();
    values.extend(changes.into_iter().map(|(name, value)| (name, Value::Int(value))));
    Config::new(values.into_iter().map(|(name, value)| (name.into(), value)))
}

pub(super) fn has_few_items(pair: &Pair, config: &Config, device: &Device) -> bool {
    let plan = pair.plan(config, device);
    plan.is_some_and(|plan| {
        plan.launches().all(|it| it.group_size() <= Some(LARGEST_GROUP))
            && plan.launches().map(|it| it.work_items()).sum::<u64>() <= MOST_ITEMS
    })
}

fn copies(config: &Config) -> i64 {
    let copies = |name: &str| ["WIDTH", "RUNS", "STEPS"].iter().any(|it| name.starts_with(it));
    config.iter().filter(|(name, _)| copies(name)).filter_map(|(_, it)| it.as_int()).product()
}
