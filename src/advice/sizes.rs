//! The same problem at other sizes: a series to find where a device pays off, and a stand-in for
//! one that is too large to measure.

use super::host;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::worker::memory::{self, Demand};
use std::sync::Arc;

/// Below the first, a launch is all that takes time. Above the second, no cache helps any more.
const SERIES_BYTES: [u64; 2] = [8 << 10, 512 << 20];
const LARGEST_STAND_IN: u64 = 1 << 30;

pub(crate) struct SizeSeries<'a> {
    spec: &'a Arc<Spec>,
    device: &'a Device,
    problem: &'a Problem,
    axes: Vec<&'a String>,
}

impl<'a> SizeSeries<'a> {
    pub fn new(spec: &'a Arc<Spec>, device: &'a Device, problem: &'a Problem) -> SizeSeries<'a> {
        let mut series = SizeSeries { spec, device, problem, axes: Vec::new() };
        let bytes = memory::axes(problem, |problem| series.bytes(problem));
        let items = memory::axes(problem, |problem| series.work_items(problem).unwrap_or(0));
        series.axes = problem
            .sizes
            .keys()
            .filter(|name| bytes.contains(name) || items.contains(name))
            .collect();
        series
    }

    /// The problem itself if it can be tuned and copied, else a part of it that is still far
    /// beyond the caches.
    pub fn measurable(&self) -> Problem {
        let is_modest = |problem: &Problem| {
            self.bytes(problem) <= LARGEST_STAND_IN
                && self.fits(problem)
                && self.suits_baseline(problem)
        };
        // Constraints on a size mostly ask for a multiple, which a power of two may be where a half is not.
        let rounded =
            |half: Problem| [half.clone(), self.scaled(&half, |size| 1 << size.max(1).ilog2())];
        let stand_in = (!self.fits(self.problem))
            .then(|| self.steps(|size| size.div_ceil(2)).flat_map(rounded).find(is_modest));
        stand_in.flatten().unwrap_or(self.problem.clone())
    }

    /// Each with half the sizes of the last.
    pub(super) fn down(&self) -> impl Iterator<Item = Problem> {
        self.steps(|size| size.div_ceil(2))
            .take_while(|problem| self.bytes(problem) >= SERIES_BYTES[0])
    }

    /// A launch that grew faster than its buffers might overrun them.
    pub(super) fn up(&self) -> impl Iterator<Item = Problem> {
        let bytes_per_item = |problem: &Problem| {
            self.bytes(problem) as f64 / self.work_items(problem).unwrap_or(1) as f64
        };
        self.steps(|size| size.saturating_mul(2)).take_while(move |problem| {
            self.bytes(problem) <= SERIES_BYTES[1]
                && self.fits(problem)
                && bytes_per_item(problem) > 0.6 * bytes_per_item(self.problem)
        })
    }

    /// Of the problem, the largest part that an application could keep on the device.
    pub(super) fn largest(&self) -> Option<Problem> {
        let fits = |problem: &Problem| {
            self.demand(problem).is_none_or(|demand| demand.share_of(self.device) <= 1.0)
        };
        memory::largest(self.problem, &self.axes, fits)
    }

    pub fn demand(&self, problem: &Problem) -> Option<Demand> {
        Demand::new(self.spec, problem, self.device)
    }

    fn steps(&self, step: fn(u64) -> u64) -> impl Iterator<Item = Problem> {
        let next = move |last: &Problem| Some(self.scaled(last, step)).filter(|next| next != last);
        std::iter::successors(next(self.problem), next)
    }

    fn scaled(&self, problem: &Problem, step: fn(u64) -> u64) -> Problem {
        self.axes
            .iter()
            .fold(problem.clone(), |next, &axis| next.size(axis, step(problem.sizes[axis])))
    }

    fn suits_baseline(&self, problem: &Problem) -> bool {
        Scope::new(self.spec, problem, Some(self.device)).is_ok_and(|mut scope| {
            scope.baseline().is_ok() && scope.broken_size_constraint().is_none()
        })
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
