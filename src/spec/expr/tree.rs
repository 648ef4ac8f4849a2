//! A parsed expression.
//!
//! A chain such as `1 + 1 + 1` is one node with many operands, so the tree is only as deep as the
//! text is nested, however long the text is.

use super::Value;
use super::functions::Function;
use super::operators::{Binary, Comparison, Unary};
use std::iter::once;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Constant(Value),
    Slot(usize),
    /// The variable of a comprehension, counting outwards from the innermost.
    Local(usize),
    Unary(Unary, Box<Node>),
    /// Operators applied from left to right.
    Binary(Box<Node>, Vec<(Binary, Node)>),
    Compare(Box<Node>, Vec<(Comparison, Node)>),
    And(Vec<Node>),
    Or(Vec<Node>),
    /// Pairs of a condition and its value, then the value if none holds.
    Conditional(Vec<(Node, Node)>, Box<Node>),
    Index(Box<Node>, Vec<Node>),
    List(Vec<Node>),
    Comprehension(Box<Comprehension>),
    Call(Function, Vec<Node>),
}

/// `element for _ in source if condition`.
#[derive(Clone, Debug)]
pub(super) struct Comprehension {
    pub element: Node,
    pub source: Node,
    pub conditions: Vec<Node>,
    /// A generator stops as soon as `all` or `any` has its answer.
    pub is_generator: bool,
    /// Steps that one turn costs.
    pub cost: usize,
}

impl Node {
    /// Itself and all below it, from left to right.
    pub(super) fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children().into_iter().rev());
            Some(node)
        })
    }

    /// Each as often as it appears, from left to right.
    pub(super) fn slots(&self) -> Vec<usize> {
        let slot = |node: &Node| if let Kind::Slot(slot) = node.kind { Some(slot) } else { None };
        self.descendants().filter_map(slot).collect()
    }

    pub(super) fn children(&self) -> Vec<&Node> {
        match &self.kind {
            Kind::Constant(_) | Kind::Slot(_) | Kind::Local(_) => Vec::new(),
            Kind::Unary(_, operand) => vec![operand],
            Kind::Binary(first, rest) => {
                once(&**first).chain(rest.iter().map(|link| &link.1)).collect()
            }
            Kind::Compare(first, rest) => {
                once(&**first).chain(rest.iter().map(|link| &link.1)).collect()
            }
            Kind::And(nodes) | Kind::Or(nodes) | Kind::List(nodes) | Kind::Call(_, nodes) => {
                nodes.iter().collect()
            }
            Kind::Conditional(arms, otherwise) => arms
                .iter()
                .flat_map(|(condition, value)| [condition, value])
                .chain(once(&**otherwise))
                .collect(),
            Kind::Index(target, indices) => once(&**target).chain(indices).collect(),
            Kind::Comprehension(parts) => {
                [&parts.element, &parts.source].into_iter().chain(&parts.conditions).collect()
            }
        }
    }
}
