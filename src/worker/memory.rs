//! Whether a problem fits a device, with all that verifying it needs.

use super::verify::GUARD_BYTES;
use crate::error::{ErrorKind, Result};
use crate::spec::device::Device;
use crate::spec::plan::{Form, Plan, Role};
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::spec::{Init, Spec};
use std::sync::Arc;

/// What a problem lacks, in words. `None` if it fits, or its buffers have no valid lengths.
pub(crate) fn shortage(scope: &mut Scope<'_>, device: &Device) -> Option<String> {
    scope.baseline().ok()?;
    let mut total = 0u128;
    for spec in &scope.spec.buffers {
        let buffer = scope.buffer(spec).ok()?;
        let guarded = buffer.bytes() as u128 + 2 * GUARD_BYTES as u128;
        if guarded > device.max_alloc_size.into() {
            return Some(format!(
                "`{}` needs {guarded} bytes, and the limit for one buffer is {} bytes",
                buffer.name(),
                device.max_alloc_size
            ));
        }
        // Seeded and constant inputs are made again when needed. Others are copied, as is the right answer.
        // An image and the fields of a struct are made and compared in a copy too.
        let is_copied = spec.init.each().iter().any(|init| match init {
            Init::Expr(formula) => !formula.expr.slots().is_empty(),
            other => matches!(other, Init::File(_)),
        });
        let copies = [buffer.role().is_output(), is_copied, buffer.form != Form::Plain];
        let copies: u128 = copies.map(u128::from).iter().sum();
        total += guarded + copies * buffer.bytes() as u128;
    }
    let limit = device.global_mem_size;
    (total > limit.into()).then(|| {
        format!(
            "its buffers and the right answer need {total} bytes, and the limit is {limit} bytes"
        )
    })
}

/// Refuses a problem that does not fit, and says which would.
pub(crate) fn require(scope: &mut Scope<'_>, device: &Device) -> Result<()> {
    let Some(shortage) = shortage(scope, device) else { return Ok(()) };
    let (spec, problem) = (scope.spec, scope.problem);
    let axes = axes(problem, |problem| {
        Demand::new(spec, problem, device).map_or(0, |demand| demand.total)
    });
    let remedy = largest(problem, &axes, |problem| !is_too_large(scope, problem, device))
        .map_or(String::new(), |largest| format!("; the largest size that fits is {largest}"));
    Err(ErrorKind::Argument.error(format!(
        "`{}` at {problem} does not fit {}: {shortage}{remedy}",
        spec.name, device.name
    )))
}

/// The sizes that an amount follows. Others, such as a filter's radius or a histogram's bins, are
/// part of what is computed, and not of how much.
pub(crate) fn axes(problem: &Problem, amount: impl Fn(&Problem) -> u64) -> Vec<&String> {
    const LEAST_GROWTH: f64 = 1.1;
    let is_axis = |&(name, &size): &(&String, &u64)| {
        let [half, now, double] = [size.div_ceil(2), size, size.saturating_mul(2)]
            .map(|size| amount(&problem.clone().size(name, size)) as f64);
        // An amount may be too large to state, which gives 0.
        now == 0.0 || double > now * LEAST_GROWTH || (half > 0.0 && now > half * LEAST_GROWTH)
    };
    problem.sizes.iter().filter(is_axis).map(|(name, _)| name).collect()
}

/// The largest that fits of a problem that does not, with these sizes shrunk in proportion.
pub(crate) fn largest(
    problem: &Problem,
    axes: &[&String],
    fits: impl Fn(&Problem) -> bool,
) -> Option<Problem> {
    let longest = axes.iter().map(|&axis| problem.sizes[axis]).max().unwrap_or(0);
    let scaled = |to: u64| {
        let shrink =
            |size: u64| (u128::from(size) * u128::from(to)).div_ceil(longest.into()) as u64;
        axes.iter()
            .fold(problem.clone(), |scaled, &axis| scaled.size(axis, shrink(problem.sizes[axis])))
    };
    let (mut fitting, mut too_large) = (0, longest);
    while too_large - fitting > 1 {
        let middle = fitting + (too_large - fitting) / 2;
        match fits(&scaled(middle)) {
            true => fitting = middle,
            false => too_large = middle,
        }
    }
    (fitting > 0).then(|| scaled(fitting))
}

fn is_too_large(scope: &Scope<'_>, problem: &Problem, device: &Device) -> bool {
    Scope::new(scope.spec, problem, Some(device))
        .is_ok_and(|mut scope| shortage(&mut scope, device).is_some())
}

/// The bytes of the baseline's buffers, as an application needs them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Demand {
    pub total: u64,
    pub largest: u64,
}

impl Demand {
    /// `None` if the buffers have no valid lengths.
    pub fn new(spec: &Arc<Spec>, problem: &Problem, device: &Device) -> Option<Demand> {
        let mut scope = Scope::new(spec, problem, Some(device)).ok()?;
        scope.baseline().ok()?;
        scope.spec.buffers.iter().try_fold(Demand { total: 0, largest: 0 }, |demand, spec| {
            let bytes = scope.buffer(spec).ok()?.bytes() as u64;
            Some(Demand {
                total: demand.total.saturating_add(bytes),
                largest: demand.largest.max(bytes),
            })
        })
    }

    /// Of the device's memory, or of its limit for one buffer if that is nearer.
    pub fn share_of(&self, device: &Device) -> f64 {
        (self.total as f64 / device.global_mem_size as f64)
            .max(self.largest as f64 / device.max_alloc_size as f64)
    }
}

/// The bytes of the application's own buffers.
pub(crate) fn data_bytes(plan: &Plan) -> u64 {
    plan.buffers()
        .iter()
        .filter(|buffer| buffer.role() != Role::Scratch)
        .map(|buffer| buffer.bytes() as u64)
        .sum()
}
