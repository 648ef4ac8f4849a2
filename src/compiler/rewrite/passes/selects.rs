//! Makes selects of the branches that differ between lanes and only assign private values.
//!
//! A loop of that kind is masked: lanes that have finished go round with the others, and keep their values.

use crate::compiler::front::tree::Expr;
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::memory::assigned;
use crate::compiler::rewrite::analysis::varying::Varying;
use crate::compiler::rewrite::exprs::element;
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt};

/// Every lane then does both sides, so they must be cheap.
const MOST_NODES: usize = 240;
const CHEAP: [&str; 17] = [
    "min", "max", "fmin", "fmax", "clamp", "abs", "fabs", "mad", "fma", "mad24", "mul24", "floor",
    "select", "mix", "dot", "sqrt", "rsqrt",
];

pub fn run(kernel: &mut Kernel, list: &mut Vec<Stmt>, varying: &Varying) {
    for mut stmt in std::mem::take(list) {
        stmt.lists_mut().into_iter().for_each(|inner| run(kernel, inner, varying));
        match stmt {
            _ if varying.of_head(&stmt) == 0 => list.push(stmt),
            Stmt::If(condition, then, otherwise)
                if are_harmless(&[&then[..], &otherwise].concat(), &condition) =>
            {
                list.extend(selected(kernel, condition, [then, otherwise]));
            }
            Stmt::Loop(mut it)
                if it.condition.cannot_fault() && are_harmless(&it.body, &it.condition) =>
            {
                let sides = [std::mem::take(&mut it.body), Vec::new()];
                (it.body, it.is_masked) = (selected(kernel, it.condition.clone(), sides), true);
                list.push(Stmt::Loop(it));
            }
            other => list.push(other),
        }
    }
}

fn selected(kernel: &mut Kernel, condition: Expr, sides: [Vec<Stmt>; 2]) -> Vec<Stmt> {
    let taken = kernel.add("taken", Type::INT);
    let truth = if condition.is_truth() { condition } else { condition.negated().negated() };
    let mut list = vec![Stmt::Declare(taken, Some(truth))];
    for (side, is_first) in sides.into_iter().zip([true, false]) {
        let own = kernel::declared(&side);
        let is_outer =
            |target: &Expr| target.whole_object().variable().is_none_or(|id| !own.contains(&id));
        list.extend(side.into_iter().map(|stmt| match stmt {
            Stmt::Assign(target, value) if is_outer(&target) => {
                let (new, old) = (value.cast(&target.ty), target.clone());
                let (a, b) = if is_first { (new, old) } else { (old, new) };
                Stmt::Assign(target, kernel.read(taken).choose(a, b))
            }
            own => own,
        }));
    }
    list
}

/// They may load again what the condition has loaded.
fn are_harmless(side: &[Stmt], condition: &Expr) -> bool {
    let (changed, mut loaded) = (assigned(side), condition.certain_loads());
    loaded.retain(|load| {
        load.variables().all(|id| !changed.contains(&id))
            && !load.parts.iter().any(Expr::touches_memory)
    });
    let is_safe = |expr: &Expr| expr.is_safe_after(&loaded);
    let is_private = |stmt: &Stmt| match stmt {
        Stmt::Declare(..) => true,
        Stmt::Assign(target, _) => {
            target.whole_object().variable().is_some()
                && (target.ty.is_integer() || element(&target.ty).is_some())
        }
        _ => false,
    };
    let is_cheap = |node: &Expr| {
        node.function().is_none_or(|name| CHEAP.contains(&name) || name.starts_with("convert_"))
    };
    side.iter().all(|stmt| is_private(stmt) && stmt.exprs().into_iter().all(is_safe))
        && kernel::nodes(side).all(is_cheap)
        && kernel::nodes(side).count() <= MOST_NODES
}
