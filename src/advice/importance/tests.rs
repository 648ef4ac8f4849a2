use super::*;
use crate::spec::config::Config;
use crate::trial::{FailureKind, Rng};
use rand::{RngExt, SeedableRng};

/// Its parameters are named A, B, C and so on.
fn trial(values: &[i64], nanoseconds: f64) -> Trial {
    let named = ('A'..).zip(values).map(|(name, &value)| (name.into(), value.into()));
    let time = nanoseconds as u64;
    Trial {
        config: Config::new(named),
        result: Ok(Timing { samples_ns: vec![time], estimate_ns: time }),
    }
}

/// Trials of drawn configs, with up to 10% of noise either way.
fn noisy(
    (count, seed): (usize, u64),
    draw: impl Fn(&mut Rng) -> Vec<i64>,
    slowdown: impl Fn(&[i64]) -> f64,
) -> Vec<Trial> {
    let mut rng = Rng::seed_from_u64(seed);
    let trials = (0..count).map(|_| {
        let values = draw(&mut rng);
        trial(&values, 1e6 * slowdown(&values) * rng.random_range(0.9..1.1))
    });
    trials.collect()
}

fn uniform(parameters: usize, values: i64) -> impl Fn(&mut Rng) -> Vec<i64> {
    move |rng| (0..parameters).map(|_| rng.random_range(0..values)).collect()
}

fn clear(trials: &[Trial]) -> String {
    effects(trials).into_iter().filter(|e| e.is_clear).map(|e| e.parameter).collect()
}

#[test]
fn a_full_grid_gives_each_ratio_with_its_best_and_worst_value() {
    let time = |a: i64, b: i64| 1e6 * [8.0, 1.0, 2.0][a as usize] * [1.0, 1.5, 2.0][b as usize];
    let grid: Vec<Trial> = (0..9).map(|i| trial(&[i / 3, i % 3, 7], time(i / 3, i % 3))).collect();
    let [a, b] = &effects(&grid)[..] else { panic!("C took one value") };
    assert_eq!((&*a.parameter, &a.best, &a.worst), ("A", &1.into(), &0.into()));
    assert_eq!((&*b.parameter, &b.best, &b.worst), ("B", &0.into(), &2.into()));
    assert!((a.ratio - 8.0).abs() < 0.01 && (b.ratio - 2.0).abs() < 0.01, "{a:?} {b:?}");
    assert!((a.share - 0.9).abs() < 0.01 && (a.share + b.share - 1.0).abs() < 0.001);
}

#[test]
fn ignored_parameters_are_rarely_credited_in_thirty_trials() {
    let slowdown = |values: &[i64]| 1.0 + values[0] as f64;
    let found = (0..200).map(|seed| clear(&noisy((30, seed), uniform(4, 8), slowdown)));
    let right = found.filter(|found| found == "A").count();
    assert!(right >= 188, "{right} of 200");
}

#[test]
fn more_levels_than_trials_do_not_turn_noise_into_effects() {
    let found = (0..100).map(|seed| clear(&noisy((30, seed), uniform(12, 4), |_| 1.0)));
    let right = found.filter(String::is_empty).count();
    assert!(right >= 92, "{right} of 100");
}

#[test]
fn a_parameter_that_only_keeps_good_company_has_no_effect() {
    let mostly_equal = |rng: &mut Rng| {
        let a = rng.random_range(0..4);
        vec![a, if rng.random_bool(0.8) { a } else { rng.random_range(0..4) }]
    };
    let found = effects(&noisy((60, 1), mostly_equal, |values| 2f64.powi(values[0] as i32)));
    assert!((7.0..9.0).contains(&found[0].ratio), "{found:?}");
    let Effect { parameter, share, ratio, is_clear, .. } = &found[1];
    assert_eq!((parameter.as_str(), *share, *ratio, *is_clear), ("B", 0.0, 1.0, false));
}

#[test]
fn one_trial_for_each_value_shows_a_large_effect_and_no_small_one() {
    let line = |times: [f64; 4]| (0..).zip(times).map(|(a, time)| trial(&[a], time)).collect();
    let [steep, flat]: [Vec<Trial>; 2] =
        [[4e3, 2e3, 1e3, 1.1e3], [1e3, 1.1e3, 0.95e3, 1e3]].map(line);
    assert_eq!([clear(&steep), clear(&flat)], ["A", ""]);
}

#[test]
fn values_that_never_repeat_still_show_their_trend() {
    let trials: Vec<Trial> = (0..2000).map(|a| trial(&[a], 1e3 + a as f64)).collect();
    let found = &effects(&trials)[0];
    assert_eq!((&found.best, &found.worst), (&0.into(), &1999.into()));
    assert!((2.8..3.0).contains(&found.ratio), "{found:?}");
}

#[test]
fn ten_thousand_trials_rank_fifteen_parameters() {
    let slowdown = |v: &[i64]| (0.3 * v[9] as f64 + 0.1 * v[2] as f64 + 0.01 * v[5] as f64).exp();
    assert_eq!(clear(&noisy((10_000, 1), uniform(15, 8), slowdown)), "JCF");
}

#[test]
fn failures_and_times_of_zero_show_nothing() {
    let failed = Trial { result: Err(FailureKind::Wrong.because("")), ..trial(&[9], 0.0) };
    assert_eq!(effects(&[]), []);
    assert_eq!(effects(&[trial(&[1], 5.0), failed]), []);
    let found = effects(&[trial(&[1], 0.0), trial(&[2], 0.0)]);
    assert_eq!((found[0].share, found[0].ratio, found[0].is_clear), (0.0, 1.0, false));
}
