//! Takes an expression apart, so that a space can be pruned and counted before all of it is known.

use super::Expr;
use super::functions::Function;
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

    /// The largest parts that read known slots alone, from left to right. With `A`, `B` and `C`
    /// known, those of `A + B + X * C <= 9` are `A + B`, `C` and `9`.
    ///
    /// Known slots affect the expression through the values of these parts, and in no other way.
    pub(crate) fn known_parts(&self, is_known: &[bool]) -> Vec<Expr> {
        let mut parts = Vec::new();
        let mut pending = vec![&self.root];
        while let Some(node) = pending.pop() {
            if node.reads_only(is_known) {
                parts.push(Expr::new(node.clone()));
                continue;
            }
            let (start, rest) = node.known_start(is_known).unzip();
            parts.extend(start.map(|kind| Expr::new(Node { kind, span: node.span.clone() })));
            pending.extend(rest.unwrap_or_else(|| node.children()).into_iter().rev());
        }
        parts
    }

    /// The slots that it reads, each as often as it appears, from left to right.
    pub(crate) fn slots_as_written(&self) -> Vec<usize> {
        let mut slots = Vec::new();
        let mut pending = vec![&self.root];
        while let Some(node) = pending.pop() {
            if let Kind::Slot(slot) = node.kind {
                slots.push(slot);
            }
            pending.extend(node.children().into_iter().rev());
        }
        slots
    }
}

impl Node {
    /// For an operation that folds its operands from the left: the fold of those at its start that
    /// are known, if there are several, and the other operands.
    fn known_start(&self, is_known: &[bool]) -> Option<(Kind, Vec<&Node>)> {
        let known = |operands: &[&Node]| {
            Some(operands.iter().take_while(|operand| operand.reads_only(is_known)).count())
                .filter(|&count| count > 1)
        };
        let mut operands = self.children();
        let (start, count) = match &self.kind {
            Kind::Binary(first, rest) => {
                let count = known(&operands)?;
                (Kind::Binary(first.clone(), rest[..count - 1].to_vec()), count)
            }
            Kind::Call(function @ (Function::Min | Function::Max | Function::Sum), arguments) => {
                let items = match &arguments[..] {
                    [Node { kind: Kind::List(items), .. }] => items,
                    _ if matches!(function, Function::Sum) => return None,
                    _ => arguments,
                };
                operands = items.iter().collect();
                let count = known(&operands)?;
                let list =
                    Node { kind: Kind::List(items[..count].to_vec()), span: self.span.clone() };
                (Kind::Call(*function, vec![list]), count)
            }
            _ => return None,
        };
        Some((start, operands.split_off(count)))
    }

    fn reads_only(&self, is_known: &[bool]) -> bool {
        match self.kind {
            Kind::Slot(slot) => is_known[slot],
            // It has no value outside its comprehension.
            Kind::Local(_) => false,
            _ => self.children().iter().all(|child| child.reads_only(is_known)),
        }
    }
}
