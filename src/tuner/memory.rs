//! Whether a problem fits a device, with all that verifying it needs.

use super::verify::GUARD_BYTES;
use crate::model::device::Device;
use crate::model::error::{ErrorKind, Result};
use crate::model::plan::{Plan, Role};
use crate::model::problem::Problem;
use crate::model::scope::Scope;
use crate::model::spec::Init;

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
        // Seeded inputs are made again when needed. Others are copied, as is the right answer.
        let copies = u128::from(buffer.role().is_output())
            + u128::from(matches!(spec.init, Init::Expr(_) | Init::File(_)));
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
    let largest = problem.sizes.values().copied().max().unwrap_or(0);
    // All sizes shrink in proportion to the largest.
    let scaled = |to: u64| {
        let shrink =
            |size: u64| (u128::from(size) * u128::from(to)).div_ceil(largest.into()) as u64;
        Problem {
            sizes: problem.sizes.iter().map(|(name, &size)| (name.clone(), shrink(size))).collect(),
            ..problem.clone()
        }
    };
    let (mut fits, mut too_large) = (0, largest);
    while too_large - fits > 1 {
        let middle = fits + (too_large - fits) / 2;
        match is_too_large(scope, &scaled(middle), device) {
            true => too_large = middle,
            false => fits = middle,
        }
    }
    let remedy = if fits > 0 {
        format!("; the largest size that fits is {}", scaled(fits))
    } else {
        String::new()
    };
    Err(ErrorKind::Argument.error(format!(
        "`{}` at {problem} does not fit {}: {shortage}{remedy}",
        spec.name, device.name
    )))
}

fn is_too_large(scope: &Scope<'_>, problem: &Problem, device: &Device) -> bool {
    Scope::new(scope.spec, problem, Some(device))
        .is_ok_and(|mut scope| shortage(&mut scope, device).is_some())
}

/// The bytes of the application's own buffers.
pub(crate) fn data_bytes(plan: &Plan) -> u64 {
    plan.buffers()
        .iter()
        .filter(|buffer| buffer.role() != Role::Scratch)
        .map(|buffer| buffer.bytes() as u64)
        .sum()
}
