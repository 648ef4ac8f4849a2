//! TOML for a person to read and edit: lines, with comments above them or beside them.
//!
//! `toml_edit` spells every key and value. The lines stay apart, so that a place in the text leads
//! back to the line that it is in.

use std::fmt::{self, Display};
use textwrap::{Options, WordSplitter};
use toml_edit::{InlineTable, Key};

pub(crate) use toml_edit::Value;

const WIDTH: usize = 100;
/// Comments beside lines start after this column, where the line leaves room.
const COMMENT_COLUMN: usize = 48;
const INDENT: &str = "    ";

/// The default is a blank line.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Line {
    pub text: String,
    pub above: String,
    pub beside: String,
}

impl Line {
    /// Text that is TOML already, such as a table's header.
    pub fn verbatim(text: impl Into<String>) -> Line {
        Line { text: text.into(), ..Line::default() }
    }

    pub fn pair(key: &str, value: impl Into<Value>) -> Line {
        Line::verbatim(format!("{} = {}", Key::new(key), value.into()))
    }

    /// An item for [`long_list`].
    pub fn item(value: impl Into<Value>) -> Line {
        Line::verbatim(format!("{INDENT}{},", value.into()))
    }

    pub fn comment(text: impl Into<String>) -> Line {
        Line::default().above(text)
    }

    pub fn above(self, comment: impl Into<String>) -> Line {
        Line { above: comment.into(), ..self }
    }

    /// `comment` must have no line end.
    pub fn beside(self, comment: impl Into<String>) -> Line {
        Line { beside: comment.into(), ..self }
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Line { text, above, beside } = self;
        if !above.is_empty() {
            let start = format!("{}# ", if text.starts_with(INDENT) { INDENT } else { "" });
            let options = Options::new(WIDTH)
                .initial_indent(&start)
                .subsequent_indent(&start)
                .word_splitter(WordSplitter::NoHyphenation)
                .break_words(false);
            // TOML allows no control character in a comment.
            writeln!(f, "{}", textwrap::fill(&above.replace(char::is_control, " "), options))?;
        }
        match &**beside {
            "" if text.is_empty() && !above.is_empty() => Ok(()),
            "" => writeln!(f, "{text}"),
            _ => writeln!(f, "{text:COMMENT_COLUMN$} # {beside}"),
        }
    }
}

pub(crate) fn text<'a>(lines: impl IntoIterator<Item = &'a Line>) -> String {
    lines.into_iter().map(Line::to_string).collect()
}

/// `lines` under a header, unless there are none. Neighbours with the same comment share it.
pub(crate) fn table(header: Line, mut lines: Vec<Line>) -> Vec<Line> {
    if lines.is_empty() {
        return lines;
    }
    for run in lines.chunk_by_mut(|a, b| a.above == b.above) {
        run[1..].iter_mut().for_each(|line| line.above.clear());
    }
    [vec![Line::default(), header], lines].concat()
}

/// A list with one item a line, unless there are none.
pub(crate) fn long_list(key: &str, items: Vec<Line>) -> Vec<Line> {
    if items.is_empty() {
        return items;
    }
    let [open, close] = [format!("{} = [", Key::new(key)), "]".into()].map(Line::verbatim);
    [vec![open], items, vec![close]].concat()
}

pub(crate) fn string(text: impl Display) -> Value {
    text.to_string().into()
}

/// A number in the spelling given, such as `0xff` or `1e-05`.
pub(crate) fn number(spelling: impl Display) -> Value {
    spelling.to_string().parse().unwrap_or_else(|_| string(spelling))
}

pub(crate) fn inline_table<'a>(pairs: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    InlineTable::from_iter(pairs).into()
}

#[cfg(test)]
mod tests;
