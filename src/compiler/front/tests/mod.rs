mod against_pocl;
mod preprocessing;
mod refusals;
mod trees;

use super::tree::{Expr, Stmt, StmtKind, Unit};
use super::{Environment, read};

fn unit(source: &str) -> Unit {
    read(source, &Environment::default()).unwrap().0
}

/// The body of the last function.
fn body(unit: &Unit) -> &[Stmt] {
    unit.functions.last().unwrap().body.as_ref().unwrap()
}

/// The expression that is the last statement of the last function.
fn last_expr(unit: &Unit) -> &Expr {
    match &body(unit).last().unwrap().kind {
        StmtKind::Expr(expr) => expr,
        other => panic!("{other:?}"),
    }
}
