//! How often whole sweeps err, on a simulated device where the truth is known.

use super::simulated::{EFFORT, Simulated, number};
use super::tuning::{Effort, Ending, History};
use crate::error::{ErrorKind, Result};
use crate::race::noise::{Noise, NoiseSource};
use crate::trial::Rng;
use rand::{RngExt, SeedableRng};

const FAST_NS: f64 = 1e6;
/// Just past the default tolerance of 2%, which is the hardest case for the verdict.
const BARELY_BEHIND: f64 = 1.021;
/// How often other tuners run each config.
const RUNS_OF_OTHERS: usize = 7;

/// The true times of a space. Config 0 is the baseline.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Layout {
    /// 24 equal configs.
    Equal,
    /// 24 configs: the best, seven just past the tolerance, and the rest up to 3 times slower.
    Close,
    /// 60 equal configs, but for one that is 10% faster.
    OneAhead,
}

/// Shares of sweeps. The arrays are for cltune, the lowest mean of 7 runs, and the lowest minimum.
#[derive(Debug, Default)]
pub(crate) struct Rates {
    /// A winner more than the tolerance behind the best, with no warning: for cltune, `confident`
    /// and behind the best finalist.
    pub misled: [f64; 3],
    pub replaced_baseline: [f64; 3],
    pub found_best: [f64; 3],
    pub confident: f64,
    pub time_covered: f64,
    pub speedup_covered: f64,
}

impl Layout {
    fn times(self, rng: &mut Rng) -> Vec<f64> {
        let mut factors: Vec<f64> = match self {
            Layout::Equal => return vec![FAST_NS; 24],
            Layout::Close => (0..24)
                .map(|index| if index >= 16 { BARELY_BEHIND } else { rng.random_range(1.1..3.0) })
                .collect(),
            Layout::OneAhead => vec![1.1; 60],
        };
        // The search takes them in random order, so the place of the best does not matter.
        factors.pop();
        factors.push(1.0);
        factors.into_iter().map(|factor| factor * FAST_NS).collect()
    }
}

/// Runs `sweeps` seeded sweeps with the default effort.
pub(crate) fn rates(noise: Noise, layout: Layout, sweeps: u64) -> Result<Rates> {
    let mut rates = Rates::default();
    let add = |rate: &mut f64, happened: bool| *rate += f64::from(happened) / sweeps as f64;
    for seed in 0..sweeps {
        let mut rng = Rng::seed_from_u64(seed);
        let times = layout.times(&mut rng);
        let truth = |config: usize, _| Ok(times[config]);
        let mut device = Simulated::new(times.len(), NoiseSource::new(noise, rng.random()), &truth);
        let ending = device.tune(
            Effort { seed: rng.random(), ..EFFORT },
            &History::default(),
            &mut Vec::new(),
        )?;
        let Ending::Raced(finish, lineup, _) = ending else {
            return Err(ErrorKind::NotFound
                .error(format!("the simulated sweep with seed {seed} has no winner")));
        };
        let finalists: Vec<usize> =
            lineup.finalists.iter().map(|finalist| number(&finalist.config)).collect();
        let winner = finalists[finish.winner];
        let best_finalist = finalists.iter().map(|&config| times[config]).fold(f64::MAX, f64::min);
        let [by_mean, by_minimum] =
            picks_of_others(&times, NoiseSource::new(noise, rng.random()), &mut rng);

        let is_behind = |config: usize, best: f64| times[config] > best * (1.0 + EFFORT.tolerance);
        add(&mut rates.misled[0], finish.confident && is_behind(winner, best_finalist));
        add(&mut rates.misled[1], is_behind(by_mean, FAST_NS));
        add(&mut rates.misled[2], is_behind(by_minimum, FAST_NS));
        for (method, pick) in [winner, by_mean, by_minimum].into_iter().enumerate() {
            add(&mut rates.replaced_baseline[method], pick != 0);
            add(&mut rates.found_best[method], times[pick] == FAST_NS);
        }
        let covers = |interval: Option<[f64; 2]>, truth: f64| {
            interval.is_some_and(|[low, high]| (low..=high).contains(&truth))
        };
        add(&mut rates.confident, finish.confident);
        add(
            &mut rates.time_covered,
            covers(finish.time_ns.interval, device.noise.true_median(times[winner])),
        );
        add(
            &mut rates.speedup_covered,
            covers(finish.speedup.and_then(|speedup| speedup.interval), times[0] / times[winner]),
        );
    }
    Ok(rates)
}

/// The configs with the lowest mean and the lowest minimum, each run several times in a row.
fn picks_of_others(times: &[f64], mut noise: NoiseSource, rng: &mut Rng) -> [usize; 2] {
    let mut order: Vec<usize> = (0..times.len()).collect();
    rand::seq::SliceRandom::shuffle(&mut order[1..], rng);
    let runs: Vec<(usize, [u64; RUNS_OF_OTHERS])> = order
        .into_iter()
        .map(|config| (config, std::array::from_fn(|_| noise.sample(times[config]))))
        .collect();
    let lowest = |score: fn(&[u64]) -> Option<u64>| {
        runs.iter().min_by_key(|(_, samples)| score(samples)).map_or(0, |(config, _)| *config)
    };
    [lowest(|samples| Some(samples.iter().sum())), lowest(|samples| samples.iter().min().copied())]
}

#[cfg(test)]
mod tests;
