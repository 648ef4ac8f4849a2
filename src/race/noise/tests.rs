use super::*;
use crate::race::stats::median;

const TRUE_NS: f64 = 1_020_000.0;

fn readings(source: &mut NoiseSource, count: u64) -> Vec<u64> {
    (0..count).map(|_| source.sample(TRUE_NS)).collect()
}

#[test]
fn true_median_is_the_median_of_a_long_run() {
    for noise in Noise::ALL.into_iter().filter(|noise| noise.is_stationary()) {
        let mut source = NoiseSource::new(noise, 1);
        let seen = median(&readings(&mut source, 100_000)).unwrap() as f64;
        let error = seen / source.true_median(TRUE_NS) - 1.0;
        assert!(error.abs() < 0.003, "{}: {error}", noise.name());
    }
}

#[test]
fn drift_and_step_fall_inside_a_sweep() {
    for noise in [Noise::Drift, Noise::Step] {
        for seed in 0..20 {
            let seen = readings(&mut NoiseSource::new(noise, seed), 2 * LATEST_ONSET);
            let slowdown = seen[seen.len() - 1] as f64 / seen[0] as f64;
            assert!(slowdown > 1.1, "{}: {slowdown}", noise.name());
        }
    }
}
