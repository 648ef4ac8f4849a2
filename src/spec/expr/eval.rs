//! Walks a tree to its value.
//!
//! Each kind of node has a method of its own, which keeps the recursive frames small in a debug build.

use super::Value;
use super::error::{ExprError, Fallible, error};
use super::functions::Function;
use super::limits::Budget;
use super::operators::{self, Binary, Comparison, Unary};
use super::tree::{Comprehension, Kind, Node};
use std::borrow::Cow;

/// The variable of a comprehension. Locals are linked through the stack, so none is allocated.
pub(super) struct Local<'a> {
    value: &'a Value,
    outer: Scope<'a>,
}

type Scope<'a> = Option<&'a Local<'a>>;

pub(super) struct Evaluator<'a> {
    slots: &'a [Value],
    budget: &'a mut Budget,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(slots: &'a [Value], budget: &'a mut Budget) -> Self {
        Evaluator { slots, budget }
    }

    pub(super) fn eval(&mut self, node: &Node, scope: Scope) -> Fallible<Value> {
        match &node.kind {
            Kind::Constant(value) => Ok(value.clone()),
            Kind::Slot(slot) => self.slots.get(*slot).cloned().ok_or_else(|| unbound(node)),
            Kind::Local(outwards) => local(node, *outwards, scope),
            Kind::Unary(operator, operand) => self.unary(node, *operator, operand, scope),
            Kind::Binary(first, rest) => match self.plain_int(node) {
                Some(n) => Ok(Value::Int(n)),
                None => self.binary(first, rest, scope),
            },
            Kind::Compare(first, rest) => self.compare(first, rest, scope),
            Kind::And(operands) => self.first_that_is(false, operands, scope),
            Kind::Or(operands) => self.first_that_is(true, operands, scope),
            Kind::Conditional(arms, otherwise) => self.conditional(arms, otherwise, scope),
            Kind::Index(target, indices) => self.index(target, indices, scope),
            Kind::List(items) => self.list(node, items, scope),
            Kind::Comprehension(parts) => self.comprehension(node, parts, None, scope),
            Kind::Call(function, arguments) => self.call(node, *function, arguments, scope),
        }
    }

    /// Most operands are constants or slots. Borrowing them saves a call, and for a list or a
    /// string the atomic count that threads would contend for.
    #[inline]
    fn operand<'n>(&mut self, node: &'n Node, scope: Scope) -> Fallible<Cow<'n, Value>>
    where
        'a: 'n,
    {
        match &node.kind {
            Kind::Constant(value) => Ok(Cow::Borrowed(value)),
            Kind::Slot(slot) if *slot < self.slots.len() => Ok(Cow::Borrowed(&self.slots[*slot])),
            _ => self.eval(node, scope).map(Cow::Owned),
        }
    }

    /// The value of an integer constant or slot, or of arithmetic on them such as `A * B + C * D`.
    ///
    /// Constraints are mostly these, and here they stay in registers. It looks only a few levels
    /// deep, so giving up wastes little.
    #[inline]
    fn plain_int(&self, node: &Node) -> Option<i64> {
        self.int_within(node, 3)
    }

    #[inline(always)]
    fn int_within(&self, node: &Node, levels: u8) -> Option<i64> {
        let value = match &node.kind {
            Kind::Constant(value) => value,
            Kind::Slot(slot) => self.slots.get(*slot)?,
            Kind::Binary(first, rest) => {
                return self.int_chain(first, rest, levels.checked_sub(1)?);
            }
            _ => return None,
        };
        if let Value::Int(n) = value { Some(*n) } else { None }
    }

    fn int_chain(&self, first: &Node, rest: &[(Binary, Node)], levels: u8) -> Option<i64> {
        rest.iter().try_fold(self.int_within(first, levels)?, |left, (operator, right)| {
            operator.int_result(left, self.int_within(right, levels)?)
        })
    }

    fn unary(
        &mut self,
        node: &Node,
        operator: Unary,
        operand: &Node,
        scope: Scope,
    ) -> Fallible<Value> {
        let value = self.operand(operand, scope)?;
        operator.apply(&value).map_err(|e| e.at(&node.span))
    }

    fn binary(&mut self, first: &Node, rest: &[(Binary, Node)], scope: Scope) -> Fallible<Value> {
        let mut left = self.operand(first, scope)?;
        for (operator, node) in rest {
            let right = self.operand(node, scope)?;
            match operator.apply(&left, &right, self.budget) {
                Ok(value) => left = Cow::Owned(value),
                Err(e) => {
                    let divides =
                        matches!(operator, Binary::Divide | Binary::FloorDivide | Binary::Modulo);
                    let e = if divides { with_divisor(e, node, &right) } else { e };
                    return Err(e.at(&(first.span.start..node.span.end)));
                }
            }
        }
        Ok(left.into_owned())
    }

    fn compare(
        &mut self,
        first: &Node,
        rest: &[(Comparison, Node)],
        scope: Scope,
    ) -> Fallible<Value> {
        if let [(comparison, second)] = rest
            && let Some(a) = self.plain_int(first)
            && let Some(b) = self.plain_int(second)
            && let Ok(holds) = comparison.holds(&Value::Int(a), &Value::Int(b), self.budget)
        {
            return Ok(Value::Bool(holds));
        }
        let mut left = self.operand(first, scope)?;
        let mut start = first.span.start;
        for (comparison, node) in rest {
            let right = self.operand(node, scope)?;
            match comparison.holds(&left, &right, self.budget) {
                Ok(true) => (left, start) = (right, node.span.start),
                Ok(false) => return Ok(Value::Bool(false)),
                Err(e) => return Err(e.at(&(start..node.span.end))),
            }
        }
        Ok(Value::Bool(true))
    }

    /// The first operand whose truth is `truth`, or else the last.
    fn first_that_is(&mut self, truth: bool, operands: &[Node], scope: Scope) -> Fallible<Value> {
        let mut value = Value::Bool(!truth);
        for operand in operands {
            value = self.eval(operand, scope)?;
            if value.is_true() == truth {
                break;
            }
        }
        Ok(value)
    }

    fn conditional(
        &mut self,
        arms: &[(Node, Node)],
        otherwise: &Node,
        scope: Scope,
    ) -> Fallible<Value> {
        for (condition, value) in arms {
            if self.operand(condition, scope)?.is_true() {
                return self.eval(value, scope);
            }
        }
        self.eval(otherwise, scope)
    }

    fn index(&mut self, target: &Node, indices: &[Node], scope: Scope) -> Fallible<Value> {
        let mut value = self.operand(target, scope)?;
        for node in indices {
            let index = self.operand(node, scope)?;
            value = Cow::Owned(
                operators::index(&value, &index, self.budget).map_err(|e| e.at(&node.span))?,
            );
        }
        Ok(value.into_owned())
    }

    fn values(&mut self, nodes: &[Node], scope: Scope) -> Fallible<Vec<Value>> {
        let mut values = Vec::with_capacity(nodes.len());
        for node in nodes {
            values.push(self.eval(node, scope)?);
        }
        Ok(values)
    }

    fn list(&mut self, node: &Node, items: &[Node], scope: Scope) -> Fallible<Value> {
        let items = self.values(items, scope)?;
        self.budget.list(items).map_err(|e| e.at(&node.span))
    }

    /// The list of the elements, as far as the first whose truth is `stop_at`.
    fn comprehension(
        &mut self,
        node: &Node,
        parts: &Comprehension,
        stop_at: Option<bool>,
        outer: Scope,
    ) -> Fallible<Value> {
        let source = self.operand(&parts.source, outer)?;
        let source =
            operators::items(&source, self.budget).map_err(|e| e.at(&parts.source.span))?;
        let mut elements = Vec::new();
        'turns: for value in source.iter() {
            self.budget.spend(parts.cost).map_err(|e| e.at(&node.span))?;
            let scope = Some(&Local { value, outer });
            for condition in &parts.conditions {
                if !self.eval(condition, scope)?.is_true() {
                    continue 'turns;
                }
            }
            let element = self.eval(&parts.element, scope)?;
            let is_last = stop_at == Some(element.is_true());
            elements.push(element);
            if is_last {
                break;
            }
        }
        self.budget.list(elements).map_err(|e| e.at(&node.span))
    }

    fn call(
        &mut self,
        node: &Node,
        function: Function,
        arguments: &[Node],
        scope: Scope,
    ) -> Fallible<Value> {
        let result = match arguments {
            [only] => {
                let value = match &only.kind {
                    Kind::Comprehension(parts) if parts.is_generator => {
                        self.comprehension(only, parts, function.decided_by(), scope)
                    }
                    _ => self.eval(only, scope),
                };
                function.apply(&[value?], self.budget)
            }
            [first, rest @ ..] if matches!(function, Function::Min | Function::Max) => {
                return self.extreme(node, function, first, rest, scope);
            }
            [first, second] => {
                let pair = [self.eval(first, scope)?, self.eval(second, scope)?];
                let divides = matches!(function, Function::CeilDiv | Function::RoundUp);
                let result = function.apply(&pair, self.budget);
                result.map_err(|e| if divides { with_divisor(e, second, &pair[1]) } else { e })
            }
            _ => function.apply(&self.values(arguments, scope)?, self.budget),
        };
        result.map_err(|e| e.at(&node.span))
    }

    /// `min` or `max` taken in pairs, so that no number of arguments needs an allocation.
    fn extreme(
        &mut self,
        node: &Node,
        function: Function,
        first: &Node,
        rest: &[Node],
        scope: Scope,
    ) -> Fallible<Value> {
        let mut best = self.eval(first, scope)?;
        for argument in rest {
            let pair = [best, self.eval(argument, scope)?];
            best = function.apply(&pair, self.budget).map_err(|e| e.at(&node.span))?;
        }
        Ok(best)
    }
}

fn local(node: &Node, outwards: usize, scope: Scope) -> Fallible<Value> {
    let local = std::iter::successors(scope, |local| local.outer).nth(outwards);
    local.map(|local| local.value.clone()).ok_or_else(|| unbound(node))
}

#[cold]
fn unbound(node: &Node) -> Box<ExprError> {
    error("this name has no value here").at(&node.span)
}

#[cold]
fn with_divisor(mut error: Box<ExprError>, divisor: &Node, value: &Value) -> Box<ExprError> {
    if value.as_float() == Some(0.0) {
        error.divisor = divisor.slots();
    }
    error
}
