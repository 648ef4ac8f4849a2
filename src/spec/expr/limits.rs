//! Bounds on the time, memory and stack that an expression may take.

use super::Value;
use super::error::{ExprError, Fallible, error};

/// Bytes in an expression.
pub(super) const MAX_TEXT_BYTES: usize = 1_000_000;

/// Bytes in a name or a number. Messages quote these, and "did you mean" is quadratic in them.
pub(super) const MAX_WORD_BYTES: usize = 256;

/// Brackets and operands within one another. Parsing, evaluating, cloning and dropping all recurse
/// over them, and must fit a 2 MB stack in a debug build.
pub(super) const MAX_NESTING: usize = 100;

/// Items and string bytes in one value, at every depth. A shared list counts each time that it
/// appears, since printing, hashing and comparing visit it each time.
pub(super) const MAX_VALUE_SIZE: usize = 1_000_000;

/// Lists within lists. Slots let a value grow deeper than any one expression is.
pub(super) const MAX_VALUE_DEPTH: usize = 32;

/// Steps in one evaluation: items built or visited, and tokens of a comprehension for each turn.
pub(super) const MAX_STEPS: usize = 10_000_000;

/// Steps that one parse may spend on constants. What does not fit is left to evaluation.
pub(super) const MAX_FOLDING_STEPS: usize = 200_000;

/// The steps that are left. Scalar operations are free: outside a comprehension, the length of
/// the text already bounds them.
pub(super) struct Budget {
    steps: usize,
}

impl Budget {
    pub(super) fn new(steps: usize) -> Budget {
        Budget { steps }
    }

    pub(super) fn left(&self) -> usize {
        self.steps
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: usize) -> Fallible<()> {
        self.steps = self.steps.checked_sub(steps).ok_or_else(too_long)?;
        Ok(())
    }

    /// Pays for a list or string of `size`, before it is allocated.
    pub(super) fn reserve(&mut self, size: usize) -> Fallible<()> {
        if size > MAX_VALUE_SIZE {
            return Err(too_large());
        }
        self.spend(size)
    }

    /// The size of a list of `items`, as [`MAX_VALUE_SIZE`] counts it.
    pub(super) fn measure(&mut self, items: &[Value]) -> Fallible<usize> {
        self.measure_at(items, 1)
    }

    fn measure_at(&mut self, items: &[Value], depth: usize) -> Fallible<usize> {
        if depth > MAX_VALUE_DEPTH {
            return Err(error(format!(
                "lists nest deeper than the limit of {MAX_VALUE_DEPTH} levels"
            )));
        }
        self.spend(items.len())?;
        let mut size = items.len();
        for item in items {
            size += match item {
                Value::Str(text) => text.len(),
                Value::List(inner) => self.measure_at(inner, depth + 1)?,
                _ => 0,
            };
            if size > MAX_VALUE_SIZE {
                return Err(too_large());
            }
        }
        Ok(size)
    }

    /// A list of `items`, if it is within the limits.
    pub(super) fn list(&mut self, items: Vec<Value>) -> Fallible<Value> {
        self.measure(&items)?;
        Ok(Value::List(items.into()))
    }
}

impl Value {
    /// As [`MAX_VALUE_SIZE`] counts it.
    pub(crate) fn size(&self) -> usize {
        match self {
            Value::Str(text) => text.len(),
            Value::List(items) => items.len() + items.iter().map(Value::size).sum::<usize>(),
            _ => 0,
        }
    }
}

#[cold]
fn too_long() -> Box<ExprError> {
    error(format!("the evaluation takes more than the limit of {MAX_STEPS} steps"))
}

#[cold]
fn too_large() -> Box<ExprError> {
    error(format!("the result is larger than the limit of {MAX_VALUE_SIZE} items"))
}
