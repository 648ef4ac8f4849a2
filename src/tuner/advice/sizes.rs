//! The same problem at other sizes: a ladder to find where a device pays off, and a stand-in for
//! one that is too large to measure.

use super::host;
use crate::model::device::Device;
use crate::model::problem::Problem;
use crate::model::scope::Scope;
use crate::model::spec::Spec;
use crate::tuner::memory::{self, Demand};
use std::sync::Arc;

/// A size counts as an axis if doubling it adds this share to the data or the work-items.
/// Others, such as a filter's
/// radius or a histogram's bins, stay as they are.
const AXIS_GROWTH: f64 = 0.1;
/// Below the first, a launch is all that takes time. Above the second, no cache helps any more.
const LADDER_BYTES: [u64; 2] = [8 << 10, 512 << 20];
const LARGEST_STAND_IN: u64 = 1 << 30;

pub(crate) struct Ladder<'a> {
    spec: &'a Arc<Spec>,
    device: &'a Device,
    problem: &'a Problem,
    axes: Vec<&'a String>,
}

impl<'a> Ladder<'a> {
    pub fn new(spec: &'a Arc<Spec>, device: &'a Device, problem: &'a Problem) -> Ladder<'a> {
        let mut ladder = Ladder { spec, device, problem, axes: Vec::new() };
        let amounts =
            |problem: &Problem| [ladder.bytes(problem), ladder.work_items(problem).unwrap_or(0)];
        let is_axis = |&(name, &size): &(&String, &u64)| {
            let doubled = amounts(&problem.clone().size(name, size.saturating_mul(2)));
            doubled
                .into_iter()
                .zip(amounts(problem))
                .any(|(more, now)| more as f64 > now as f64 * (1.0 + AXIS_GROWTH))
        };
        ladder.axes = problem.sizes.iter().filter(is_axis).map(|(name, _)| name).collect();
        ladder
    }

    /// The problem itself if it can be tuned and copied, else a part of it that is still far
    /// beyond the caches.
    pub fn measurable(&self) -> Problem {
        let is_modest =
            |problem: &Problem| self.bytes(problem) <= LARGEST_STAND_IN && self.fits(problem);
        let stand_in =
            (!self.fits(self.problem)).then(|| self.steps(|size| size.div_ceil(2)).find(is_modest));
        stand_in.flatten().unwrap_or(self.problem.clone())
    }

    /// Each with half the sizes of the last.
    pub(super) fn down(&self) -> impl Iterator<Item = Problem> {
        self.steps(|size| size.div_ceil(2))
            .take_while(|problem| self.bytes(problem) >= LADDER_BYTES[0])
    }

    pub(super) fn up(&self) -> impl Iterator<Item = Problem> {
        self.steps(|size| size.saturating_mul(2))
            .take_while(|problem| self.bytes(problem) <= LADDER_BYTES[1] && self.fits(problem))
    }

    pub fn demand(&self, problem: &Problem) -> Option<Demand> {
        Demand::new(&mut Scope::new(self.spec, problem, Some(self.device)).ok()?)
    }

    fn steps(&self, step: fn(u64) -> u64) -> impl Iterator<Item = Problem> {
        let next = move |last: &Problem| {
            let next = self
                .axes
                .iter()
                .fold(last.clone(), |next, &axis| next.size(axis, step(last.sizes[axis])));
            (next != *last).then_some(next)
        };
        std::iter::successors(next(self.problem), next)
    }

    fn bytes(&self, problem: &Problem) -> u64 {
        self.demand(problem).map_or(0, |demand| demand.total)
    }

    /// Of the baseline's largest launch.
    fn work_items(&self, problem: &Problem) -> Option<u64> {
        let mut scope = Scope::new(self.spec, problem, Some(self.device)).ok()?;
        let baseline = scope.baseline().ok()?;
        scope.plan(&baseline).ok()?.launches().map(|launch| launch.work_items()).max()
    }

    fn fits(&self, problem: &Problem) -> bool {
        Scope::new(self.spec, problem, Some(self.device))
            .is_ok_and(|mut scope| memory::shortage(&mut scope, self.device).is_none())
            && self.bytes(problem) <= host::spare_memory()
    }
}
