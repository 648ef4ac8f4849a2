//! Which conditions hold in every lane if they hold in the outer ones.

use super::memory::{assigned, escaping};
use super::varying::Varying;
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::exprs::is_wide_integer;
use crate::compiler::rewrite::kernel::{self, Stmt};
use crate::spec::element::ElementType;
use std::collections::BTreeMap;

/// Knows the values that only rise, or only fall, from lane to lane on each axis.
pub struct Edges<'a> {
    varying: &'a Varying,
    values: BTreeMap<VariableId, &'a Expr>,
    /// They rise, and are never negative.
    ids: Vec<VariableId>,
}

/// The first value of each variable that keeps it.
pub fn kept_values(list: &[Stmt]) -> BTreeMap<VariableId, &Expr> {
    let mut changed = escaping(list);
    for stmt in kernel::statements(list).filter(|stmt| matches!(stmt, Stmt::Assign(..))) {
        changed.extend(assigned(stmt.as_list()));
    }
    let kept = |stmt| match stmt {
        &Stmt::Declare(id, Some(ref value)) if !changed.contains(&id) => {
            value.variables().all(|read| read != id).then_some((id, value))
        }
        _ => None,
    };
    kernel::statements(list).filter_map(kept).collect()
}

impl<'a> Edges<'a> {
    pub fn of(list: &'a [Stmt], varying: &'a Varying, ids: &[VariableId]) -> Edges<'a> {
        Edges { varying, values: kept_values(list), ids: ids.into() }
    }

    /// Whether a condition holds in every lane if it does in the first and the last of each axis.
    pub fn decide(&self, condition: &Expr) -> bool {
        match (&condition.kind, &condition.parts[..]) {
            _ if self.varying.of_expr(condition) == 0 => true,
            (ExprKind::Binary("&&"), both) => both.iter().all(|part| self.decide(part)),
            (ExprKind::Binary("<" | "<=" | ">" | ">="), [a, b]) => {
                let keeps_order = |side: &Expr, other: &Expr| {
                    let is_signed = is_signed(&side.ty) && is_signed(&other.ty);
                    self.varying.of_expr(side) == 0
                        || self.is_id(side)
                        || (is_signed && self.is_ordered(side))
                };
                self.varying.of_expr(a) & self.varying.of_expr(b) == 0
                    && keeps_order(a, b)
                    && keeps_order(b, a)
            }
            _ => false,
        }
    }

    /// Whether it is an ID, in whatever wide type.
    fn is_id(&self, expr: &Expr) -> bool {
        is_wide_integer(&expr.ty)
            && match expr.kind {
                ExprKind::Cast => self.is_id(&expr.parts[0]),
                ExprKind::Variable(id) => {
                    self.ids.contains(&id) || self.values.get(&id).is_some_and(|it| self.is_id(it))
                }
                _ => false,
            }
    }

    /// Signed arithmetic cannot wrap, so it keeps the order of lanes or turns it round.
    pub fn is_ordered(&self, expr: &Expr) -> bool {
        let axes = |part: &Expr| self.varying.of_expr(part);
        match (&expr.kind, &expr.parts[..]) {
            _ if self.is_id(expr) => true,
            _ if !is_signed(&expr.ty) => false,
            (ExprKind::Variable(id), _) => self.values.get(id).is_some_and(|value| {
                (value.ty == expr.ty && self.is_ordered(value)) || self.is_id(value)
            }),
            (ExprKind::Binary("+" | "-" | "*"), [a, b]) => {
                axes(a) & axes(b) == 0
                    && [a, b].iter().all(|part| axes(part) == 0 || self.is_ordered(part))
            }
            _ => false,
        }
    }
}

fn is_signed(ty: &Type) -> bool {
    matches!(ty, Type::Scalar(ElementType::I32 | ElementType::I64))
}
