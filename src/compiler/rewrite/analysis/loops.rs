//! Variables that move by the same step in each turn, and loops whose turns can be counted at their start.

use super::memory::{Memory, assigned};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::exprs::{is_wide_integer, unsigned};
use crate::compiler::rewrite::kernel::{Loop, Stmt};

pub struct Induction<'a> {
    pub variable: VariableId,
    /// `+` or `-`.
    pub operator: &'static str,
    pub step: &'a Expr,
    /// Of the statement in the loop's body.
    pub place: usize,
}

/// A loop that counts up by one, and ends in no other way.
pub struct Counted<'a> {
    pub counter: &'a Expr,
    pub end: &'a Expr,
    pub includes_end: bool,
    pub induction: Induction<'a>,
}

pub fn inductions<'a>(it: &'a Loop, memory: &Memory) -> Vec<Induction<'a>> {
    let carried = assigned(&it.body);
    let induction = |(place, stmt): (usize, &'a Stmt)| {
        let Stmt::Assign(target, value) = stmt else { return None };
        let (ExprKind::Binary(operator @ ("+" | "-")), [same, step]) =
            (&value.kind, &value.parts[..])
        else {
            return None;
        };
        let variable = target.variable().filter(|id| carried.contains(id) && same == target)?;
        let elsewhere = [&it.body[..place], &it.body[place + 1..]];
        let moves_evenly = (is_wide_integer(&target.ty) || target.ty.pointee().is_some())
            && step.ty.is_integer()
            && !step.touches_memory()
            && !memory.escaping.contains(&variable)
            && memory.is_invariant(step, &it.body)
            && elsewhere.iter().all(|list| !assigned(list).contains(&variable));
        moves_evenly.then_some(Induction { variable, operator, step, place })
    };
    it.body.iter().enumerate().filter_map(induction).collect()
}

pub fn counted<'a>(it: &'a Loop, memory: &Memory) -> Option<Counted<'a>> {
    let (counter, end, includes_end) = match (&it.condition.kind, &it.condition.parts[..]) {
        (ExprKind::Binary(operator @ ("<" | "<=")), [counter, end]) => {
            (counter, end, *operator == "<=")
        }
        _ => return None,
    };
    let induction = inductions(it, memory).into_iter().find(|induction| {
        Some(induction.variable) == counter.variable()
            && (induction.operator, induction.step.literal()) == ("+", Some(1))
    })?;
    let is_fixed = end.ty.is_integer() && memory.is_invariant(end, &it.body);
    (is_fixed && counter.ty.is_integer()).then_some(Counted {
        counter,
        end,
        includes_end,
        induction,
    })
}

impl Counted<'_> {
    /// Whether the loop runs at all, if its counter is `from`.
    pub fn runs(&self, from: &Expr) -> Expr {
        let operator = if self.includes_end { "<=" } else { "<" };
        from.clone().cast(&self.counter.ty).binary(operator, self.end.clone())
    }

    /// How many turns it makes from there.
    pub fn turns(&self, from: &Expr) -> Expr {
        let ty: Type = unsigned(&self.counter.ty);
        let mut turns = self.end.clone().cast(&ty);
        if from.literal() != Some(0) {
            turns = turns.binary("-", from.clone().cast(&self.counter.ty).cast(&ty));
        }
        if self.includes_end {
            turns = turns.binary("+", Expr::int(1));
        }
        self.runs(from).choose(turns, Expr::int(0))
    }
}
