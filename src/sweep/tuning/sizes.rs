//! Chooses the sizes at which a winner is checked, among those that it may be served at.

use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::plan::Launch;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::worker::memory::{self, Demand};
use std::sync::Arc;

/// How far from a size that a config cannot take to look for one that it can.
const FARTHEST: u64 = 4096;
/// Small enough that one lost element shows in a sum, and large enough to span several groups.
const SMALL_PRIME_NEAR: u64 = 257;

/// One config, and the problem that it won at.
pub(super) struct Neighbourhood<'a> {
    pub spec: &'a Arc<Spec>,
    pub device: &'a Device,
    pub tuned: &'a Problem,
    pub config: &'a Config,
}

impl Neighbourhood<'_> {
    /// Whether the loader could serve the config at this problem.
    pub fn allows(&self, problem: &Problem) -> bool {
        let Ok(mut scope) = Scope::new(self.spec, problem, Some(self.device)) else { return false };
        scope.set_config(self.config).is_ok()
            && match scope.broken_constraint() {
                None => true,
                Some(_) => self.is_baseline() && self.baseline_fits(problem),
            }
            && scope.fitting_plan(self.config, self.device).is_some()
    }

    /// Whether the baseline meets each constraint here that it meets at the tuned problem.
    pub fn baseline_fits(&self, problem: &Problem) -> bool {
        let met = |problem| -> Option<Vec<bool>> {
            let mut scope = Scope::new(self.spec, problem, Some(self.device)).ok()?;
            scope.baseline().ok()?;
            let constraints = self.spec.constraints.iter();
            Some(constraints.map(|constraint| scope.holds(constraint).unwrap_or(false)).collect())
        };
        met(problem).zip(met(self.tuned)).is_some_and(|(here, tuned)| {
            here.into_iter().zip(tuned).all(|(here, tuned)| here || !tuned)
        })
    }

    /// Whether the right answer comes from a launch whose local size a GPU's driver must choose, as a
    /// divisor of an odd global size.
    pub fn may_get_tiny_groups(&self, problem: &Problem) -> bool {
        let Ok(mut scope) = Scope::new(self.spec, problem, Some(self.device)) else { return false };
        let plan = scope.baseline().and_then(|baseline| scope.plan(&baseline));
        let is_odd = |it: &Launch| it.local().is_none() && it.global()[0] % 2 == 1;
        !self.device.is_cpu()
            && self.spec.answer_depends_on_baseline()
            && plan.is_ok_and(|plan| plan.launches().any(is_odd))
    }

    /// A larger problem than the tuned one may take only half of the memory, since a CPU device
    /// shares it with everything else.
    pub fn fits_memory(&self, problem: &Problem) -> bool {
        let share = if self.bytes(problem) > self.bytes(self.tuned) { 2 } else { 1 };
        let device =
            Device { global_mem_size: self.device.global_mem_size / share, ..self.device.clone() };
        Scope::new(self.spec, problem, Some(self.device))
            .is_ok_and(|mut scope| memory::shortage(&mut scope, &device).is_none())
    }

    pub fn bytes(&self, problem: &Problem) -> u64 {
        Demand::new(self.spec, problem, self.device).map_or(0, |demand| demand.total)
    }

    /// The first problem that is allowed as one size goes from `aim` to `last`.
    pub fn along(&self, from: &Problem, name: &str, aim: u64, last: u64) -> Option<Problem> {
        let steps = 0..=aim.abs_diff(last).min(FARTHEST);
        let sizes = steps.map(|step| if aim < last { aim + step } else { aim - step });
        sizes.map(|size| from.clone().size(name, size)).find(|problem| self.allows(problem))
    }

    /// Moves every size to its aim if that is allowed, and otherwise each as near to it as it can go
    /// on its way to the last value. `way` gives those two from a size's number and its name.
    pub fn nearest(&self, way: impl Fn(u64, &str) -> [u64; 2]) -> Problem {
        let names = self.tuned.sizes.keys().zip(0..);
        let ways: Vec<_> = names.map(|(name, axis)| (name, way(axis, name))).collect();
        let all_at_once =
            ways.iter().fold(self.tuned.clone(), |moved, (name, [aim, _])| moved.size(name, *aim));
        if self.allows(&all_at_once) {
            return all_at_once;
        }
        ways.iter().fold(self.tuned.clone(), |moved, &(name, [aim, last])| {
            self.along(&moved, name, aim, last).unwrap_or(moved)
        })
    }

    /// Where indexing goes wrong most often, at almost no cost: 1, and small primes. These differ
    /// between the axes, in both orders, so that a kernel which mixes up two sizes shows it.
    pub fn tiny(&self) -> Vec<Problem> {
        let (own, last_axis) = (&self.tuned.sizes, self.tuned.sizes.len() as u64 - 1);
        let prime = |rank: u64, name: &str| {
            [prime_to(own[name].min(SMALL_PRIME_NEAR) / (1 + rank)).min(own[name]), own[name]]
        };
        let mut found = vec![
            self.nearest(|_, name| [own[name].min(1), own[name]]),
            self.nearest(prime),
            self.nearest(|axis, name| prime(last_axis - axis, name)),
        ];
        found.dedup();
        found.retain(|problem| problem != self.tuned);
        found
    }

    /// Each size just under the tuned one.
    pub fn just_under(&self) -> Problem {
        let own = &self.tuned.sizes;
        self.nearest(|_, name| {
            [own[name].saturating_sub(1).max(1).min(own[name]), own[name].min(1)]
        })
    }

    fn is_baseline(&self) -> bool {
        let scope = Scope::new(self.spec, self.tuned, Some(self.device)).ok();
        scope.and_then(|mut scope| scope.baseline().ok()).as_ref() == Some(self.config)
    }
}

/// Above the square of this, a number that has no smaller divisor passes for a prime.
const LARGEST_DIVISOR: u64 = 1 << 16;

fn is_prime(&number: &u64) -> bool {
    (2..=number.isqrt().min(LARGEST_DIVISOR)).all(|divisor| number % divisor != 0)
}

/// The first prime that is at least `least`.
pub(super) fn prime_from(least: u64) -> u64 {
    (least.max(2)..u64::MAX).find(is_prime).unwrap_or(least)
}

/// The last prime that is at most `most`, or else 1.
pub(super) fn prime_to(most: u64) -> u64 {
    (2..=most).rev().find(is_prime).unwrap_or(1)
}
