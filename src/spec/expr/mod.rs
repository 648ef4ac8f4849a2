//! The expression language of a spec: a subset of Python's, with CPython's results.
//!
//! Text becomes tokens, then a tree whose names are already slots, so that an evaluation looks
//! nothing up. `docs/expressions.md` is the reference.

mod error;
mod eval;
mod functions;
#[cfg(feature = "tuner")]
mod integer;
#[cfg(feature = "tuner")]
mod known;
mod lexer;
mod limits;
mod operators;
mod parser;
mod parts;
#[cfg(feature = "tuner")]
mod residual;
#[cfg(test)]
mod tests;
mod tree;
mod value;

pub(crate) use error::ExprError;
#[cfg(feature = "tuner")]
pub(crate) use integer::Slot;
#[cfg(feature = "tuner")]
pub(crate) use residual::Residual;
pub use value::Value;

use eval::Evaluator;
use limits::{Budget, MAX_STEPS};
use tree::{Kind, Node};

/// A parsed expression, ready to be evaluated many times.
#[derive(Clone, Debug)]
pub(crate) struct Expr {
    root: Node,
    slots: Vec<usize>,
    nodes: usize,
}

impl Expr {
    /// Parses `text`, in which `names[k]` stands for slot `k`.
    pub(crate) fn parse(text: &str, names: &[String]) -> Result<Expr, ExprError> {
        parser::parse(text, names).map(Expr::new).map_err(|e| *e)
    }

    /// An expression that always gives `value`.
    pub(crate) fn constant(value: Value) -> Expr {
        Expr::new(Node { kind: Kind::Constant(value), span: 0..0 })
    }

    fn new(root: Node) -> Expr {
        let mut expr = Expr { nodes: root.descendants().count(), root, slots: Vec::new() };
        expr.slots = expr.slots_as_written();
        expr.slots.sort_unstable();
        expr.slots.dedup();
        expr
    }

    /// The slots that an evaluation may read, sorted and distinct.
    pub(crate) fn slots(&self) -> &[usize] {
        &self.slots
    }

    /// The value of the expression, given the value of each slot, and the steps that it took.
    #[inline]
    pub(crate) fn eval_counting(&self, slots: &[Value]) -> (Result<Value, ExprError>, usize) {
        let mut budget = Budget::new(MAX_STEPS);
        let value = Evaluator::new(slots, &mut budget).eval(&self.root, None).map_err(|e| *e);
        (value, self.nodes + MAX_STEPS - budget.left())
    }

    /// The value of the expression, given the value of each slot.
    #[cfg_attr(not(feature = "tuner"), allow(dead_code, reason = "a scope counts its steps"))]
    pub(crate) fn eval(&self, slots: &[Value]) -> Result<Value, ExprError> {
        self.eval_counting(slots).0
    }
}
