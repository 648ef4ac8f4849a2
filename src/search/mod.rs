//! Which config to try next. A search knows nothing of devices: the same one runs on a recording.

pub(crate) mod domain;
mod features;
mod fit;
mod gaussian_process;
mod guided;
mod prior;
pub(crate) mod recording;
pub(crate) mod replay;
mod shuffle;
pub(crate) mod space;
#[cfg(test)]
mod tests;

pub(crate) use prior::Prior;

use crate::trial::Rng;
use domain::{Domain, Point};
use guided::GuidedSearch;
use shuffle::Shuffle;
use std::collections::{HashSet, VecDeque};

/// The order in which a sweep tries configs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Most promising first, so it is exhaustive where the budget allows.
    Auto,
    /// Every config. There is no budget unless you set one.
    Exhaustive,
    /// In a random order.
    Random,
}

pub(crate) struct Search<'p> {
    /// Tried, or proposed already.
    seen: HashSet<Point>,
    /// Tried before anything else.
    nominees: VecDeque<Point>,
    guide: Option<GuidedSearch<'p>>,
    shuffle: Shuffle,
}

impl<'p> Search<'p> {
    /// Only the `Auto` strategy heeds the prior.
    pub fn new(strategy: Strategy, nominees: Vec<Point>, prior: &'p Prior) -> Search<'p> {
        let guide = (strategy == Strategy::Auto).then(|| GuidedSearch::new(prior));
        let favourites = prior.favourites().iter().filter(|_| guide.is_some()).cloned();
        let nominees = nominees.into_iter().chain(favourites).collect();
        Search {
            seen: HashSet::new(),
            nominees,
            guide,
            shuffle: Shuffle::new(strategy != Strategy::Exhaustive),
        }
    }

    /// Puts good guesses after the nominees, and keeps the search near the best results: in a space
    /// that needs such guesses, most other points are slow.
    pub fn start_from(&mut self, starts: Vec<Point>) {
        self.guide.iter_mut().filter(|_| !starts.is_empty()).for_each(GuidedSearch::keep_near);
        self.nominees.extend(starts);
    }

    /// Whether the next proposal is settled, whatever results come in before it.
    pub fn has_nominees(&self) -> bool {
        self.nominees.iter().any(|point| !self.seen.contains(point))
    }

    /// Whether the next proposal is better left until more results are in.
    pub fn awaits_results(&self) -> bool {
        self.guide.as_ref().is_some_and(GuidedSearch::awaits_results) && !self.has_nominees()
    }

    /// Keeps a point from being proposed. Its result may follow later.
    pub fn exclude(&mut self, point: Point) {
        self.seen.insert(point);
    }

    /// Takes a point's time, in any unit, or `None` if it failed. It need not have been proposed.
    pub fn observe(&mut self, point: Point, time: Option<f64>) {
        if let Some(guide) = &mut self.guide {
            guide.observe(point.clone(), time);
        }
        self.seen.insert(point);
    }

    /// A valid point that has been neither tried nor proposed. `None` when there is none left.
    ///
    /// It may be called again before the results of earlier proposals are in.
    pub fn propose(&mut self, domain: &mut dyn Domain, rng: &mut Rng) -> Option<Point> {
        let nominee = std::iter::from_fn(|| self.nominees.pop_front())
            .find(|point| !self.seen.contains(point));
        let point = nominee
            .or_else(|| self.guide.as_mut()?.propose(domain, &self.seen, rng))
            .or_else(|| self.shuffle.next(domain, &self.seen, rng))?;
        if let Some(guide) = &mut self.guide {
            guide.expect(point.clone());
        }
        self.seen.insert(point.clone());
        Some(point)
    }
}
