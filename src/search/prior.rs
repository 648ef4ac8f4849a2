//! What was measured elsewhere: on other devices, at other sizes, or for an earlier source.

use super::domain::Point;
use super::features::scores;
use std::collections::HashMap;

/// It guides a search, and never stands in for a measurement.
#[derive(Default)]
pub(crate) struct Prior {
    scores: HashMap<Point, f32>,
    /// Every known point, best first.
    ranking: Vec<Point>,
    favourites: Vec<Point>,
}

impl Prior {
    /// Each source lists valid points with their times, the most relevant source first. Times are
    /// only compared within a source.
    pub fn new(sources: Vec<Vec<(Point, Option<f64>)>>) -> Prior {
        let mut sums: HashMap<Point, (f32, f32)> = HashMap::new();
        let mut favourites = Vec::new();
        for source in sources {
            let ranked = scores(&source.iter().map(|(_, time)| *time).collect::<Vec<_>>());
            let working = source.iter().zip(&ranked).filter(|((_, time), _)| time.is_some());
            favourites.extend(
                working.min_by(|a, b| a.1.total_cmp(b.1)).map(|((point, _), _)| point.clone()),
            );
            for ((point, _), score) in source.into_iter().zip(ranked) {
                let (sum, count) = sums.entry(point).or_default();
                (*sum, *count) = (*sum + score as f32, *count + 1.0);
            }
        }
        let scores: HashMap<Point, f32> =
            sums.into_iter().map(|(point, (sum, count))| (point, sum / count)).collect();
        let mut ranking: Vec<(&Point, &f32)> = scores.iter().collect();
        ranking.sort_by(|a, b| a.1.total_cmp(b.1).then_with(|| a.0.cmp(b.0)));
        let ranking: Vec<Point> = ranking.into_iter().map(|(point, _)| point.clone()).collect();
        favourites.extend(ranking.first().cloned());
        Prior { scores, ranking, favourites }
    }

    /// Each source's winner, and the best by all of them together.
    pub(super) fn favourites(&self) -> &[Point] {
        &self.favourites
    }

    pub(super) fn ranking(&self) -> &[Point] {
        &self.ranking
    }

    /// The mean of its scores. An unknown point is taken to be middling.
    pub(super) fn score(&self, point: &Point) -> f32 {
        self.scores.get(point).copied().unwrap_or(0.0)
    }
}
