//! Integer constant expressions.

use super::typing::sized;
use super::{Parser, Read};
use crate::compiler::front::literals::wrapped;
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::{Length, Type};
use crate::text::c::is_word;

/// Of a `const` variable's value, in which others are replaced by theirs.
const MOST_NODES: usize = 64;

fn nodes(expr: &Expr) -> usize {
    1 + expr.parts.iter().map(nodes).sum::<usize>()
}

/// The names of the symbols that an expression's value depends on, among other words.
fn words<'e>(expr: &'e Expr, found: &mut Vec<&'e str>) {
    match &expr.kind {
        ExprKind::Symbol(name) => found.push(name),
        ExprKind::SizeOf(ty) => {
            let mut ty = ty;
            while let Type::Array(element, length) = ty {
                found.extend(length.text.split(|character| !is_word(character)));
                ty = element;
            }
        }
        _ => expr.parts.iter().for_each(|part| words(part, found)),
    }
}

impl Parser<'_, '_> {
    pub(super) fn remember_constant(&mut self, id: VariableId, value: &Expr) {
        let (mut value, ty) = (self.inlined(value), self.unit.variable(id).ty.ty.clone());
        if value.ty != ty {
            value = Expr { kind: ExprKind::Cast, parts: vec![value], ty };
        }
        if nodes(&value) <= MOST_NODES {
            self.constants.insert(id, value);
        }
    }

    /// With the values of `const` variables in their places.
    fn inlined(&self, expr: &Expr) -> Expr {
        if let ExprKind::Variable(id) = &expr.kind
            && let Some(value) = self.constants.get(id)
        {
            return value.clone();
        }
        let parts = expr.parts.iter().map(|part| self.inlined(part)).collect();
        Expr { kind: expr.kind.clone(), parts, ty: expr.ty.clone() }
    }

    fn symbols_in(&self, expr: &Expr) -> Vec<String> {
        let mut found = Vec::new();
        words(expr, &mut found);
        let is_symbol = |word: &&str| self.symbols.contains_key(*word);
        found.into_iter().filter(is_symbol).map(String::from).collect()
    }

    /// The value of a constant, where the tree has no room for the names of its symbols.
    pub(super) fn fixed_value(&mut self, expr: &Expr) -> Read<i128> {
        let expr = self.inlined(expr);
        self.symbols_in(&expr).iter().for_each(|name| self.context.fix(name));
        self.value(&expr).map_or_else(|| self.refuse_or("this constant cannot be evaluated", 1), Ok)
    }

    /// A count, in which symbols stay names.
    pub(super) fn length(&mut self, expr: &Expr) -> Read<Length> {
        let expr = self.inlined(expr);
        let value = self.value(&expr).and_then(|value| u64::try_from(value).ok());
        let is_plain = value.is_some() && self.symbols_in(&expr).is_empty();
        let text = if is_plain { value.map(|value| value.to_string()) } else { self.text(&expr) };
        let length = match (text, value) {
            (Some(text), Some(value)) => Length { text, value },
            (text, _) => {
                let guess = Length { text: text.unwrap_or_default(), value: 1 };
                self.refuse_or("this count cannot be evaluated", guess)?
            }
        };
        if self.context.is_lenient() && !is_plain {
            self.context.findings.lengths.insert(length.text.clone(), expr);
        }
        Ok(length)
    }

    /// A constant as C, in brackets unless it is one word.
    fn text(&mut self, expr: &Expr) -> Option<String> {
        let parts: Vec<String> =
            expr.parts.iter().map(|part| self.text(part)).collect::<Option<_>>()?;
        Some(match (&expr.kind, &parts[..]) {
            (ExprKind::Integer(text, _) | ExprKind::Symbol(text), _) => text.clone(),
            (ExprKind::Unary(operator), [operand]) => format!("({operator}{operand})"),
            (ExprKind::Binary(operator), [a, b]) => format!("({a} {operator} {b})"),
            (ExprKind::Conditional, [condition, a, b]) => format!("({condition} ? {a} : {b})"),
            (ExprKind::SizeOf(_), _) => format!("((size_t){})", self.fixed_value(expr).ok()?),
            (ExprKind::Cast, [operand]) => match expr.ty {
                Type::Scalar(element) => format!("(({}){operand})", element.c_name()),
                Type::Size { is_signed: false } => format!("((size_t){operand})"),
                Type::Size { is_signed: true } => format!("((ptrdiff_t){operand})"),
                _ => format!("(!!{operand})"),
            },
            _ => return None,
        })
    }

    /// With each symbol at its given value.
    pub(super) fn value(&mut self, expr: &Expr) -> Option<i128> {
        let value = match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Integer(_, value), _) => *value,
            (ExprKind::Symbol(name), _) => (*self.symbols.get(name)?).into(),
            (ExprKind::SizeOf(ty), _) => bytes(ty)?.into(),
            (ExprKind::Cast | ExprKind::Unary("+"), [operand]) => self.value(operand)?,
            (ExprKind::Unary("-"), [operand]) => -self.value(operand)?,
            (ExprKind::Unary("~"), [operand]) => !self.value(operand)?,
            (ExprKind::Unary(_), [operand]) => (self.value(operand)? == 0).into(),
            (ExprKind::Conditional, [condition, a, b]) => {
                let chosen = if self.value(condition)? != 0 { a } else { b };
                self.value(chosen)?
            }
            (ExprKind::Binary("&&"), [a, b]) => (self.value(a)? != 0 && self.value(b)? != 0).into(),
            (ExprKind::Binary("||"), [a, b]) => (self.value(a)? != 0 || self.value(b)? != 0).into(),
            (ExprKind::Binary(operator @ ("<<" | ">>")), [a, b]) => {
                let (a, by) = (self.value(a)?, self.value(b)?);
                let bits = 8 * bytes(&sized(&expr.ty, 4))?;
                let by = u64::try_from(by).ok().filter(|by| *by < bits)?;
                if *operator == "<<" { a << by } else { a >> by }
            }
            (ExprKind::Binary(operator), [a, b]) => {
                let common = self.common(&a.ty, &b.ty).ok()?;
                let (a, b) = (self.value(a)?, self.value(b)?);
                apply(operator, self.converted(a, &common)?, self.converted(b, &common)?)?
            }
            _ => return None,
        };
        self.converted(value, &expr.ty)
    }

    fn converted(&mut self, value: i128, ty: &Type) -> Option<i128> {
        match ty {
            Type::Bool => Some((value != 0).into()),
            Type::Scalar(element) if ty.is_integer() => Some(wrapped(value, *element)),
            Type::Size { .. } if (0..=i32::MAX.into()).contains(&value) => Some(value),
            Type::Size { .. } => {
                let bytes = self.size_bytes().ok()?;
                self.converted(value, &sized(ty, bytes))
            }
            _ => None,
        }
    }
}

/// The size of a type, if every compiler gives it the same.
fn bytes(ty: &Type) -> Option<u64> {
    match ty {
        Type::Scalar(element) => Some(element.size() as u64),
        Type::Vector(element, width) => {
            Some(element.size() as u64 * u64::from(width.next_power_of_two()))
        }
        Type::Array(element, length) => bytes(element)?.checked_mul(length.value),
        _ => None,
    }
}

fn apply(operator: &str, a: i128, b: i128) -> Option<i128> {
    Some(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        _ => return None,
    })
}
