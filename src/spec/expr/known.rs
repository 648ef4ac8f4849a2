//! The parts of an expression that are known before all of it is, by which a space is counted.

use super::Expr;
use super::functions::Function;
use super::tree::{Kind, Node};

impl Expr {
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
