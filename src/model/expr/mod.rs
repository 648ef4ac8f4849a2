//! The expression language of a spec: a subset of Python's, with CPython's results.
//!
//! Text becomes tokens, then a tree whose names are already slots, so that an evaluation looks
//! nothing up. `docs/expressions.md` is the reference.

mod error;
mod eval;
mod functions;
mod lexer;
mod limits;
mod operators;
mod parser;
#[cfg(test)]
mod tests;
mod tree;
mod value;

pub(crate) use error::ExprError;
pub use value::Value;

use eval::Evaluator;
use limits::{Budget, MAX_STEPS};
use tree::{Kind, Node};

/// A parsed expression, ready to be evaluated many times.
#[derive(Clone, Debug)]
pub(crate) struct Expr {
    root: Node,
    slots: Vec<usize>,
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
        let mut slots = Vec::new();
        let mut pending = vec![&root];
        while let Some(node) = pending.pop() {
            if let Kind::Slot(slot) = node.kind {
                slots.push(slot);
            }
            pending.extend(node.children());
        }
        slots.sort_unstable();
        slots.dedup();
        Expr { root, slots }
    }

    /// The slots that an evaluation may read, sorted and distinct.
    pub(crate) fn slots(&self) -> &[usize] {
        &self.slots
    }

    /// The value of the expression, given the value of each slot.
    #[inline]
    pub(crate) fn eval(&self, slots: &[Value]) -> Result<Value, ExprError> {
        Evaluator::new(slots, &mut Budget::new(MAX_STEPS)).eval(&self.root, None).map_err(|e| *e)
    }

    /// The operands of a top-level `and`, in order, or else the expression itself.
    ///
    /// An operand may rely on those before it, as in `B != 0 and A % B == 0`. Spans still refer
    /// to the whole text.
    pub(crate) fn conjuncts(&self) -> Vec<Expr> {
        let mut conjuncts = Vec::new();
        let mut pending = vec![&self.root];
        while let Some(node) = pending.pop() {
            match &node.kind {
                Kind::And(operands) => pending.extend(operands.iter().rev()),
                _ => conjuncts.push(Expr::new(node.clone())),
            }
        }
        conjuncts
    }
}
