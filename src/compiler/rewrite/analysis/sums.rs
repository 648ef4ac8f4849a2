//! Variables that a loop only adds to, or combines with in another way whose order does not matter.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::exprs::{element, is_float};
use crate::compiler::rewrite::kernel::{Combine, Stmt};
use crate::spec::element::ElementType;

/// How `list` combines terms into a variable, if it does nothing else with it.
pub fn combine_of(list: &[Stmt], sum: &Expr) -> Option<Combine> {
    let id = sum.variable()?;
    can_be_sum(&sum.ty).then_some(())?;
    let mut found = Vec::new();
    collect(list, sum, id, &mut found)?;
    found.first().copied().filter(|first| found.iter().all(|other| other == first))
}

/// A vector of signed integers cannot be, since its parts would have to be cast to unsigned ones.
pub fn can_be_sum(ty: &Type) -> bool {
    let is_signed_vector = matches!(ty, Type::Vector(element, _) if element.is_signed_integer());
    element(ty).is_some_and(|element| element != ElementType::F16) && !is_signed_vector
}

fn collect(list: &[Stmt], sum: &Expr, id: VariableId, found: &mut Vec<Combine>) -> Option<()> {
    let uses = |expr: &Expr| expr.variables().filter(|read| *read == id).count();
    for stmt in list {
        match (stmt, comparison(stmt)) {
            (_, Some((target, term, combine))) if target == sum && uses(term) == 0 => {
                found.push(combine)
            }
            (Stmt::Assign(target, value), _) if target == sum && uses(value) == 1 => {
                found.push(path(value, sum)??);
            }
            _ if stmt.exprs().into_iter().any(|expr| uses(expr) > 0) => return None,
            _ => stmt.lists().into_iter().try_for_each(|inner| collect(inner, sum, id, found))?,
        }
    }
    Some(())
}

/// The one operation that leads from `value` down to `sum`. The inner `None` is for `sum` itself.
fn path(value: &Expr, sum: &Expr) -> Option<Option<Combine>> {
    if value == sum {
        return Some(None);
    }
    let place = value.parts.iter().position(|part| part.nodes().any(|node| node == sum))?;
    let combine = match (&value.kind, value.function(), place) {
        (ExprKind::Binary("-"), _, 0) => Combine::Operator("+"),
        (_, Some("fma" | "mad"), 2) if value.ty == sum.ty => Combine::Operator("+"),
        _ => operation(value, &sum.ty)?,
    };
    let below = path(&value.parts[place], sum)?;
    let is_same_kind = is_float(&value.ty) == is_float(&sum.ty);
    (is_same_kind && below.is_none_or(|below| below == combine)).then_some(Some(combine))
}

/// What an expression does to its two operands, if their order does not matter to a result of this type.
pub fn operation(expr: &Expr, ty: &Type) -> Option<Combine> {
    match &expr.kind {
        ExprKind::Binary(operator @ ("+" | "&" | "|" | "^")) => Some(Combine::Operator(operator)),
        ExprKind::BuiltIn(name) if expr.ty == *ty => {
            ["min", "max", "fmin", "fmax"].into_iter().find(|it| it == name).map(Combine::Function)
        }
        _ => None,
    }
}

/// The target and the term of `if (term > target) target = term`, or of the same with `?:`.
pub fn comparison(stmt: &Stmt) -> Option<(&Expr, &Expr, Combine)> {
    let (test, target, term, is_taken) = match stmt {
        Stmt::If(test, then, otherwise) => match (&then[..], &otherwise[..]) {
            ([Stmt::Assign(target, term)], []) => (test, target, term, true),
            _ => return None,
        },
        Stmt::Assign(target, Expr { kind: ExprKind::Conditional, parts, .. }) => match &parts[..] {
            [test, term, same] if same == target => (test, target, term, true),
            // This takes a term that is NaN, and then forgets it.
            [test, same, term] if same == target && !is_float(&target.ty) => {
                (test, target, term, false)
            }
            _ => return None,
        },
        _ => return None,
    };
    let is_greater = match test.kind {
        ExprKind::Binary(">" | ">=") => true,
        ExprKind::Binary("<" | "<=") => false,
        _ => return None,
    };
    let is_term_first = match &test.parts[..] {
        [a, b] if (a, b) == (term, target) => true,
        [a, b] if (a, b) == (target, term) => false,
        _ => return None,
    };
    let keeps_greatest = (is_greater == is_term_first) == is_taken;
    let is_scalar = matches!(target.ty, Type::Scalar(_)) && term.ty == target.ty;
    is_scalar.then_some((target, term, Combine::IfTermIs(if keeps_greatest { ">" } else { "<" })))
}

impl Combine {
    /// Whether it keeps the greatest term or the least, if either.
    pub fn keeps_greatest(self) -> Option<bool> {
        match self {
            Combine::Operator(_) => None,
            Combine::Function(name) => Some(name.ends_with("max")),
            Combine::IfTermIs(operator) => Some(operator == ">"),
        }
    }

    /// The term that changes nothing. With `is_finite`, the build assumes that no value is infinite or NaN.
    pub fn neutral(self, ty: &Type, is_finite: bool) -> Expr {
        use ElementType::*;
        let element = element(ty).unwrap_or(I32);
        let limit = if element == F64 { "DBL_MAX" } else { "FLT_MAX" };
        let text = match (self, self.keeps_greatest()) {
            (Combine::Operator("&"), _) => "~0L".into(),
            (_, None) => "0".into(),
            (Combine::Function("fmin" | "fmax"), _) if !is_finite => "NAN".into(),
            (_, Some(greatest)) if element.is_float() => {
                let sign = if greatest { "-" } else { "" };
                format!("{sign}{}", if is_finite { limit } else { "INFINITY" })
            }
            (_, Some(true)) if !element.is_signed_integer() => "0".into(),
            (_, Some(greatest)) => {
                let name = element.c_name().to_uppercase().replace("SHORT", "SHRT");
                format!("{name}_{}", if greatest { "MIN" } else { "MAX" })
            }
        };
        let is_plain = text == "0" && matches!(ty, Type::Scalar(_));
        let value =
            Expr::leaf(ExprKind::Literal(text), if is_plain { ty.clone() } else { Type::Void });
        value.cast(&Type::Scalar(element)).cast(ty)
    }

    pub fn apply(self, sum: Expr, term: Expr) -> Expr {
        match self {
            Combine::Operator(operator) => sum.binary(operator, term),
            Combine::Function(name) => {
                let ty = sum.ty.clone();
                Expr::call(name, vec![sum, term], ty)
            }
            Combine::IfTermIs(operator) => {
                term.clone().binary(operator, sum.clone()).choose(term, sum)
            }
        }
    }
}
