//! Which config to try next. A search knows nothing of devices.

use super::Rng;
use super::space::{Point, Space};
use crate::model::config::Config;
use rand::RngExt;
use std::collections::{HashMap, HashSet, VecDeque};

/// Where a space cannot be counted, so many known points in a row are taken for its end.
const REPEATS_THAT_END: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    Auto,
    Exhaustive,
    Random,
}

pub(crate) struct Search {
    strategy: Strategy,
    /// Tried, or proposed already.
    seen: HashSet<Point>,
    /// Tried before anything else.
    nominees: VecDeque<Point>,
    /// How many ranks have been drawn.
    drawn: u64,
    /// A shuffle of all ranks, holding only the places that it has disturbed.
    moved: HashMap<u64, u64>,
}

impl Search {
    pub fn new<'c>(
        space: &mut Space<'_>,
        strategy: Strategy,
        tried: impl Iterator<Item = &'c Config>,
        nominees: &[Config],
    ) -> Search {
        let seen = tried.filter_map(|config| space.point(config)).collect();
        let nominees = nominees.iter().filter_map(|config| space.point(config)).collect();
        Search { strategy, seen, nominees, drawn: 0, moved: HashMap::new() }
    }

    /// A valid config that has been neither tried nor proposed. `None` when there is none left.
    pub fn propose(&mut self, space: &mut Space<'_>, rng: &mut Rng) -> Option<Config> {
        loop {
            let point = self.nominees.pop_front().or_else(|| self.draw(space, rng))?;
            if self.seen.insert(point.clone()) {
                return Some(space.config(&point));
            }
        }
    }

    fn draw(&mut self, space: &mut Space<'_>, rng: &mut Rng) -> Option<Point> {
        let size = space.size();
        if size.is_estimate {
            return (0..REPEATS_THAT_END)
                .map_while(|_| space.sample(rng))
                .find(|point| !self.seen.contains(point));
        }
        let next = Some(self.drawn).filter(|&next| next < size.configs)?;
        self.drawn += 1;
        let place = if self.strategy == Strategy::Exhaustive {
            next
        } else {
            rng.random_range(next..size.configs)
        };
        let displaced = self.moved.remove(&next).unwrap_or(next);
        space.nth(if place == next {
            displaced
        } else {
            self.moved.insert(place, displaced).unwrap_or(place)
        })
    }
}
