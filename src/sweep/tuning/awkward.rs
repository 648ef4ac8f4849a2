//! The sizes at which kernels go wrong: 1, primes, and just under and over the tuned size.

use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::worker::memory;
use std::collections::BTreeSet;
use std::sync::Arc;

/// How far from a size that a config cannot take to look for one that it can.
const FARTHEST: u64 = 4096;
/// Small enough that one lost element shows in a sum, and large enough to span several groups.
const SMALL_PRIME_NEAR: u64 = 257;

/// A size to aim for, from the tuned one and the number of its axis.
type Aim = fn(u64, u64) -> u64;

/// The other problems at which a config must be right before it is served at any other size, or
/// the reason why that cannot be tested.
pub(super) fn problems(
    spec: &Arc<Spec>,
    tuned: &Problem,
    device: &Device,
    config: &Config,
) -> Result<BTreeSet<Problem>, String> {
    if !spec.bundle.data.is_empty() {
        return Err("the spec's data files fix its size".into());
    }
    let allows = |problem: &Problem| {
        let Ok(mut scope) = Scope::new(spec, problem, Some(device)) else { return false };
        scope.allows(config)
            && scope.plan(config).is_ok_and(|plan| plan.check_limits(device).is_ok())
            && memory::shortage(&mut scope, device).is_none()
    };
    // Primes differ between axes, so that a kernel which mixes up two sizes shows it.
    let aims: [(Aim, i64); 5] = [
        (|_, _| 1, 1),
        (|size, axis| prime_from(size.min(SMALL_PRIME_NEAR) / (1 + axis) + 1), 1),
        (|size, axis| prime_from(size / (3 + axis)), 1),
        (|size, _| size.saturating_sub(1), -1),
        (|size, _| size.saturating_add(1), 1),
    ];
    let found: BTreeSet<Problem> = aims
        .into_iter()
        .map(|(aim, direction)| nearest(tuned, aim, direction, &allows))
        .filter(|problem| problem != tuned)
        .collect();
    if found.is_empty() {
        return Err("no other size was found that it can take".into());
    }
    // Without a [[reference]], an answer is only as good as the baseline is at that size.
    let misleads = |problem: &&Problem| {
        spec.reference.is_empty()
            && broken_by_baseline(spec, problem, device) > broken_by_baseline(spec, tuned, device)
    };
    match found.iter().find(misleads) {
        Some(problem) => {
            Err(format!("at {problem} the baseline, which is the reference, breaks a constraint"))
        }
        None => Ok(found),
    }
}

/// Moves every size to its aim if that is allowed, and otherwise each as near to it as it can go.
fn nearest(
    tuned: &Problem,
    aim: Aim,
    direction: i64,
    allows: &dyn Fn(&Problem) -> bool,
) -> Problem {
    let aimed: Vec<(&String, u64)> = tuned
        .sizes
        .iter()
        .zip(0..)
        .map(|((name, &size), axis)| (name, aim(size, axis).max(1)))
        .collect();
    let all_at_once =
        aimed.iter().fold(tuned.clone(), |problem, (name, size)| problem.size(name, *size));
    if allows(&all_at_once) {
        return all_at_once;
    }
    aimed.iter().fold(tuned.clone(), |problem, &(name, aim)| {
        let stepped =
            (0..FARTHEST as i64).map_while(|step| aim.checked_add_signed(step * direction));
        let sizes = stepped
            .chain([tuned.sizes[name] / 2])
            .filter(|&size| size > 0 && size != tuned.sizes[name]);
        sizes.map(|size| problem.clone().size(name, size)).find(allows).unwrap_or(problem)
    })
}

fn broken_by_baseline(spec: &Arc<Spec>, problem: &Problem, device: &Device) -> usize {
    let Ok(mut scope) = Scope::new(spec, problem, Some(device)) else { return 0 };
    match scope.baseline() {
        Ok(_) => spec
            .constraints
            .iter()
            .filter(|constraint| matches!(scope.holds(constraint), Ok(false)))
            .count(),
        Err(_) => usize::MAX,
    }
}

/// The first prime that is at least `least`, or an odd number where primes are dear to find.
fn prime_from(least: u64) -> u64 {
    const LARGEST_DIVISOR: u64 = 1 << 20;
    let is_prime = |&number: &u64| {
        (2..=number.isqrt().min(LARGEST_DIVISOR)).all(|divisor| number % divisor != 0)
    };
    (least.max(2)..).find(is_prime).unwrap_or(least)
}
