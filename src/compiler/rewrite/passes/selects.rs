//! Makes selects of the branches that differ between lanes and only assign private values.

use crate::compiler::front::tree::Expr;
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::varying::Varying;
use crate::compiler::rewrite::exprs::element;
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt};

/// Every lane then does both sides, so they must be cheap.
const MOST_NODES: usize = 120;
const CHEAP: [&str; 17] = [
    "min", "max", "fmin", "fmax", "clamp", "abs", "fabs", "mad", "fma", "mad24", "mul24", "floor",
    "select", "mix", "dot", "sqrt", "rsqrt",
];

pub fn run(kernel: &mut Kernel, list: &mut Vec<Stmt>, varying: &Varying) {
    for mut stmt in std::mem::take(list) {
        stmt.lists_mut().into_iter().for_each(|inner| run(kernel, inner, varying));
        match stmt {
            Stmt::If(condition, then, otherwise)
                if varying.of_expr(&condition) != 0
                    && is_harmless(&then)
                    && is_harmless(&otherwise) =>
            {
                let taken = kernel.add("taken", Type::INT);
                let truth =
                    if condition.is_truth() { condition } else { condition.negated().negated() };
                list.push(Stmt::Declare(taken, Some(truth)));
                for (side, is_first) in [(then, true), (otherwise, false)] {
                    let own = kernel::declared(&side);
                    list.extend(side.into_iter().map(|stmt| match stmt {
                        Stmt::Assign(target, value)
                            if target.variables().all(|id| !own.contains(&id)) =>
                        {
                            let (new, old) = (value.cast(&target.ty), target.clone());
                            let (a, b) = if is_first { (new, old) } else { (old, new) };
                            Stmt::Assign(target, kernel.read(taken).choose(a, b))
                        }
                        own => own,
                    }));
                }
            }
            other => list.push(other),
        }
    }
}

fn is_harmless(side: &[Stmt]) -> bool {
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
    side.iter().all(|stmt| is_private(stmt) && stmt.exprs().into_iter().all(Expr::cannot_fault))
        && kernel::nodes(side).all(is_cheap)
        && kernel::nodes(side).count() <= MOST_NODES
}
