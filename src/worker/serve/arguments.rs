//! Points at the places in a spec where a plan's arguments do not fit its kernels.

use crate::opencl::handle::Program;
use crate::opencl::runner::Runner;
use crate::opencl::signature::{BindError, Mismatch};
use crate::spec::plan::Plan;
use crate::spec::{Action, LaunchSpec};
use crate::text::diagnostic::Diagnostic;
use crate::worker::verify::Harness;
use std::rc::Rc;

/// Gives the arguments that may be mistakes, or fails with the first that cannot be passed.
/// `launches` are those that the plan was made from.
pub(super) fn doubts(
    harness: &Harness,
    programs: &[Rc<Program>],
    plan: &Plan,
    launches: &[LaunchSpec],
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let locate = |Mismatch { launch, arg, message, hint }| {
        let span = match (&launches[launch].action, arg) {
            (Action::Kernel(own), Some(index)) => own.args[index].1.clone(),
            _ => launches[launch].span.clone(),
        };
        Diagnostic { span, message, hint }
    };
    match Runner::new(programs, plan.clone(), &harness.context, harness.handle, &harness.device) {
        Ok(runner) => Ok(runner.doubts.into_iter().map(locate).collect()),
        Err(BindError::Signature(mismatch)) => Err(locate(mismatch)),
        // That is an outcome of the config's trial, and no fault of the spec.
        Err(BindError::OverLimit(_) | BindError::Driver(_)) => Ok(Vec::new()),
    }
}
