//! A fault at a place in a file, shown with its line.

use crate::error::{Error, ErrorKind};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::ops::Range;

/// What is wrong and where. Cheap to make; the file is only needed to show it.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
}

/// A line longer than this is named but not quoted.
const LONGEST_QUOTED_LINE: usize = 400;

impl Diagnostic {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Diagnostic { span, message: message.into(), hint: None }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The message, the file and line, the line's text, and the hint.
    pub fn show(&self, file: &str, text: &str) -> Error {
        let start = (0..=self.span.start.min(text.len())).rfind(|&at| text.is_char_boundary(at));
        let start = start.unwrap_or(0);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let end =
            (self.span.end.clamp(start, line_end)..line_end).find(|&at| text.is_char_boundary(at));
        let number = text[..start].matches('\n').count() + 1;
        let line = &text[line_start..line_end];

        let mut shown = self.message.clone();
        if line.is_empty() || line.len() > LONGEST_QUOTED_LINE {
            shown += &format!("\n --> {file}:{number}");
        } else {
            let marked = start - line_start..end.unwrap_or(line_end) - line_start;
            let snippet = Snippet::source(line)
                .path(file)
                .line_start(number)
                .annotation(AnnotationKind::Primary.span(marked));
            let report =
                Renderer::plain().render(&[Level::ERROR.primary_title("").element(snippet)]);
            // The caller decides whether this is an error or a warning, so the title line goes.
            shown += report.find('\n').map_or("", |at| &report[at..]);
        }
        if let Some(hint) = &self.hint {
            shown += &format!("\nhint: {hint}");
        }
        ErrorKind::Spec.error(shown)
    }
}
