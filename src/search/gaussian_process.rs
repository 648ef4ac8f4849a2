//! A Gaussian process over a growing list of candidates.
//!
//! It keeps, for each chosen candidate, the part of every candidate's uncertainty that choosing it
//! removed. So one more choice, or a new set of scores, costs one pass over those rows. None of them
//! depends on the scores, and so a choice whose result is not yet in already steers the next away.

use super::fit::{Hyperparameters, add_scaled, matern};
use std::ops::Range;

/// Candidates whose rows fit in cache together.
const BLOCK: usize = 256;

pub(super) struct GaussianProcess {
    shape: Hyperparameters,
    /// For each feature, its value at each candidate.
    columns: Vec<Vec<f32>>,
    /// Each chosen candidate, with the uncertainty that it had when it was chosen.
    chosen: Vec<(usize, f32)>,
    rows: Vec<Vec<f32>>,
    variance: Vec<f32>,
}

impl GaussianProcess {
    pub fn new(shape: Hyperparameters) -> GaussianProcess {
        GaussianProcess {
            columns: vec![Vec::new(); shape.weights.len()],
            shape,
            chosen: Vec::new(),
            rows: Vec::new(),
            variance: Vec::new(),
        }
    }

    pub fn add_candidates(&mut self, inputs: impl Iterator<Item = Vec<f32>>) {
        let first = self.variance.len();
        for input in inputs {
            self.columns.iter_mut().zip(input).for_each(|(column, value)| column.push(value));
            self.variance.push(1.0);
        }
        let end = self.variance.len();
        for start in (first..end).step_by(BLOCK) {
            (0..self.chosen.len())
                .for_each(|row| self.extend_row(row, start..end.min(start + BLOCK)));
        }
    }

    pub fn choose(&mut self, candidate: usize) {
        self.chosen.push((
            candidate,
            (self.variance[candidate].max(0.0) + self.shape.noise as f32).sqrt(),
        ));
        self.rows.push(Vec::with_capacity(self.variance.len()));
        self.extend_row(self.rows.len() - 1, 0..self.variance.len());
    }

    /// Each candidate's mean and variance. A chosen one that has no score yet is taken to bring no
    /// surprise.
    pub fn predict(
        &self,
        score: impl Fn(usize) -> Option<f32>,
    ) -> impl Iterator<Item = (f32, f32)> {
        let mut means = vec![0.0; self.variance.len()];
        for (&(candidate, spread), row) in self.chosen.iter().zip(&self.rows) {
            if let Some(score) = score(candidate) {
                let surprise = (score - means[candidate]) / spread;
                add_scaled(&mut means, surprise, row);
            }
        }
        means.into_iter().zip(self.variance.iter().copied())
    }

    fn extend_row(&mut self, row: usize, range: Range<usize>) {
        let (candidate, spread) = self.chosen[row];
        let mut part = vec![0.0f32; range.len()];
        for (column, &weight) in self.columns.iter().zip(&self.shape.weights) {
            let (own, weight) = (column[candidate], weight as f32);
            part.iter_mut()
                .zip(&column[range.clone()])
                .for_each(|(sum, other)| *sum += weight * (other - own) * (other - own));
        }
        part.iter_mut().for_each(|entry| *entry = matern(*entry).0);
        for earlier in &self.rows[..row] {
            add_scaled(&mut part, -earlier[candidate], &earlier[range.clone()]);
        }
        for (entry, variance) in part.iter_mut().zip(&mut self.variance[range]) {
            *entry /= spread;
            *variance -= *entry * *entry;
        }
        self.rows[row].extend(part);
    }
}
