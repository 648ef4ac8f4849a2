//! What went wrong in an expression, and where.

use std::ops::Range;

/// A mistake in an expression's text, or a failure to evaluate it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ExprError {
    /// Bytes of the expression's text, on character boundaries.
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
    /// For a divisor that is 0, the slots that it reads.
    pub divisor: Vec<usize>,
}

/// The error is boxed so that a result is no larger than a value.
pub(super) type Fallible<T> = Result<T, Box<ExprError>>;

/// An error with no place yet: operators and functions see values, and their caller knows the text.
#[cold]
pub(super) fn error(message: impl Into<String>) -> Box<ExprError> {
    Box::new(ExprError { span: 0..0, message: message.into(), hint: None, divisor: Vec::new() })
}

impl ExprError {
    pub(super) fn at(mut self: Box<Self>, span: &Range<usize>) -> Box<Self> {
        self.span = span.clone();
        self
    }

    pub(super) fn with_hint(mut self: Box<Self>, hint: impl Into<String>) -> Box<Self> {
        self.hint = Some(hint.into());
        self
    }
}
