//! Holds rewritten kernels against their originals on a real driver. It is not in an ordinary build.

pub(crate) mod configs;
pub(crate) mod driver;
pub(crate) mod generator;
pub(crate) mod pair;
#[cfg(test)]
mod tests;

use super::rewrite::tidy_source;
use driver::Driver;
use generator::Case;
use pair::Pair;
use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use std::time::Instant;

/// What became of one random kernel.
#[derive(Default, Serialize)]
pub(crate) struct Finding {
    pub seed: u64,
    pub family: &'static str,
    /// The shape of each config that was compared.
    pub shapes: Vec<i64>,
    pub rewriting_ms: f64,
    pub refusal: Option<String>,
    pub fault: Option<String>,
    #[serde(skip)]
    pub failing_source: String,
}

/// Compares the kernel of one seed with a random config of each shape, and at times with a first guess.
pub(crate) fn examine(driver: &Driver, seed: u64) -> Finding {
    let (case, mut rng) = (Case::random(seed), Rng::seed_from_u64(seed));
    let mut finding = Finding { seed, family: case.family, ..Finding::default() };
    let started = Instant::now();
    let pair = Pair::new(&case.source, &case.spec, &driver.device);
    finding.rewriting_ms = started.elapsed().as_secs_f64() * 1e3;
    let mut pair = match pair {
        Ok(pair) => pair,
        Err(why) if case.may_be_refused => return Finding { refusal: Some(why), ..finding },
        Err(why) => return Finding { fault: Some(format!("it was refused: {why}")), ..finding },
    };
    let drawn = |shape| configs::random(&pair, shape, &driver.device, &mut rng);
    let mut configs: Vec<_> = pair.shapes().into_iter().filter_map(drawn).collect();
    if rng.random_ratio(1, 10) {
        let starts = pair.rewriting.starts.iter();
        let quick = starts.filter(|it| configs::has_few_items(&pair, it, &driver.device));
        configs.extend(Vec::from_iter(quick.cloned()).choose(&mut rng).cloned());
    }
    for config in configs {
        finding.shapes.push(pair.shape_of(&config));
        if let Err(fault) = pair.compare(driver, &config) {
            finding.fault = Some(format!("with {config}: {fault}"));
            let plan = pair.plan(&config, &driver.device);
            finding.failing_source = plan.as_ref().map(tidy_source).unwrap_or_default();
        }
    }
    finding
}
