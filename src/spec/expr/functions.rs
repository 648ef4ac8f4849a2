//! The built-in functions.

use super::Value;
use super::error::{ExprError, Fallible, error};
use super::lexer::without_underscores;
use super::limits::{Budget, MAX_WORD_BYTES};
use super::operators::{Binary, checked, division_by_zero, finite, items, order, strict_int};
use crate::spec::number_type::NumberType;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Abs,
    All,
    Any,
    Bool,
    CeilDiv,
    CeilLog,
    Float,
    Int,
    Len,
    List,
    Max,
    Min,
    Range,
    RoundUp,
    Sizeof,
    Sum,
}

impl Function {
    pub(super) const ALL: [Function; 16] = [
        Self::Abs,
        Self::All,
        Self::Any,
        Self::Bool,
        Self::CeilDiv,
        Self::CeilLog,
        Self::Float,
        Self::Int,
        Self::Len,
        Self::List,
        Self::Max,
        Self::Min,
        Self::Range,
        Self::RoundUp,
        Self::Sizeof,
        Self::Sum,
    ];

    pub(super) fn from_name(name: &str) -> Option<Function> {
        Self::ALL.into_iter().find(|function| function.name() == name)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Abs => "abs",
            Self::All => "all",
            Self::Any => "any",
            Self::Bool => "bool",
            Self::CeilDiv => "ceil_div",
            Self::CeilLog => "ceil_log",
            Self::Float => "float",
            Self::Int => "int",
            Self::Len => "len",
            Self::List => "list",
            Self::Max => "max",
            Self::Min => "min",
            Self::Range => "range",
            Self::RoundUp => "round_up",
            Self::Sizeof => "sizeof",
            Self::Sum => "sum",
        }
    }

    pub(super) fn check_count(self, count: usize) -> Fallible<()> {
        let (allowed, wanted) = match self {
            Self::Min | Self::Max => (1..=usize::MAX, "at least 1 argument"),
            Self::Range => (1..=3, "1 to 3 arguments"),
            Self::Sum | Self::CeilLog => (1..=2, "1 or 2 arguments"),
            Self::CeilDiv | Self::RoundUp => (2..=2, "2 arguments"),
            _ => (1..=1, "1 argument"),
        };
        if allowed.contains(&count) {
            return Ok(());
        }
        Err(error(format!("`{}` takes {wanted}, not {count}", self.name())))
    }

    pub(super) fn takes_generator(self) -> bool {
        matches!(self, Self::All | Self::Any | Self::List | Self::Max | Self::Min | Self::Sum)
    }

    /// The truth of an item that makes the items after it irrelevant.
    pub(super) fn decided_by(self) -> Option<bool> {
        match self {
            Self::All => Some(false),
            Self::Any => Some(true),
            _ => None,
        }
    }

    /// `arguments` must have passed [`Function::check_count`].
    pub(super) fn apply(self, arguments: &[Value], budget: &mut Budget) -> Fallible<Value> {
        let first = &arguments[0];
        match self {
            Self::Abs => match first {
                Value::Float(x) => finite(x.abs()),
                _ => checked(self.whole(first)?.checked_abs()),
            },
            Self::All | Self::Any => {
                let items = items(first, budget)?;
                budget.spend(items.len())?;
                let mut truths = items.iter().map(Value::is_true);
                Ok(Value::Bool(match self {
                    Self::All => truths.all(|truth| truth),
                    _ => truths.any(|truth| truth),
                }))
            }
            Self::Bool => Ok(Value::Bool(first.is_true())),
            Self::CeilDiv => {
                let quotient = ceil_div(self.whole(first)?, self.whole(&arguments[1])?)?;
                checked(quotient.try_into().ok())
            }
            Self::CeilLog => {
                let base = arguments.get(1).map_or(Ok(2), |base| self.whole(base))?;
                ceil_log(self.whole(first)?, base)
            }
            Self::Float => match first {
                Value::Str(text) => finite(parse_number(text, "a float", budget)?),
                _ => finite(first.as_float().ok_or_else(|| self.needs("a number", first))?),
            },
            Self::Int => match first {
                Value::Str(text) => parse_number(text, "a 64-bit integer", budget).map(Value::Int),
                Value::Float(x) => checked(Value::Float(x.trunc()).as_int()),
                _ => self.whole(first).map(Value::Int),
            },
            Self::Len => Ok(Value::Int(items(first, budget)?.len() as i64)),
            Self::List => {
                let items = items(first, budget)?;
                budget.list(items.into_owned())
            }
            Self::Max => self.extreme(Ordering::Greater, arguments, budget),
            Self::Min => self.extreme(Ordering::Less, arguments, budget),
            Self::Range => range(arguments, budget),
            Self::RoundUp => round_up(self.whole(first)?, self.whole(&arguments[1])?),
            Self::Sizeof => {
                sizeof(first.as_str().ok_or_else(|| self.needs("an element type", first))?, budget)
            }
            Self::Sum => sum(first, arguments.get(1).unwrap_or(&Value::Int(0)), budget),
        }
    }

    #[inline]
    fn whole(self, value: &Value) -> Fallible<i64> {
        value.as_int().ok_or_else(|| match value {
            Value::Float(_) => error(format!(
                "`{}` needs a whole number that fits 64 bits, not {value}",
                self.name()
            )),
            _ => self.needs("a number", value),
        })
    }

    fn needs(self, wanted: &str, found: &Value) -> Box<ExprError> {
        error(format!("`{}` needs {wanted}, not {}", self.name(), found.kind()))
    }

    /// The first of equals wins, which shows in `max(1, 1.0)`.
    fn extreme(
        self,
        better: Ordering,
        arguments: &[Value],
        budget: &mut Budget,
    ) -> Fallible<Value> {
        let candidates = match arguments {
            [only] => items(only, budget)?,
            _ => arguments.into(),
        };
        let Some((mut best, rest)) = candidates.split_first() else {
            return Err(error(format!("`{}` needs at least one item", self.name())));
        };
        budget.spend(rest.len())?;
        for candidate in rest {
            if order(candidate, best, budget)? == better {
                best = candidate;
            }
        }
        Ok(best.clone())
    }
}

/// Wide, because `i64::MIN` over -1 does not fit.
#[inline]
fn ceil_div(a: i64, b: i64) -> Fallible<i128> {
    match b {
        0 => Err(division_by_zero()),
        -1 => Ok(-i128::from(a)),
        _ => Ok(i128::from(a / b) + i128::from(a % b != 0 && (a < 0) == (b < 0))),
    }
}

fn round_up(a: i64, multiple: i64) -> Fallible<Value> {
    if multiple < 1 {
        return Err(error(format!("`round_up` needs a positive multiple, not {multiple}")));
    }
    checked((ceil_div(a, multiple)? * i128::from(multiple)).try_into().ok())
}

fn ceil_log(x: i64, base: i64) -> Fallible<Value> {
    if base < 2 {
        return Err(error(format!("`ceil_log` needs a base of at least 2, not {base}")));
    }
    Ok(Value::Int(if x <= 1 { 0 } else { i64::from((x - 1).ilog(base)) + 1 }))
}

fn range(arguments: &[Value], budget: &mut Budget) -> Fallible<Value> {
    let argument = |at: usize| strict_int("an argument of `range`", &arguments[at]).map(i128::from);
    let (start, stop, step) = match arguments.len() {
        1 => (0, argument(0)?, 1),
        2 => (argument(0)?, argument(1)?, 1),
        _ => (argument(0)?, argument(1)?, argument(2)?),
    };
    if step == 0 {
        return Err(error("the step of `range` is zero"));
    }
    let count = ((stop - start + step - step.signum()) / step).max(0);
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    budget.reserve(count)?;
    Ok(Value::List((0..count).map(|k| Value::Int((start + k as i128 * step) as i64)).collect()))
}

fn sum(terms: &Value, start: &Value, budget: &mut Budget) -> Fallible<Value> {
    if let Value::Str(_) = start {
        return Err(error("`sum` does not join strings"));
    }
    let terms = items(terms, budget)?;
    budget.spend(terms.len())?;
    terms.iter().try_fold(start.clone(), |total, term| Binary::Add.apply(&total, term, budget))
}

fn sizeof(name: &str, budget: &mut Budget) -> Fallible<Value> {
    budget.spend(name.len())?;
    match NumberType::parse(name) {
        Some(element) => Ok(Value::Int(element.size() as i64)),
        None => Err(is_not(name, "an element type")
            .with_hint("the types are `i8` to `u64`, `f16`, `f32` and `f64`")),
    }
}

fn parse_number<T: std::str::FromStr>(
    text: &str,
    wanted: &str,
    budget: &mut Budget,
) -> Fallible<T> {
    budget.spend(text.len())?;
    without_underscores(text.trim(), 10)
        .and_then(|digits| digits.parse().ok())
        .ok_or_else(|| is_not(text, wanted))
}

fn is_not(text: &str, wanted: &str) -> Box<ExprError> {
    error(format!("`{text:.MAX_WORD_BYTES$}` is not {wanted}"))
}
