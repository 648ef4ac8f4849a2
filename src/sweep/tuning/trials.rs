//! The trials of one problem, old and new.

use super::{NoWinner, Recorder};
use crate::error::Result;
use crate::spec::config::Config;
use crate::trial::{Failure, FailureKind, Trial};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Trials<'a> {
    pub(super) recorder: &'a mut dyn Recorder,
    trials: BTreeMap<Config, Trial>,
    /// The configs that this run has tried.
    pub new: BTreeSet<Config>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(recorder: &'a mut dyn Recorder) -> Self {
        Trials { recorder, trials: BTreeMap::new(), new: BTreeSet::new() }
    }

    pub(super) fn remember(&mut self, trial: Trial) {
        self.trials.insert(trial.config.clone(), trial);
    }

    pub(super) fn record(&mut self, trial: Trial) -> Result<()> {
        let is_new = !self.trials.contains_key(&trial.config);
        self.recorder.trial(&trial, is_new)?;
        self.new.extend(is_new.then(|| trial.config.clone()));
        self.remember(trial);
        Ok(())
    }

    pub fn get(&self, config: &Config) -> Option<&Trial> {
        self.trials.get(config)
    }

    pub fn works(&self, config: &Config) -> bool {
        self.get(config).is_some_and(|trial| trial.result.is_ok())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Trial> {
        self.trials.values()
    }

    pub(super) fn failures(&self) -> usize {
        self.iter().filter(|trial| trial.result.is_err()).count()
    }

    /// The configs that work, with their estimates, fastest first.
    pub(super) fn ranking(&self) -> Vec<(u64, Config)> {
        let mut ranking: Vec<_> = self
            .iter()
            .filter_map(|trial| Some((trial.estimate_ns()?, trial.config.clone())))
            .collect();
        ranking.sort();
        ranking
    }

    /// The one failure that every wrong config shares, if several are wrong and they all do.
    pub fn shared_failure(&self) -> Option<&Failure> {
        let mut wrong = self
            .iter()
            .filter_map(|trial| trial.result.as_ref().err())
            .filter(|failure| failure.kind == FailureKind::Wrong);
        let (first, second) = (wrong.next()?, wrong.next()?);
        let is_alike = |other: &Failure| say_the_same(&first.detail, &other.detail);
        (is_alike(second) && wrong.all(is_alike)).then_some(first)
    }

    pub(super) fn why_nothing_works(&self) -> NoWinner {
        if let Some(failure) = self.shared_failure() {
            return NoWinner::AllWrongAlike(failure.clone());
        }
        let failures = self.iter().filter_map(|trial| trial.result.as_ref().err());
        let furthest = failures.min_by_key(|failure| failure.kind);
        furthest.cloned().map_or(NoWinner::NoneAllowed, NoWinner::AllFailed)
    }
}

/// Configs that add in another order agree on a value to so many parts of it.
const ROUNDING: f64 = 1e-3;

/// Whether two messages differ at most in the last digits of their numbers.
fn say_the_same(first: &str, second: &str) -> bool {
    let words = |text| str::split(text, [' ', ',', '(', ')']);
    let is_close =
        |(first, second): (&str, &str)| match (first.parse::<f64>(), second.parse::<f64>()) {
            (Ok(a), Ok(b)) if first != second => (a - b).abs() <= ROUNDING * a.abs(),
            _ => first == second,
        };
    words(first).count() == words(second).count() && words(first).zip(words(second)).all(is_close)
}
