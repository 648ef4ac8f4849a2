//! Makes guards of the tests for edges.
//!
//! A branch is one if nothing follows it, nothing before it has an effect, and it depends on no data. Lanes
//! that do not all take it can then start again alone, so the rest needs no code for them.

use crate::compiler::front::tree::{Expr, VariableId};
use crate::compiler::rewrite::analysis::memory::{Memory, assigned};
use crate::compiler::rewrite::analysis::varying::Varying;
use crate::compiler::rewrite::kernel::{self, Stmt};
use std::collections::BTreeSet;

pub fn run(list: &mut Vec<Stmt>, memory: &Memory, varying: &Varying) {
    while let [before @ .., Stmt::If(condition, then, otherwise)] = &list[..] {
        let loaded = loaded(before);
        let is_edge = !condition.touches_memory()
            && condition.variables().all(|id| !loaded.contains(&id))
            && (is_bound(condition) || varying.of_expr(condition) == 0)
            && (otherwise.is_empty() || varying.of_expr(condition) != 0)
            && 2 * kernel::nodes(otherwise).count() <= kernel::nodes(then).count();
        if !is_edge || memory.has_effects(before) {
            return;
        }
        if let Some(Stmt::If(condition, then, _)) = list.pop() {
            list.push(Stmt::Guard(condition));
            list.extend(then);
        }
    }
}

/// Whether it looks like a test that nearly all neighbours pass together.
fn is_bound(condition: &Expr) -> bool {
    use crate::compiler::front::tree::ExprKind::Binary;
    match condition.kind {
        Binary("&&") => condition.parts.iter().all(is_bound),
        Binary("<" | "<=" | ">" | ">=" | "!=") => condition
            .nodes()
            .all(|node| node.ty.is_integer() && !matches!(node.kind, Binary("%" | "&" | "^"))),
        _ => false,
    }
}

/// The variables whose values may come from memory.
fn loaded(list: &[Stmt]) -> BTreeSet<VariableId> {
    let mut loaded = BTreeSet::new();
    for stmt in list {
        let reads = |node: &Expr| {
            node.touches_memory() || node.variable().is_some_and(|id| loaded.contains(&id))
        };
        if kernel::nodes(stmt.as_list()).any(reads) {
            loaded.extend(assigned(stmt.as_list()));
            loaded.extend(kernel::declared(stmt.as_list()));
        }
    }
    loaded
}
