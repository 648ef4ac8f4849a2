//! The spec as it is written: TOML lines, each with the T1 key that it came from.

use super::json::At;
use crate::spec::expr::Value;
use crate::text::c::is_identifier;
use crate::text::diagnostic::Diagnostic;
use crate::text::toml::{self, Line};

const HEAD: &str = "Converted from T1 by `cltune init`. Beside each line is the key it came from.";

#[derive(Clone, Default)]
pub(super) struct Document {
    /// The top-level keys, which TOML wants before any table.
    pub top: Vec<Line>,
    pub tables: Vec<Line>,
}

impl At<'_> {
    /// A key of the spec that comes from this one.
    pub fn pair(&self, key: &str, value: impl Into<toml::Value>) -> Line {
        Line::pair(key, value).beside(&self.key)
    }

    /// An item of a list that comes from this key.
    pub fn item(&self, value: impl Into<toml::Value>) -> Line {
        Line::item(value).beside(&self.key)
    }
}

impl Document {
    /// Adds `lines` under a header, unless there are none.
    pub fn table(&mut self, header: &str, lines: Vec<Line>) {
        self.tables.extend(toml::table(Line::verbatim(header), lines));
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        self.top.iter().chain(&self.tables)
    }

    pub fn text(&self) -> String {
        toml::text(self.lines())
    }

    /// A fault in `text`, in terms of the T1 file.
    pub fn explain(&self, fault: &Diagnostic) -> String {
        let mut end = 0;
        let line = self.lines().find(|line| {
            end += line.to_string().len();
            end > fault.span.start
        });
        let key =
            line.filter(|line| !line.beside.is_empty()).map(|line| format!("{}: ", line.beside));
        let hint = fault.hint.as_ref().map(|hint| format!("; {hint}"));
        format!("{}{}{}", key.unwrap_or_default(), fault.message, hint.unwrap_or_default())
    }
}

/// What `cltune init` puts above the document.
pub(super) fn head(edits: &[String], notes: &[String], folder: &str) -> String {
    let mut lines = vec![Line::comment(HEAD)];
    lines.extend(edits.iter().map(|edit| Line::comment(format!("EDIT: {edit}"))));
    lines.extend(notes.iter().map(|note| Line::comment(format!("Note: {note}"))));
    lines.push(Line::default());
    if !folder.is_empty() {
        lines.push(Line::pair("folder", folder).beside("where paths start"));
    }
    toml::text(&lines)
}

pub(super) fn literal(value: &Value) -> toml::Value {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Str(text) => toml::string(text),
        Value::List(items) => items.iter().map(literal).collect(),
        number => toml::number(number),
    }
}

/// An expression, which needs no quotes if it is a number.
pub(super) fn formula(text: &str) -> toml::Value {
    let is_integer = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    let is_float =
        text.parse().is_ok_and(|x: f64| x.is_finite() && Value::Float(x).to_string() == text);
    if is_integer || is_float { toml::number(text) } else { text.into() }
}

/// An expression that can be a factor or a divisor.
pub(super) fn operand(text: &str) -> String {
    if is_identifier(text) || text.parse::<u64>().is_ok() {
        text.into()
    } else {
        format!("({text})")
    }
}
