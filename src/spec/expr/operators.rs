//! Python's operators, on 64-bit integers and finite floats.

use super::Value;
use super::error::{ExprError, Fallible, error};
use super::limits::Budget;
use super::value::INT_BOUND;
use std::borrow::Cow;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unary {
    Plus,
    Minus,
    Invert,
    Not,
}

impl Unary {
    pub(super) fn apply(self, value: &Value) -> Fallible<Value> {
        match (self, value.as_strict_int(), value) {
            (Unary::Not, ..) => Ok(Value::Bool(!value.is_true())),
            (Unary::Plus, Some(n), _) => Ok(Value::Int(n)),
            (Unary::Minus, Some(n), _) => checked(n.checked_neg()),
            (Unary::Invert, Some(n), _) => Ok(Value::Int(!n)),
            (Unary::Plus, _, Value::Float(x)) => finite(*x),
            (Unary::Minus, _, Value::Float(x)) => finite(-x),
            (Unary::Invert, ..) => {
                Err(error(format!("`~` needs an integer, not {}", value.kind())))
            }
            _ => Err(error(format!("a sign needs a number, not {}", value.kind()))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
}

impl Binary {
    const ALL: [Binary; 12] = [
        Binary::Add,
        Binary::Subtract,
        Binary::Multiply,
        Binary::Divide,
        Binary::FloorDivide,
        Binary::Modulo,
        Binary::Power,
        Binary::ShiftLeft,
        Binary::ShiftRight,
        Binary::BitAnd,
        Binary::BitOr,
        Binary::BitXor,
    ];

    pub(super) fn from_symbol(symbol: &str) -> Option<Binary> {
        Binary::ALL.into_iter().find(|operator| operator.symbol() == symbol)
    }

    pub(super) fn symbol(self) -> &'static str {
        match self {
            Binary::Add => "+",
            Binary::Subtract => "-",
            Binary::Multiply => "*",
            Binary::Divide => "/",
            Binary::FloorDivide => "//",
            Binary::Modulo => "%",
            Binary::Power => "**",
            Binary::ShiftLeft => "<<",
            Binary::ShiftRight => ">>",
            Binary::BitAnd => "&",
            Binary::BitOr => "|",
            Binary::BitXor => "^",
        }
    }

    #[inline]
    pub(super) fn apply(self, left: &Value, right: &Value, budget: &mut Budget) -> Fallible<Value> {
        match (left, right) {
            (Value::Int(a), Value::Int(b)) => self.on_ints(*a, *b),
            _ => self.on_others(left, right, budget),
        }
    }

    /// The result, if it is an integer. [`Binary::apply`] has the other results, and the errors.
    #[inline]
    pub(super) fn int_result(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Binary::Add => a.checked_add(b),
            Binary::Subtract => a.checked_sub(b),
            Binary::Multiply => a.checked_mul(b),
            Binary::Divide => None,
            Binary::FloorDivide => {
                Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)))
            }
            Binary::Modulo => {
                let r = (b != 0).then(|| a.wrapping_rem(b))?;
                Some(if r != 0 && (r < 0) != (b < 0) { r + b } else { r })
            }
            Binary::Power | Binary::ShiftLeft | Binary::ShiftRight if b < 0 => None,
            // Beyond 64 only 0, 1 and -1 do not overflow, and for them only the parity matters.
            Binary::Power => a.checked_pow(b.min(64 + b % 2) as u32),
            Binary::ShiftLeft => i64::try_from(i128::from(a) << b.min(64)).ok(),
            Binary::ShiftRight => Some(a >> b.min(63)),
            Binary::BitAnd => Some(a & b),
            Binary::BitOr => Some(a | b),
            Binary::BitXor => Some(a ^ b),
        }
    }

    fn on_ints(self, a: i64, b: i64) -> Fallible<Value> {
        match self {
            Binary::Divide | Binary::FloorDivide | Binary::Modulo if b == 0 => {
                Err(division_by_zero())
            }
            Binary::Divide => Ok(Value::Float(nearest_quotient(a, b))),
            Binary::Power if b < 0 => self.on_floats(a as f64, b as f64),
            Binary::ShiftLeft | Binary::ShiftRight if b < 0 => {
                Err(error("the shift count is negative"))
            }
            _ => checked(self.int_result(a, b)),
        }
    }

    fn on_others(self, left: &Value, right: &Value, budget: &mut Budget) -> Fallible<Value> {
        if let (Some(a), Some(b)) = (left.as_strict_int(), right.as_strict_int()) {
            let result = self.on_ints(a, b)?;
            return Ok(match (self, left, right) {
                (
                    Binary::BitAnd | Binary::BitOr | Binary::BitXor,
                    Value::Bool(_),
                    Value::Bool(_),
                ) => Value::Bool(result.is_true()),
                _ => result,
            });
        }
        if let (Some(a), Some(b)) = (left.as_float(), right.as_float()) {
            return self.on_floats(a, b);
        }
        match (self, left, right) {
            (Binary::Add, Value::Str(a), Value::Str(b)) => {
                budget.reserve(a.len() + b.len())?;
                Ok(Value::Str([&**a, &**b].concat().into()))
            }
            (Binary::Add, Value::List(a), Value::List(b)) => {
                let size = budget.measure(a)? + budget.measure(b)?;
                budget.reserve(size)?;
                Ok(Value::List(a.iter().chain(b.iter()).cloned().collect()))
            }
            (Binary::Multiply, Value::Str(text), count)
            | (Binary::Multiply, count, Value::Str(text)) => {
                let count = repeat_count(count)?;
                budget.reserve(text.len().saturating_mul(count))?;
                Ok(Value::Str(text.repeat(count).into()))
            }
            (Binary::Multiply, Value::List(items), count)
            | (Binary::Multiply, count, Value::List(items)) => {
                let count = repeat_count(count)?;
                let size = budget.measure(items)?;
                budget.reserve(size.saturating_mul(count))?;
                Ok(Value::List(items.iter().cycle().take(items.len() * count).cloned().collect()))
            }
            _ => Err(error(format!(
                "`{}` does not apply to {} and {}",
                self.symbol(),
                left.kind(),
                right.kind()
            ))),
        }
    }

    fn on_floats(self, a: f64, b: f64) -> Fallible<Value> {
        match self {
            Binary::Add => finite(a + b),
            Binary::Subtract => finite(a - b),
            Binary::Multiply => finite(a * b),
            Binary::Divide | Binary::FloorDivide | Binary::Modulo if b == 0.0 => {
                Err(division_by_zero())
            }
            Binary::Divide => finite(a / b),
            Binary::FloorDivide => finite(float_floor_divide(a, b)),
            Binary::Modulo => finite(float_modulo(a, b)),
            Binary::Power if a == 0.0 && b < 0.0 => Err(division_by_zero()),
            Binary::Power => finite(a.powf(b)),
            _ => {
                Err(not_an_integer(&format!("an operand of `{}`", self.symbol()), &Value::Float(a)))
            }
        }
    }
}

/// `a / b` rounded once. Converting the operands first would round three times above 2^53.
fn nearest_quotient(a: i64, b: i64) -> f64 {
    let (top, bottom) = (a.unsigned_abs(), b.unsigned_abs());
    if top == 0 || top.max(bottom) <= 1 << f64::MANTISSA_DIGITS {
        return a as f64 / b as f64;
    }
    let shift = u128::from(top).leading_zeros();
    let (top, bottom) = (u128::from(top) << shift, u128::from(bottom));
    // The quotient has at least 64 bits, so its last one is free to break a false tie.
    let quotient = (top / bottom) | u128::from(top % bottom != 0);
    let magnitude = quotient as f64 / (1_u128 << shift) as f64;
    if (a < 0) == (b < 0) { magnitude } else { -magnitude }
}

/// The remainder with the sign of the divisor.
fn float_modulo(a: f64, b: f64) -> f64 {
    let r = a % b;
    if r != 0.0 && (r < 0.0) != (b < 0.0) { r + b } else { r.copysign(b) }
}

/// Derived from the exact remainder, since `floor(a / b)` would make `1 // 0.1` 10 and not 9.
fn float_floor_divide(a: f64, b: f64) -> f64 {
    let r = a % b;
    let quotient = (a - r) / b - f64::from(r != 0.0 && (r < 0.0) != (b < 0.0));
    let floor = quotient.floor();
    (floor + f64::from(quotient - floor > 0.5)).copysign(a / b)
}

fn repeat_count(count: &Value) -> Fallible<usize> {
    let n = strict_int("a repeat count", count)?;
    Ok(usize::try_from(n.max(0)).unwrap_or(usize::MAX))
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

impl Comparison {
    #[inline]
    pub(super) fn holds(self, left: &Value, right: &Value, budget: &mut Budget) -> Fallible<bool> {
        match self {
            Comparison::Equal => equal(left, right, budget),
            Comparison::NotEqual => equal(left, right, budget).map(|same| !same),
            Comparison::Less => order(left, right, budget).map(Ordering::is_lt),
            Comparison::LessOrEqual => order(left, right, budget).map(Ordering::is_le),
            Comparison::Greater => order(left, right, budget).map(Ordering::is_gt),
            Comparison::GreaterOrEqual => order(left, right, budget).map(Ordering::is_ge),
            Comparison::In => contains(right, left, budget),
            Comparison::NotIn => contains(right, left, budget).map(|found| !found),
        }
    }
}

#[inline]
fn equal(left: &Value, right: &Value, budget: &mut Budget) -> Fallible<bool> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Ok(a == b),
        _ => equal_others(left, right, budget),
    }
}

fn equal_others(left: &Value, right: &Value, budget: &mut Budget) -> Fallible<bool> {
    match (left, right) {
        (Value::Str(a), Value::Str(b)) => budget.spend(a.len().min(b.len())).map(|()| a == b),
        (Value::List(a), Value::List(b)) => {
            Ok(a.len() == b.len() && first_difference(a, b, budget)?.is_none())
        }
        _ => Ok(order_numbers(left, right) == Some(Ordering::Equal)),
    }
}

#[inline]
pub(super) fn order(left: &Value, right: &Value, budget: &mut Budget) -> Fallible<Ordering> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        _ => order_others(left, right, budget),
    }
}

fn order_others(left: &Value, right: &Value, budget: &mut Budget) -> Fallible<Ordering> {
    match (left, right) {
        (Value::Str(a), Value::Str(b)) => budget.spend(a.len().min(b.len())).map(|()| a.cmp(b)),
        (Value::List(a), Value::List(b)) => match first_difference(a, b, budget)? {
            Some(at) => order(&a[at], &b[at], budget),
            None => Ok(a.len().cmp(&b.len())),
        },
        _ => order_numbers(left, right)
            .ok_or_else(|| error(format!("cannot order {} and {}", left.kind(), right.kind()))),
    }
}

fn first_difference(
    left: &[Value],
    right: &[Value],
    budget: &mut Budget,
) -> Fallible<Option<usize>> {
    for (at, (a, b)) in left.iter().zip(right).enumerate() {
        budget.spend(1)?;
        if !equal(a, b, budget)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

fn order_numbers(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (_, Value::Float(x)) => order_int_and_float(left.as_strict_int()?, *x),
        (Value::Float(x), _) => {
            order_int_and_float(right.as_strict_int()?, *x).map(Ordering::reverse)
        }
        _ => Some(left.as_strict_int()?.cmp(&right.as_strict_int()?)),
    }
}

/// Exact, though `n` may have no float of its own: only a tie needs a second look.
fn order_int_and_float(n: i64, x: f64) -> Option<Ordering> {
    let tie = if x >= INT_BOUND { Ordering::Less } else { n.cmp(&(x as i64)) };
    Some((n as f64).partial_cmp(&x)?.then(tie))
}

fn contains(container: &Value, wanted: &Value, budget: &mut Budget) -> Fallible<bool> {
    match (container, wanted) {
        (Value::List(items), _) => {
            for item in items.iter() {
                budget.spend(1)?;
                if equal(item, wanted, budget)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        (Value::Str(text), Value::Str(part)) => {
            budget.spend(text.len() + part.len()).map(|()| text.contains(&**part))
        }
        _ => Err(error(format!("cannot look for {} in {}", wanted.kind(), container.kind()))),
    }
}

/// The items of a list, or the characters of a string.
pub(super) fn items<'a>(value: &'a Value, budget: &mut Budget) -> Fallible<Cow<'a, [Value]>> {
    match value {
        Value::List(items) => Ok(Cow::Borrowed(items)),
        Value::Str(text) => {
            budget.reserve(text.len())?;
            Ok(text.chars().map(|c| Value::from(&*c.encode_utf8(&mut [0; 4]))).collect())
        }
        _ => Err(error(format!("expected a list or a string, found {}", value.kind()))),
    }
}

pub(super) fn index(target: &Value, index: &Value, budget: &mut Budget) -> Fallible<Value> {
    let items = items(target, budget)?;
    let index = strict_int("an index", index)?;
    let from_start = if index < 0 { index + items.len() as i64 } else { index };
    let item = usize::try_from(from_start).ok().and_then(|at| items.get(at));
    item.cloned().ok_or_else(|| {
        error(format!(
            "index {index} is out of range for {} of length {}",
            target.kind(),
            items.len()
        ))
    })
}

/// The integer that `role` calls for.
pub(super) fn strict_int(role: &str, value: &Value) -> Fallible<i64> {
    value.as_strict_int().ok_or_else(|| not_an_integer(role, value))
}

fn not_an_integer(role: &str, value: &Value) -> Box<ExprError> {
    let failure = error(format!("{role} must be an integer, not {}", value.kind()));
    match value {
        Value::Float(_) => failure.with_hint("`/` and `1e6` give floats; use `//` or `int(...)`"),
        _ => failure,
    }
}

#[inline]
pub(super) fn checked(result: Option<i64>) -> Fallible<Value> {
    result.map(Value::Int).ok_or_else(overflow)
}

pub(super) fn finite(x: f64) -> Fallible<Value> {
    if x.is_finite() {
        Ok(Value::Float(x))
    } else {
        Err(error("the result is not a finite real number"))
    }
}

#[cold]
pub(super) fn overflow() -> Box<ExprError> {
    error("integer overflow: the value is beyond the limit of 64 signed bits")
}

#[cold]
pub(super) fn division_by_zero() -> Box<ExprError> {
    error("division by zero")
}
