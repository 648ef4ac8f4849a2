//! Takes the branches that a null argument decides.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::rewrite::kernel::Stmt;

pub(super) fn decide(list: &mut Vec<Stmt>, nulls: &[VariableId]) {
    for mut stmt in std::mem::take(list) {
        stmt.lists_mut().into_iter().for_each(|inner| decide(inner, nulls));
        match stmt {
            Stmt::If(condition, then, otherwise) => match truth(&condition, nulls) {
                Some(holds) => list.extend(if holds { then } else { otherwise }),
                None => list.push(Stmt::If(condition, then, otherwise)),
            },
            other => list.push(other),
        }
    }
}

fn truth(condition: &Expr, nulls: &[VariableId]) -> Option<bool> {
    let of = |part| truth(part, nulls);
    match (&condition.kind, &condition.parts[..]) {
        (ExprKind::Variable(id), _) => nulls.contains(id).then_some(false),
        (ExprKind::Unary("!"), [part]) => of(part).map(|holds| !holds),
        (ExprKind::Binary("&&"), [a, b]) => [of(a), of(b)].contains(&Some(false)).then_some(false),
        (ExprKind::Binary("||"), [a, b]) => [of(a), of(b)].contains(&Some(true)).then_some(true),
        (ExprKind::Binary(operator @ ("==" | "!=")), [a, b]) => {
            let is_null = |it: &Expr| it.variable().is_some_and(|id| nulls.contains(&id));
            let is_pair = (is_null(a) && is_zero(b)) || (is_zero(a) && is_null(b));
            is_pair.then_some(*operator == "==")
        }
        _ => None,
    }
}

fn is_zero(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Cast => is_zero(&expr.parts[0]),
        ExprKind::Literal(text) => text == "NULL",
        _ => expr.literal() == Some(0),
    }
}
