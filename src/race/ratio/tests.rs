use super::Blocks;
use crate::trial::Rng;
use rand::{RngExt, SeedableRng};

/// How often the interval lies wholly above 1, where each process has a bias of up to 5% and each run
/// may be hit by a spike.
fn share_above_one(truth: f64, has_time: bool) -> f64 {
    const COMPARISONS: u32 = 2000;
    let mut rng = Rng::seed_from_u64(1);
    let mut is_above = || {
        let mut blocks = Blocks::default();
        while blocks.wants_more(0.95, has_time) {
            let times = [1e6, 1e6 * truth].map(|time| time * rng.random_range(1.0..1.05));
            let mut run = |time: f64| {
                let spike = if rng.random_bool(0.05) { 2.0 } else { 1.0 };
                (time * spike * rng.random_range(1.0..1.02)) as u64
            };
            blocks.add(&Vec::from_iter((0..15).map(|_| times.map(&mut run))));
        }
        blocks.estimate(0.95).unwrap().interval.unwrap()[0] > 1.0
    };
    (0..COMPARISONS).filter(|_| is_above()).count() as f64 / f64::from(COMPARISONS)
}

#[test]
fn equal_kernels_are_seldom_called_slower_however_their_processes_differ() {
    for has_time in [false, true] {
        assert!(share_above_one(1.0, has_time) < 0.035);
    }
}

#[test]
fn a_kernel_that_is_a_tenth_slower_is_called_so() {
    for has_time in [false, true] {
        assert!(share_above_one(1.1, has_time) > 0.95);
    }
}
