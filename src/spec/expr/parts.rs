//! Takes an expression apart, so that a space can be pruned before all of it is known.

use super::Expr;
use super::tree::{Kind, Node};
use std::iter::once;
use std::ops::Range;

impl Expr {
    /// The conditions that must all hold for this one to: the operands of a top-level `and`, and
    /// the links of a chain such as `A < B < C`. Otherwise the expression itself.
    ///
    /// They are in order, and one may rely on those before it, as in `B != 0 and A % B == 0`.
    /// Spans still refer to the whole text.
    pub(crate) fn conjuncts(&self) -> Vec<Expr> {
        let mut conjuncts = Vec::new();
        let mut pending = vec![&self.root];
        while let Some(node) = pending.pop() {
            match &node.kind {
                Kind::And(operands) => pending.extend(operands.iter().rev()),
                Kind::Compare(first, rest) if rest.len() > 1 => {
                    let lefts = once(&**first).chain(rest.iter().map(|link| &link.1));
                    conjuncts.extend(lefts.zip(rest).map(|(left, link)| {
                        let kind = Kind::Compare(Box::new(left.clone()), vec![link.clone()]);
                        Expr::new(Node { kind, span: left.span.start..link.1.span.end })
                    }));
                }
                _ => conjuncts.push(Expr::new(node.clone())),
            }
        }
        conjuncts
    }

    /// Its bytes in the text that was parsed.
    pub(crate) fn span(&self) -> Range<usize> {
        self.root.span.clone()
    }

    /// The slots that it reads, each as often as it appears, from left to right.
    pub(crate) fn slots_as_written(&self) -> Vec<usize> {
        self.root.slots()
    }

    /// The size of the lists and strings that were worked out when it was parsed.
    pub(crate) fn constant_size(&self) -> usize {
        let size =
            |node: &Node| if let Kind::Constant(value) = &node.kind { value.size() } else { 0 };
        self.root.descendants().map(size).sum()
    }
}
