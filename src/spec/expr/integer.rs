//! An expression as the interceptor's integer arithmetic, once all but some of its names have values.

use super::eval::Evaluator;
use super::functions::Function;
use super::limits::{Budget, MAX_STEPS};
use super::operators::{Binary, Comparison};
use super::tree::{Kind, Node};
use super::{Expr, Value};
use crate::wire::formula::{Formula, Operator};

#[derive(Clone)]
pub(crate) enum Slot {
    Known,
    /// `None` if that arithmetic cannot say it.
    Open(Option<Formula>),
}

impl Expr {
    /// `values` has a value for every slot, and `slots` says which of them count as known.
    pub(crate) fn as_integer(&self, values: &[Value], slots: &[Slot]) -> Slot {
        let translation = Translation { values, slots };
        if translation.is_known(&self.root) {
            Slot::Known
        } else {
            Slot::Open(translation.of(&self.root))
        }
    }
}

struct Translation<'a> {
    values: &'a [Value],
    slots: &'a [Slot],
}

impl Translation<'_> {
    fn is_known(&self, node: &Node) -> bool {
        node.slots().iter().all(|&slot| matches!(self.slots[slot], Slot::Known))
    }

    fn number(&self, node: &Node) -> Option<i64> {
        self.of(node)?.value(&|_| None)
    }

    fn of(&self, node: &Node) -> Option<Formula> {
        if self.is_known(node) {
            let value = Evaluator::new(self.values, &mut Budget::new(MAX_STEPS)).eval(node, None);
            return Some(Formula::Number { value: value.ok()?.as_strict_int()? });
        }
        match &node.kind {
            Kind::Slot(slot) => match &self.slots[*slot] {
                Slot::Open(formula) => formula.clone(),
                Slot::Known => None,
            },
            Kind::Binary(first, rest) => {
                rest.iter().try_fold(self.of(first)?, |left, (how, right)| {
                    Some(left.apply(arithmetic(*how)?, self.of(right)?))
                })
            }
            Kind::Compare(left, rest) => match &rest[..] {
                [(how, right)] => compare(self.of(left)?, *how, self.of(right)?),
                _ => None,
            },
            Kind::And(operands) => self.chain(Operator::And, operands),
            Kind::Or(operands) => self.chain(Operator::Or, operands),
            Kind::Call(function, operands) => match (function, &operands[..]) {
                (Function::Int, [only]) => self.of(only),
                (Function::CeilDiv, [a, b]) => {
                    Some(self.of(a)?.apply(Operator::CeilDivide, self.of(b)?))
                }
                (Function::RoundUp, [a, b]) => {
                    Some(self.of(a)?.apply(Operator::RoundUp, self.of(b)?))
                }
                _ => None,
            },
            Kind::Conditional(arms, otherwise) => {
                for (condition, value) in arms {
                    if self.number(condition)? != 0 {
                        return self.of(value);
                    }
                }
                self.of(otherwise)
            }
            Kind::Index(target, indices) => match (&target.kind, &indices[..]) {
                (Kind::List(items), [at]) => {
                    self.of(items.get(usize::try_from(self.number(at)?).ok()?)?)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// An operand that decides the whole leaves the later ones unread.
    fn chain(&self, operator: Operator, operands: &[Node]) -> Option<Formula> {
        let (first, rest) = operands.split_first()?;
        match self.of(first)? {
            only if rest.is_empty() => Some(only),
            Formula::Number { value } if (value == 0) == (operator == Operator::And) => {
                Some(Formula::Number { value })
            }
            Formula::Number { .. } => self.chain(operator, rest),
            open => Some(open.apply(operator.clone(), self.chain(operator, rest)?)),
        }
    }
}

fn arithmetic(operator: Binary) -> Option<Operator> {
    Some(match operator {
        Binary::Add => Operator::Add,
        Binary::Subtract => Operator::Subtract,
        Binary::Multiply => Operator::Multiply,
        Binary::FloorDivide => Operator::FloorDivide,
        Binary::Modulo => Operator::Modulo,
        _ => return None,
    })
}

fn compare(left: Formula, how: Comparison, right: Formula) -> Option<Formula> {
    Some(match how {
        Comparison::Equal => left.apply(Operator::Equal, right),
        Comparison::NotEqual => {
            left.apply(Operator::Equal, right).apply(Operator::Equal, Formula::Number { value: 0 })
        }
        Comparison::Less => left.apply(Operator::Less, right),
        Comparison::LessOrEqual => left.apply(Operator::LessOrEqual, right),
        Comparison::Greater => right.apply(Operator::Less, left),
        Comparison::GreaterOrEqual => right.apply(Operator::LessOrEqual, left),
        _ => return None,
    })
}
