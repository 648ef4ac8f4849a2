//! What is left of an expression once some of its names have values, as text for people to read.

use super::eval::Evaluator;
use super::functions::Function;
use super::limits::{Budget, MAX_STEPS};
use super::operators::Binary;
use super::tree::{Kind, Node};
use super::{Expr, Value};

/// A longer text helps nobody, and derived values could make one grow without bound.
const LONGEST: usize = 200;

#[derive(Clone)]
pub(crate) enum Residual {
    Known(Value),
    Open(String, Binding),
    /// It depends on an open name in a way that has no short text.
    Unspeakable,
}

/// How tightly a text holds together as an operand.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Binding {
    Loose,
    Sum,
    Product,
    Atom,
}

impl Expr {
    /// `values` has a value for every slot, and `slots` says which of them count as known.
    pub(crate) fn residual(&self, values: &[Value], slots: &[Residual]) -> Residual {
        Reduction { values, slots }.of(&self.root).unwrap_or(Residual::Unspeakable)
    }
}

impl Residual {
    pub(crate) fn name(name: &str) -> Residual {
        Residual::Open(name.into(), Binding::Atom)
    }

    fn open(text: String, binding: Binding) -> Option<Residual> {
        (text.len() <= LONGEST).then_some(Residual::Open(text, binding))
    }

    /// In parentheses, unless it binds at least so tightly.
    fn operand(&self, least: Binding) -> Option<String> {
        match self {
            Residual::Known(value) => Some(value.to_string()),
            Residual::Open(text, binding) if *binding >= least => Some(text.clone()),
            Residual::Open(text, _) => Some(format!("({text})")),
            Residual::Unspeakable => None,
        }
    }

    fn is(&self, number: i64) -> bool {
        matches!(self, Residual::Known(Value::Int(own)) if *own == number)
    }
}

struct Reduction<'a> {
    values: &'a [Value],
    slots: &'a [Residual],
}

impl Reduction<'_> {
    fn of(&self, node: &Node) -> Option<Residual> {
        if node.slots().iter().all(|&slot| matches!(self.slots[slot], Residual::Known(_))) {
            return self.value(node).map(Residual::Known);
        }
        match &node.kind {
            Kind::Slot(slot) => Some(self.slots[*slot].clone()),
            Kind::Binary(first, rest) => {
                rest.iter().try_fold(self.of(first)?, |left, (operator, right)| {
                    binary(left, *operator, self.of(right)?)
                })
            }
            Kind::Call(Function::Int, operands)
                if matches!(self.value(operands.first()?), Some(Value::Int(_))) =>
            {
                self.of(operands.first()?)
            }
            Kind::Call(function, operands) => {
                call(*function, operands.iter().map(|it| self.of(it)).collect::<Option<_>>()?)
            }
            Kind::Conditional(arms, otherwise) => {
                for (condition, value) in arms {
                    if self.known(condition)?.is_true() {
                        return self.of(value);
                    }
                }
                self.of(otherwise)
            }
            Kind::Index(target, indices) => match (&target.kind, &indices[..]) {
                (Kind::List(items), [index]) => {
                    self.of(items.get(usize::try_from(self.known(index)?.as_int()?).ok()?)?)
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn value(&self, node: &Node) -> Option<Value> {
        Evaluator::new(self.values, &mut Budget::new(MAX_STEPS)).eval(node, None).ok()
    }

    fn known(&self, node: &Node) -> Option<Value> {
        if let Residual::Known(value) = self.of(node)? { Some(value) } else { None }
    }
}

fn binary(left: Residual, operator: Binary, right: Residual) -> Option<Residual> {
    use Binary::{Add, Divide, FloorDivide, Modulo, Multiply, Subtract};
    if let (Residual::Known(left), Residual::Known(right)) = (&left, &right) {
        return operator.apply(left, right, &mut Budget::new(MAX_STEPS)).ok().map(Residual::Known);
    }
    let (binding, [for_left, for_right]) = match operator {
        Add if left.is(0) => return Some(right),
        Multiply if left.is(1) => return Some(right),
        Add | Subtract if right.is(0) => return Some(left),
        Multiply | FloorDivide if right.is(1) => return Some(left),
        Add | Subtract => (Binding::Sum, [Binding::Sum, Binding::Product]),
        Multiply | Divide | FloorDivide | Modulo => {
            (Binding::Product, [Binding::Product, Binding::Atom])
        }
        _ => (Binding::Loose, [Binding::Atom; 2]),
    };
    let (left, right) = (left.operand(for_left)?, right.operand(for_right)?);
    Residual::open(format!("{left} {} {right}", operator.symbol()), binding)
}

fn call(function: Function, operands: Vec<Residual>) -> Option<Residual> {
    if let (Function::CeilDiv | Function::RoundUp, [value, divisor]) = (function, &operands[..])
        && divisor.is(1)
    {
        return Some(value.clone());
    }
    let texts: Option<Vec<_>> = operands.iter().map(|it| it.operand(Binding::Loose)).collect();
    Residual::open(format!("{}({})", function.name(), texts?.join(", ")), Binding::Atom)
}
