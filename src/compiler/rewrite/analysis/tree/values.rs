//! What an expression is in one work-item of the group: a number, a set of terms, or the same in all.

use super::{Cell, Group, MOST_STEPS, Value};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::memory::Root;
use crate::compiler::rewrite::analysis::sums::operation;
use crate::compiler::rewrite::exprs::{element, is_wide_integer};
use crate::compiler::rewrite::kernel::{Combine, Kernel};

impl Group<'_> {
    pub(super) fn set(&mut self, id: VariableId, value: &Expr, item: usize) {
        let ty = self.kernel.type_of(id);
        let value = match self.value(value, item).filter(|_| !self.memory.escaping.contains(&id)) {
            Some(Value::Number(number)) if fits(number, ty) => Some(Value::Number(number)),
            Some(Value::Terms(array, bits)) if self.holds(array, ty) => {
                Some(Value::Terms(array, bits))
            }
            Some(_) if ty.is_integer() || element(ty).is_some() => {
                let whole = self.for_group(value, item).filter(|whole| !whole.touches_memory());
                whole
                    .filter(|whole| whole.nodes().count() < MOST_STEPS)
                    .map(|it| Value::Other(it.cast(ty)))
            }
            _ => None,
        };
        match value {
            Some(value) => self.private[item].insert(id, value),
            None => self.private[item].remove(&id),
        };
    }

    fn holds(&self, array: VariableId, ty: &Type) -> bool {
        match self.kernel.type_of(array) {
            Type::Array(element, _) => **element == *ty,
            other => other.pointee().is_some_and(|pointee| pointee.ty == *ty),
        }
    }

    fn cell(&mut self, element: &Expr, item: usize, writes: bool) -> Option<&mut Cell> {
        let (array, index) = self.element(element)?;
        let place = (array, self.number(index, item)?);
        let cell = self.cells.get_mut(&place)?;
        cell.users.extend((!cell.users.contains(&item) && cell.users.len() < 2).then_some(item));
        cell.is_written |= writes;
        (!cell.is_written || cell.users.len() == 1).then_some(cell)
    }

    pub(super) fn store(&mut self, target: &Expr, value: Value, item: usize) -> Option<()> {
        matches!(value, Value::Terms(array, _) if self.holds(array, &target.ty)).then_some(())?;
        match target.variable() {
            Some(id) => drop(self.private[item].insert(id, value)),
            None => self.cell(target, item, true)?.value = value,
        }
        Some(())
    }

    pub(super) fn combined(
        &mut self,
        a: &Expr,
        b: &Expr,
        combine: Combine,
        item: usize,
    ) -> Option<Value> {
        let (Value::Terms(array, a), Value::Terms(other, b)) =
            (self.terms(a, item)?, self.terms(b, item)?)
        else {
            return None;
        };
        let is_disjoint = a.iter().zip(&b).all(|(a, b)| a & b == 0);
        let is_same = array == other && *self.combines.entry(array).or_insert(combine) == combine;
        (is_disjoint && is_same)
            .then(|| Value::Terms(array, a.iter().zip(&b).map(|(a, b)| a | b).collect()))
    }

    /// The value of an element, a variable, or a combination of terms.
    fn terms(&mut self, expr: &Expr, item: usize) -> Option<Value> {
        match (expr.variable(), &expr.parts[..]) {
            (Some(id), _) => self.private[item].get(&id).cloned(),
            _ if self.element(expr).is_some() => Some(self.cell(expr, item, false)?.value.clone()),
            (_, [a, b]) => self.combined(a, b, operation(expr, &expr.ty)?, item),
            _ => None,
        }
    }

    pub(super) fn value(&mut self, expr: &Expr, item: usize) -> Option<Value> {
        let known = self.number(expr, item).map(Value::Number).or_else(|| self.terms(expr, item));
        known.or_else(|| self.for_group(expr, item).map(Value::Other))
    }

    /// An expression that gives the same value outside the work-item.
    pub(super) fn for_group(&mut self, expr: &Expr, item: usize) -> Option<Expr> {
        let known = match (expr.variable(), operation(expr, &expr.ty), &expr.parts[..]) {
            (Some(id), ..) if self.is_for_group(id) => return Some(expr.clone()),
            (Some(id), ..) => Some(self.private[item].get(&id)?.clone()),
            _ if self.element(expr).is_some() => Some(self.cell(expr, item, false)?.value.clone()),
            (_, _, [object]) if expr.kind == ExprKind::AddressOf && self.is_in_group(object) => {
                return None;
            }
            (_, Some(combine), [a, b]) if a.ty == expr.ty => self.combined(a, b, combine, item),
            _ => None,
        };
        match known {
            Some(Value::Number(number)) => Some(Expr::int(number).cast(&expr.ty)),
            Some(Value::Other(whole)) => Some(whole),
            Some(Value::Terms(array, bits)) => {
                let count: u32 = bits.iter().map(|word| word.count_ones()).sum();
                // A sum in a wider type than the array's would not wrap as the array's does.
                (count as usize == self.size && self.holds(array, &expr.ty))
                    .then(|| Expr::leaf(ExprKind::Variable(array), expr.ty.clone()))
            }
            None => {
                let parts = expr.parts.iter().map(|part| self.for_group(part, item));
                Some(Expr {
                    kind: expr.kind.clone(),
                    parts: parts.collect::<Option<_>>()?,
                    ty: expr.ty.clone(),
                })
            }
        }
    }

    /// Whether an object lies in a variable or in local memory, and so has no address outside the group.
    fn is_in_group(&self, object: &Expr) -> bool {
        !matches!(self.memory.around(object), Root::Buffer(_))
    }

    fn is_for_group(&self, id: VariableId) -> bool {
        let Kernel { parameters, constants, axes, .. } = self.kernel;
        let is_given = parameters.contains(&id) || constants.iter().any(|(it, _)| *it == id);
        (is_given && !self.is_local(id)) || [axes[0].group_id, axes[0].items].contains(&id)
    }

    /// Only values from 0 to 2^31 - 1 are worked out. They mean the same in every wide type.
    pub(super) fn number(&self, expr: &Expr, item: usize) -> Option<i32> {
        let part = |place: usize| self.number(&expr.parts[place], item);
        let number = match (&expr.kind, expr.function()) {
            (ExprKind::Integer(_, value), _) => (*value).try_into().ok()?,
            (ExprKind::Variable(id), _) => match self.private[item].get(id)? {
                Value::Number(number) => *number,
                _ => return None,
            },
            (ExprKind::Cast, _) => part(0)?,
            (ExprKind::Unary("!"), _) => (part(0)? == 0).into(),
            (ExprKind::Conditional, _) => part(if part(0)? != 0 { 1 } else { 2 })?,
            (ExprKind::Binary("&&"), _) => (part(0)? != 0 && part(1)? != 0).into(),
            (ExprKind::Binary("||"), _) => (part(0)? != 0 || part(1)? != 0).into(),
            (ExprKind::Binary(operator), _) => arithmetic(operator, part(0)?, part(1)?)?,
            (_, Some("min")) => part(0)?.min(part(1)?),
            (_, Some("max")) => part(0)?.max(part(1)?),
            _ => return None,
        };
        fits(number, &expr.ty).then_some(number)
    }
}

fn fits(number: i32, ty: &Type) -> bool {
    let most = match ty {
        _ if is_wide_integer(ty) => i32::MAX,
        Type::Bool => 1,
        _ => 127,
    };
    ty.is_integer() && (0..=most).contains(&number)
}

fn arithmetic(operator: &str, a: i32, b: i32) -> Option<i32> {
    Some(match operator {
        "+" => a.checked_add(b)?,
        "-" => a - b,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" if b < 31 => a.checked_mul(1 << b)?,
        ">>" if b < 31 => a >> b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        _ => return None,
    })
}
