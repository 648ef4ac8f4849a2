//! Finds the global ID and size where a kernel works them out from its group's.
//!
//! If the driver chooses the local size, only these have a known value. Until then, the calls that they
//! are made from stay calls.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::rewrite::analysis::edges::kept_values;
use crate::compiler::rewrite::exprs::is_wide_integer;
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt};
use std::collections::BTreeMap;

struct Values<'a>(BTreeMap<VariableId, &'a Expr>);

pub(super) fn join(kernel: &Kernel, body: &mut [Stmt]) {
    let before = body.to_vec();
    let values = Values(kept_values(&before));
    kernel::replace(body, &mut |expr| {
        let [a, b] = values.operands(expr, "+").or(values.operands(expr, "*"))?;
        let whole = kernel.axes.iter().zip(0..).find_map(|(axis, place)| {
            let is = |expr: &Expr, name| {
                expr.function() == Some(name) && expr.parts[0].literal() == Some(place)
            };
            let is_times_size = |expr: &Expr, name| {
                let factors = values.operands(expr, "*");
                let is_pair = |a, b| is(a, name) && is(b, "get_local_size");
                factors.is_some_and(|[a, b]| is_pair(a, b) || is_pair(b, a))
            };
            let is_id = |a, b| is_times_size(a, "get_group_id") && is(b, "get_local_id");
            let is_sum = expr.kind == ExprKind::Binary("+") && (is_id(a, b) || is_id(b, a));
            let size = is_times_size(expr, "get_num_groups").then_some(axis.items);
            is_sum.then_some(axis.id).or(size)
        })?;
        Some(kernel.read(whole).cast(&expr.ty))
    });
}

impl<'a> Values<'a> {
    /// Of one operator, with the variables and the wide casts around them looked through.
    fn operands(&self, expr: &'a Expr, operator: &'static str) -> Option<[&'a Expr; 2]> {
        let [a, b] = &expr.parts[..] else { return None };
        (expr.kind == ExprKind::Binary(operator)).then(|| [a, b].map(|it| self.core(it)))
    }

    fn core(&self, mut expr: &'a Expr) -> &'a Expr {
        while is_wide_integer(&expr.ty) {
            expr = match (&expr.kind, expr.variable().and_then(|id| self.0.get(&id))) {
                (ExprKind::Cast, _) => &expr.parts[0],
                (_, Some(value)) => value,
                _ => break,
            };
        }
        expr
    }
}
