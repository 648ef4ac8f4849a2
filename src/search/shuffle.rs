//! Every valid point once, in order or at random, without listing them.

use super::domain::{Domain, Point};
use crate::trial::Rng;
use rand::RngExt;
use std::collections::{HashMap, HashSet};

/// Where a space cannot be counted, so many known points in a row are taken for its end.
const REPEATS_THAT_END: u32 = 200;

pub(super) struct Shuffle {
    is_random: bool,
    drawn: u64,
    /// A shuffle of all ranks, holding only the places that it has disturbed.
    moved: HashMap<u64, u64>,
}

impl Shuffle {
    pub fn new(is_random: bool) -> Shuffle {
        Shuffle { is_random, drawn: 0, moved: HashMap::new() }
    }

    pub fn next(
        &mut self,
        domain: &mut dyn Domain,
        seen: &HashSet<Point>,
        rng: &mut Rng,
    ) -> Option<Point> {
        if domain.size().is_estimate {
            return (0..REPEATS_THAT_END)
                .map_while(|_| domain.sample(rng))
                .find(|point| !seen.contains(point));
        }
        std::iter::from_fn(|| self.draw(domain, rng)).find(|point| !seen.contains(point))
    }

    fn draw(&mut self, domain: &mut dyn Domain, rng: &mut Rng) -> Option<Point> {
        let (next, configs) = (self.drawn, domain.size().configs);
        if next == configs {
            return None;
        }
        self.drawn += 1;
        let place = if self.is_random { rng.random_range(next..configs) } else { next };
        let displaced = self.moved.remove(&next).unwrap_or(next);
        domain.nth(if place == next {
            displaced
        } else {
            self.moved.insert(place, displaced).unwrap_or(place)
        })
    }
}
