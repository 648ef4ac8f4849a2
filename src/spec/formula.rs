//! An expression in a spec: its place in the file, and all that it depends on.

use super::expr::{Expr, ExprError};
use crate::text::diagnostic::Diagnostic;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub expr: Expr,
    pub text: String,
    pub span: Range<usize>,
    /// Where `text` starts in the file, unless TOML escapes make it differ from what stands there.
    pub(super) text_start: Option<usize>,
    /// The derived values that it needs, each after those that it needs in turn.
    pub derived: Vec<usize>,
    /// The parameters that it reads, directly or through derived values, in order.
    pub parameters: Vec<usize>,
    pub reads_sizes: bool,
}

impl Formula {
    /// A part of its expression, to be evaluated after these derived values. It has no text yet,
    /// and is not linked to parameters.
    pub fn part(&self, expr: Expr, derived: Vec<usize>) -> Formula {
        Formula {
            expr,
            text: String::new(),
            span: self.span.clone(),
            text_start: self.text_start,
            derived,
            parameters: Vec::new(),
            reads_sizes: false,
        }
    }

    pub fn fault(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span.clone(), message)
    }

    pub fn locate(&self, error: ExprError) -> Diagnostic {
        let span = self
            .text_start
            .map_or(self.span.clone(), |start| start + error.span.start..start + error.span.end);
        Diagnostic { span, message: error.message, hint: error.hint }
    }
}
