//! Configs that another run has measured, which a search can take for its space.

use super::domain::{Domain, Point, SpaceSize};
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::trial::Rng;
use rand::RngExt;
use std::collections::HashMap;

pub(crate) struct Recording {
    names: Vec<String>,
    values: Vec<Vec<Value>>,
    /// Sorted by point. A time is in milliseconds, or `None` for a config that failed.
    results: Vec<(Point, Option<f64>)>,
    /// Its file ends early, so it holds only the entries that were whole.
    pub is_cut_short: bool,
}

/// A config's values in the order of the parameters, and its time.
type Row = (Vec<Value>, Option<f64>);

impl Recording {
    pub fn new(
        names: Vec<String>,
        values: Vec<Vec<Value>>,
        mut results: Vec<(Point, Option<f64>)>,
    ) -> Recording {
        results.sort_by(|a, b| a.0.cmp(&b.0));
        results.dedup_by(|a, b| a.0 == b.0);
        Recording { names, values, results, is_cut_short: false }
    }

    /// `listed` has each parameter's values as far as the file declares them.
    pub fn from_rows(names: Vec<String>, listed: Vec<Vec<Value>>, rows: Vec<Row>) -> Recording {
        let mut values = listed;
        values.resize(names.len(), Vec::new());
        let mut results: Vec<_> = rows.iter().map(|(_, time)| (Point::new(), *time)).collect();
        for (column, values) in values.iter_mut().enumerate() {
            let places = |values: &[Value]| values.iter().cloned().zip(0..).collect();
            let mut known: HashMap<Value, u32> = places(values);
            let declared = values.len();
            let met = rows.iter().map(|(row, _)| &row[column]);
            values.extend(met.filter(|&value| known.insert(value.clone(), 0).is_none()).cloned());
            // The search takes neighbours in a list for similar values.
            let number = |value: &Value| value.as_float().unwrap_or(f64::INFINITY);
            values[declared..].sort_by(|a, b| number(a).total_cmp(&number(b)));
            known = places(values);
            for ((point, _), (row, _)) in results.iter_mut().zip(&rows) {
                point.push(known[&row[column]]);
            }
        }
        Recording::new(names, values, results)
    }

    /// Each recorded config with its time, or `None` if it failed.
    pub fn configs(&self) -> impl Iterator<Item = (Config, Option<f64>)> {
        self.results.iter().map(|(point, time)| {
            let values = self.values.iter().zip(point).map(|(all, &at)| all[at as usize].clone());
            (Config::new(self.names.iter().cloned().zip(values)), *time)
        })
    }

    pub fn time(&self, point: &[u32]) -> Option<f64> {
        self.results[self.place(point)?].1
    }

    /// `None` if no config works.
    pub fn optimum(&self) -> Option<f64> {
        self.results.iter().filter_map(|(_, time)| *time).reduce(f64::min)
    }

    /// The results for those of `other`'s configs that this has too, with parameters matched by name.
    pub fn in_terms_of(&self, other: &Recording) -> Vec<(Point, Option<f64>)> {
        let shared = other.names.iter().zip(&other.values).map(|(name, wanted)| {
            let own = self.names.iter().position(|own| own == name)?;
            Some((
                own,
                self.values[own]
                    .iter()
                    .map(|value| wanted.iter().position(|known| known == value))
                    .collect::<Vec<_>>(),
            ))
        });
        let Some(shared) = shared.collect::<Option<Vec<_>>>() else { return Vec::new() };
        let translated = self.results.iter().filter_map(|(point, time)| {
            let point: Point = shared
                .iter()
                .map(|(own, indices)| Some(indices[point[*own] as usize]? as u32))
                .collect::<Option<_>>()?;
            other.place(&point).map(|_| (point, *time))
        });
        translated.collect()
    }

    fn place(&self, point: &[u32]) -> Option<usize> {
        self.results.binary_search_by(|(known, _)| known[..].cmp(point)).ok()
    }
}

impl Domain for Recording {
    fn values(&self) -> &[Vec<Value>] {
        &self.values
    }

    fn size(&self) -> SpaceSize {
        SpaceSize { configs: self.results.len() as u64, is_estimate: false }
    }

    fn nth(&mut self, rank: u64) -> Option<Point> {
        self.results.get(rank as usize).map(|(point, _)| point.clone())
    }

    fn sample(&mut self, rng: &mut Rng) -> Option<Point> {
        self.nth(rng.random_range(0..self.results.len().max(1) as u64))
    }

    fn holds(&mut self, point: &[u32]) -> bool {
        self.place(point).is_some()
    }
}
