//! The spec as it is written: TOML lines, each with the T1 key that it came from.

use super::json::At;
use crate::compiler::draft::write::{comment, list, quoted};
use crate::spec::expr::Value;
use crate::text::c::is_identifier;
use crate::text::diagnostic::Diagnostic;

/// Keys are lined up after this column, where the line leaves room.
const KEY_COLUMN: usize = 48;

#[derive(Clone, Default)]
pub(super) struct Document {
    /// The top-level keys, which TOML wants before any table.
    pub top: Lines,
    pub tables: Lines,
}

/// Each line's text, and its T1 key, which may be empty.
#[derive(Clone, Default)]
pub(super) struct Lines(Vec<(String, String)>);

impl Lines {
    pub fn plain(&mut self, text: impl Into<String>) {
        self.0.push((text.into(), String::new()));
    }

    pub fn from(&mut self, at: &At<'_>, text: String) {
        self.0.push((text, at.key.clone()));
    }

    pub fn append(&mut self, lines: Lines) {
        self.0.extend(lines.0);
    }

    /// Adds `lines` under a header, unless there are none.
    pub fn table(&mut self, header: &str, lines: Lines) {
        if !lines.0.is_empty() {
            self.plain(format!("\n{header}"));
            self.append(lines);
        }
    }

    /// Adds a list with one item a line, unless there are none.
    pub fn list(&mut self, name: &str, items: Lines) {
        if !items.0.is_empty() {
            self.plain(format!("{name} = ["));
            self.0.extend(items.0.into_iter().map(|(item, key)| (format!("    {item},"), key)));
            self.plain("]");
        }
    }
}

impl Document {
    fn lines(&self) -> impl Iterator<Item = (String, &str)> {
        self.top.0.iter().chain(&self.tables.0).map(|(text, key)| match &**key {
            "" => (format!("{text}\n"), ""),
            key => (format!("{text:KEY_COLUMN$} # {key}\n"), key),
        })
    }

    pub fn text(&self) -> String {
        self.lines().map(|(line, _)| line).collect()
    }

    /// A fault in `text`, in terms of the T1 file.
    pub fn explain(&self, fault: &Diagnostic) -> String {
        let mut end = 0;
        let line = self.lines().find(|(line, _)| {
            end += line.len();
            end > fault.span.start
        });
        let key = line.filter(|(_, key)| !key.is_empty()).map(|(_, key)| format!("{key}: "));
        let hint = fault.hint.as_ref().map(|hint| format!("; {hint}"));
        format!("{}{}{}", key.unwrap_or_default(), fault.message, hint.unwrap_or_default())
    }
}

/// What `cltune init` puts above the document.
pub(super) fn head(edits: &[String], notes: &[String], folder: &str) -> String {
    let mut text = comment(
        "Converted from T1 by `cltune init`. Beside each line is the key it came from.",
        "",
    );
    text.extend(edits.iter().map(|edit| comment(&format!("EDIT: {edit}"), "")));
    text.extend(notes.iter().map(|note| comment(&format!("Note: {note}"), "")));
    text += "\n";
    if !folder.is_empty() {
        text += &format!(
            "{:KEY_COLUMN$} # where paths start\n",
            format!("folder = {}", quoted(folder))
        );
    }
    text
}

pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Str(text) => quoted(text),
        Value::List(items) => list(items.iter().map(literal)),
        number => number.to_string(),
    }
}

/// An expression, which needs no quotes if it is a number.
pub(super) fn formula(text: &str) -> String {
    let is_integer = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    let is_float =
        text.parse().is_ok_and(|x: f64| x.is_finite() && Value::Float(x).to_string() == text);
    if is_integer || is_float { text.into() } else { quoted(text) }
}

/// An expression that can be a factor or a divisor.
pub(super) fn operand(text: &str) -> String {
    if is_identifier(text) || text.parse::<u64>().is_ok() {
        text.into()
    } else {
        format!("({text})")
    }
}
