//! Turns points, and their times, into the numbers that the model works with.

use crate::spec::expr::Value;
use statrs::distribution::{ContinuousCDF, Normal};

/// A parameter with more distinct words than this is treated as if they had an order.
const MOST_CATEGORIES: usize = 12;

/// A number from 0 to 1 for each value of one parameter.
pub(super) struct Feature {
    pub parameter: usize,
    pub by_value: Vec<f32>,
}

/// A number's rank among its parameter's values, and whether it is a power of two. Words have no
/// order, so each is a feature of its own.
pub(super) fn features(values: &[Vec<Value>]) -> Vec<Feature> {
    let mut features = Vec::new();
    for (parameter, values) in values.iter().enumerate().filter(|(_, values)| values.len() > 1) {
        let mut add = |by_value: Vec<f32>| features.push(Feature { parameter, by_value });
        let indices = 0..values.len();
        if values.iter().any(|value| value.as_float().is_none())
            && (3..=MOST_CATEGORIES).contains(&values.len())
        {
            indices.clone().for_each(|word| {
                add(indices.clone().map(|index| f32::from(index == word)).collect())
            });
            continue;
        }
        let mut order: Vec<usize> = indices.collect();
        order.sort_by(|&a, &b| {
            values[a].as_float().unwrap_or(0.0).total_cmp(&values[b].as_float().unwrap_or(0.0))
        });
        let mut ranks = vec![0.0; values.len()];
        for (rank, index) in order.into_iter().enumerate() {
            ranks[index] = rank as f32 / (values.len() - 1) as f32;
        }
        add(ranks);
        let is_round = |value: &Value| value.as_int().is_none_or(|number| number.count_ones() <= 1);
        if values.len() > 2 && values.iter().any(is_round) && !values.iter().all(is_round) {
            add(values.iter().map(|value| 0.5 * f32::from(is_round(value))).collect());
        }
    }
    features
}

/// Each time's rank, as a quantile of the normal distribution: the faster, the lower. Ties share a
/// rank, and failures tie for last. So neither a 100x outlier nor a failure bends the model.
pub(super) fn scores(times: &[Option<f64>]) -> Vec<f64> {
    let time = |index: &usize| times[*index].unwrap_or(f64::INFINITY);
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by(|a, b| time(a).total_cmp(&time(b)));
    let (mut scores, mut ahead) = (vec![0.0; times.len()], 0.0);
    for tied in order.chunk_by(|a, b| time(a) == time(b)) {
        let share = (ahead + tied.len() as f64 / 2.0) / times.len() as f64;
        let score = Normal::standard().inverse_cdf(share);
        tied.iter().for_each(|&index| scores[index] = score);
        ahead += tied.len() as f64;
    }
    scores
}
