//! Proposes the point that a model of the results so far expects to improve on the best the most.

use super::Prior;
use super::domain::{Domain, Point};
use super::features::{Feature, features, scores};
use super::fit::Hyperparameters;
use super::gaussian_process::GaussianProcess;
use super::shuffle::Shuffle;
use crate::trial::Rng;
use rand::seq::SliceRandom;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};
use std::collections::{HashMap, HashSet};

/// Results that must be in before a model is worth having. Until then, points come at random.
const RANDOM_START: usize = 8;
/// A search that keeps near its best results needs only so many. It takes points that differ from
/// one of the best few in a single parameter, but now and then any point.
const NEAR_START: usize = 3;
const NEAR_LEADERS: usize = 3;
const FAR_EVERY: usize = 5;
/// A space of up to so many configs is weighed whole. A larger one is sampled, and the neighbours
/// of the best results and the prior's best are added.
const SAMPLED: usize = 8192;
/// The sample of a space that cannot be counted, whose points may be slow to find.
const SAMPLED_IF_RARE: usize = 128;
const FROM_PRIOR: usize = 1024;
/// Results that have their neighbours added, and how far along each parameter those reach.
const LEADERS: usize = 8;
const NEIGHBOUR_REACH: u32 = 8;
/// The model is made afresh when the results have grown by a third, or by this many.
const MOST_BETWEEN_REFITS: usize = 100;
/// The most results that it is made from, and that its shape is fitted to. They bound its cost.
const MODELLED: usize = 200;
const FITTED: usize = 100;
/// A prior's scores are expected to carry over by this share, as firmly as so many results would say.
const PRIOR_TRUST: (f64, f64) = (0.5, 4.0);
/// After so many results a prior counts half: it may rank most configs well and still miss the best.
const PRIOR_HALF_LIFE: f64 = 60.0;
/// Scores span about this much, and other features 1.
const SCORE_SPAN: f32 = 5.0;

pub(super) struct GuidedSearch<'p> {
    prior: &'p Prior,
    results: Vec<(Point, Option<f64>)>,
    /// Proposed, and still without a result.
    pending: Vec<Point>,
    model: Option<Model>,
    keeps_near: bool,
}

struct Model {
    features: Vec<Feature>,
    shape: Hyperparameters,
    process: GaussianProcess,
    candidates: Vec<Candidate>,
    places: HashMap<Point, usize>,
    /// The points whose neighbours are among the candidates.
    explored: HashSet<Point>,
    /// How many results there were when it was made.
    made_at: usize,
}

struct Candidate {
    point: Point,
    prior_score: f32,
    is_chosen: bool,
}

impl<'p> GuidedSearch<'p> {
    pub fn new(prior: &'p Prior) -> GuidedSearch<'p> {
        GuidedSearch {
            prior,
            results: Vec::new(),
            pending: Vec::new(),
            model: None,
            keeps_near: false,
        }
    }

    pub fn keep_near(&mut self) {
        self.keeps_near = true;
    }

    /// Whether it would have to go by chance, where that is a poor guide.
    pub fn awaits_results(&self) -> bool {
        self.keeps_near && self.results.len() < NEAR_START
    }

    pub fn expect(&mut self, point: Point) {
        self.model.iter_mut().for_each(|model| model.choose(&point, self.prior));
        self.pending.push(point);
    }

    pub fn observe(&mut self, point: Point, time: Option<f64>) {
        self.model.iter_mut().for_each(|model| model.choose(&point, self.prior));
        self.pending.retain(|pending| *pending != point);
        self.results.push((point, time));
    }

    /// `None` while there is too little to go on, or when every candidate has been tried.
    pub fn propose(
        &mut self,
        domain: &mut dyn Domain,
        seen: &HashSet<Point>,
        rng: &mut Rng,
    ) -> Option<Point> {
        if self.results.len() < if self.keeps_near { NEAR_START } else { RANDOM_START } {
            return None;
        }
        let scores = scores(&self.results.iter().map(|(_, time)| *time).collect::<Vec<_>>());
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let fading = 1.0 + (scores.len() as f64 / PRIOR_HALF_LIFE).powi(2);
        let trust = self.trust_in_prior(&scores) / fading;
        let residual = |index: usize| {
            scores[index] - trust * f64::from(self.prior.score(&self.results[index].0))
        };

        let is_current = |model: &Model| {
            self.results.len() < model.made_at + (model.made_at / 3).clamp(1, MOST_BETWEEN_REFITS)
        };
        let mut model = match self.model.take() {
            Some(model) if is_current(&model) => model,
            old => self.refit(old.map(|model| model.shape), domain, seen, &order, &residual, rng),
        };
        for &leader in order.iter().take(LEADERS) {
            model.explore(&self.results[leader].0, domain, seen, self.prior);
        }
        let mut known = vec![None; model.candidates.len()];
        for (index, (point, _)) in self.results.iter().enumerate() {
            model
                .places
                .get(point)
                .into_iter()
                .for_each(|&place| known[place] = Some(residual(index) as f32));
        }
        let best = scores[order[0]];
        let open = model
            .process
            .predict(|place| known[place])
            .zip(&model.candidates)
            .filter(|(_, candidate)| !candidate.is_chosen);
        let gains = open.map(|((mean, variance), candidate)| {
            let lead = best - f64::from(mean) - trust * f64::from(candidate.prior_score);
            (expected_gain(lead, f64::from(variance.max(1e-6)).sqrt()), &candidate.point)
        });
        let is_confined =
            self.keeps_near && !(self.results.len() + self.pending.len()).is_multiple_of(FAR_EVERY);
        let is_near = |point: &Point| {
            let mut leaders = order.iter().take(NEAR_LEADERS).map(|&index| &self.results[index].0);
            leaders.any(|leader| leader.iter().zip(point).filter(|(a, b)| a != b).count() == 1)
        };
        let ranked = gains.map(|(gain, point)| (is_confined && is_near(point), gain, point));
        let point = ranked
            .max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(.., point)| point.clone());
        self.model = Some(model);
        point.filter(|point| !seen.contains(point))
    }

    /// The slope of scores here against the prior's, drawn towards what is expected.
    fn trust_in_prior(&self, scores: &[f64]) -> f64 {
        let theirs: Vec<f64> =
            self.results.iter().map(|(point, _)| self.prior.score(point).into()).collect();
        let (expected, firmness) = PRIOR_TRUST;
        let agreement: f64 = theirs.iter().zip(scores).map(|(theirs, ours)| theirs * ours).sum();
        ((agreement + expected * firmness)
            / (theirs.iter().map(|score| score * score).sum::<f64>() + firmness))
            .max(0.0)
    }

    /// `order` lists the results, best first.
    fn refit(
        &self,
        shape: Option<Hyperparameters>,
        domain: &mut dyn Domain,
        seen: &HashSet<Point>,
        order: &[usize],
        residual: &dyn Fn(usize) -> f64,
        rng: &mut Rng,
    ) -> Model {
        let features = features(domain.values());
        let mut shape = shape.unwrap_or_else(|| Hyperparameters::new(features.len() + 1));
        let fitted = best_and_random(order, FITTED, rng);
        let inputs: Vec<_> = fitted
            .iter()
            .map(|&index| &self.results[index].0)
            .map(|point| input(&features, point, self.prior.score(point)))
            .collect();
        shape.fit(&inputs, &fitted.into_iter().map(residual).collect::<Vec<_>>());

        let process = GaussianProcess::new(shape.clone());
        let (places, explored) = Default::default();
        let mut model = Model {
            features,
            shape,
            process,
            candidates: Vec::new(),
            places,
            explored,
            made_at: order.len(),
        };
        let modelled =
            best_and_random(order, MODELLED, rng).into_iter().map(|index| &self.results[index].0);
        modelled.chain(&self.pending).for_each(|point| model.choose(point, self.prior));
        let mut shuffle = Shuffle::new(true);
        let wanted = if domain.size().is_estimate { SAMPLED_IF_RARE } else { SAMPLED };
        let sample: Vec<Point> =
            (0..wanted).map_while(|_| shuffle.next(domain, seen, rng)).collect();
        let promising = self
            .prior
            .ranking()
            .iter()
            .filter(|point| !seen.contains(*point))
            .take(FROM_PRIOR)
            .cloned();
        model.add(sample.into_iter().chain(promising), self.prior);
        model
    }
}

impl Model {
    fn add(&mut self, points: impl Iterator<Item = Point>, prior: &Prior) {
        let first = self.candidates.len();
        for point in points {
            if let std::collections::hash_map::Entry::Vacant(place) =
                self.places.entry(point.clone())
            {
                place.insert(self.candidates.len());
                self.candidates.push(Candidate {
                    prior_score: prior.score(&point),
                    point,
                    is_chosen: false,
                });
            }
        }
        self.process.add_candidates(
            self.candidates[first..]
                .iter()
                .map(|new| input(&self.features, &new.point, new.prior_score)),
        );
    }

    fn choose(&mut self, point: &Point, prior: &Prior) {
        self.add([point.clone()].into_iter(), prior);
        let place = self.places[point];
        if !std::mem::replace(&mut self.candidates[place].is_chosen, true) {
            self.process.choose(place);
        }
    }

    /// Adds the valid points that differ from this one in one parameter.
    fn explore(
        &mut self,
        point: &Point,
        domain: &mut dyn Domain,
        seen: &HashSet<Point>,
        prior: &Prior,
    ) {
        if !self.explored.insert(point.clone()) {
            return;
        }
        let mut neighbours = Vec::new();
        for (parameter, (values, &own)) in domain.values().iter().zip(point).enumerate() {
            for index in own.saturating_sub(NEIGHBOUR_REACH)
                ..(own + NEIGHBOUR_REACH + 1).min(values.len() as u32)
            {
                let mut neighbour = point.clone();
                neighbour[parameter] = index;
                neighbours.push(neighbour);
            }
        }
        self.add(
            neighbours
                .into_iter()
                .filter(|neighbour| !seen.contains(neighbour) && domain.holds(neighbour)),
            prior,
        );
    }
}

fn input(features: &[Feature], point: &Point, prior_score: f32) -> Vec<f32> {
    features
        .iter()
        .map(|feature| feature.by_value[point[feature.parameter] as usize])
        .chain([prior_score / SCORE_SPAN])
        .collect()
}

/// At most `count` of them: the best half of that number, and the rest at random.
fn best_and_random(order: &[usize], count: usize, rng: &mut Rng) -> Vec<usize> {
    let mut kept = order.to_vec();
    if kept.len() > count {
        kept[count / 2..].shuffle(rng);
        kept.truncate(count);
    }
    kept
}

/// The mean of `max(0, x)`, for a normal `x` with this mean and spread.
fn expected_gain(mean: f64, spread: f64) -> f64 {
    let normal = Normal::standard();
    mean * normal.cdf(mean / spread) + spread * normal.pdf(mean / spread)
}
