//! Which of a plan's buffers its kernels use at all.

use super::front::tree::{Expr, ExprKind, Unit};
use super::front::{self, Environment};
use super::rewrite::expressions_in;
use crate::spec::plan::{Arg, Buffer, Launch, Plan, Step};

/// A kernel whose source cannot be read is taken to use all that it is given.
pub(crate) fn used_buffers(plan: &Plan) -> Vec<&Buffer> {
    let environment = Environment { options: plan.options().into(), ..Environment::default() };
    let read =
        |prelude: String| front::read(&(prelude + &plan.spec.bundle.source), &environment).ok();
    let units = Vec::from_iter(plan.preludes().map(read));
    let uses = |step: &Step, buffer: usize| match step {
        Step::Fill { buffer: filled, .. } => *filled == buffer,
        Step::Launch(launch) => launch.args().iter().enumerate().any(|(place, arg)| {
            let unit = units[launch.program].as_ref().map(|(unit, _)| unit);
            *arg == Arg::Buffer(buffer)
                && unit.and_then(|it| names(it, launch, place)) != Some(false)
        }),
    };
    let all = plan.buffers().iter().enumerate();
    let used = all.filter(|(place, it)| {
        it.role().is_output() || plan.steps().iter().any(|step| uses(step, *place))
    });
    used.map(|(_, buffer)| buffer).collect()
}

/// Whether the kernel's body names its parameter at this place.
fn names(unit: &Unit, launch: &Launch, place: usize) -> Option<bool> {
    let function =
        unit.functions.iter().find(|it| it.name == launch.kernel() && it.body.is_ok())?;
    let parameter = ExprKind::Variable(*function.parameters.get(place)?);
    Some(expressions_in(function).into_iter().flat_map(Expr::nodes).any(|it| it.kind == parameter))
}
