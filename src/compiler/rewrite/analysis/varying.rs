//! Which values differ between lanes, and on which axes.

use super::memory::{assigned, escaping};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::rewrite::kernel::{self, Stmt};
use std::collections::BTreeMap;

/// A bit for each axis. With none, a value is uniform.
pub type Axes = u8;

pub struct Varying {
    variables: BTreeMap<VariableId, Axes>,
    /// Every axis that has lanes.
    pub all: Axes,
}

impl Varying {
    /// `seeds` differ by their nature. What `list` only reads is uniform.
    pub fn of(list: &[Stmt], seeds: impl IntoIterator<Item = (VariableId, Axes)>) -> Varying {
        let variables: BTreeMap<_, _> = seeds.into_iter().collect();
        let all = variables.values().fold(0, |all, axes| all | axes);
        let mut varying = Varying { variables, all };
        let escaping = escaping(list);
        for stmt in kernel::statements(list) {
            // Only a constant keeps its braces.
            if let Stmt::Declare(id, value) = stmt
                && escaping.contains(id)
                && value.as_ref().is_none_or(|value| value.kind != ExprKind::List)
            {
                varying.variables.insert(*id, all);
            }
        }
        loop {
            let before = varying.variables.clone();
            kernel::statements(list).for_each(|stmt| varying.spread(stmt));
            if varying.variables == before {
                return varying;
            }
        }
    }

    fn spread(&mut self, stmt: &Stmt) {
        let read = self.of_head(stmt);
        let (targets, axes) = match stmt {
            Stmt::Declare(id, _) => (vec![*id], read),
            Stmt::Assign(target, _) => {
                (target.whole_object().variable().into_iter().collect(), read)
            }
            // Where lanes disagree each runs alone, and needs its own copy of what it assigns.
            Stmt::If(..) | Stmt::Loop(_) if read != 0 => {
                (assigned(stmt.as_list()).into_iter().collect(), self.all)
            }
            _ => return,
        };
        for id in targets {
            *self.variables.entry(id).or_default() |= axes;
        }
    }

    pub fn of_variable(&self, id: VariableId) -> Axes {
        self.variables.get(&id).copied().unwrap_or(0)
    }

    pub fn of_expr(&self, expr: &Expr) -> Axes {
        expr.variables().fold(0, |axes, id| axes | self.of_variable(id))
    }

    /// Of a statement's own expressions.
    pub fn of_head(&self, stmt: &Stmt) -> Axes {
        stmt.exprs().into_iter().fold(0, |axes, expr| axes | self.of_expr(expr))
    }
}
