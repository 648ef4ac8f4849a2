//! TOML values that know their place, and say so when they are not what was expected.

use crate::spec::expr::Value;
use crate::text::diagnostic::Diagnostic;
use crate::text::{c, suggest};
use std::ops::Range;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(super) type Read<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
pub(super) struct Node<'a>(pub &'a Spanned<DeValue<'a>>);

pub(super) struct Entry<'a> {
    pub key: &'a str,
    pub key_span: Range<usize>,
    pub node: Node<'a>,
}

#[derive(Default)]
pub(super) struct Table<'a> {
    pub entries: Vec<Entry<'a>>,
    pub span: Range<usize>,
}

impl<'a> Node<'a> {
    pub fn span(self) -> Range<usize> {
        self.0.span()
    }

    pub fn fault(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span(), message)
    }

    pub fn mismatch(self, expected: &str) -> Diagnostic {
        self.fault(format!("expected {expected}, found a TOML {}", self.0.get_ref().type_str()))
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.0.get_ref().as_str()
    }

    pub fn string(self) -> Read<&'a str> {
        self.as_str().ok_or_else(|| self.mismatch("a string"))
    }

    pub fn boolean(self) -> Read<bool> {
        self.0.get_ref().as_bool().ok_or_else(|| self.mismatch("true or false"))
    }

    /// The place of its text among some names, in any case.
    pub fn one_of<const N: usize>(self, what: &str, names: [&str; N]) -> Read<usize> {
        let text = self.string()?;
        names.iter().position(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| {
            self.fault(format!("unknown {what} `{text}`")).hint(suggest::hint(text, names))
        })
    }

    pub fn table(self) -> Read<Table<'a>> {
        let table = self.0.get_ref().as_table().ok_or_else(|| self.mismatch("a table"))?;
        Ok(Table::new(table, self.span()))
    }

    /// The items of a list. Anything else stands for a list of itself alone.
    pub fn items(self) -> Vec<Node<'a>> {
        match self.0.get_ref().as_array() {
            Some(items) => items.iter().map(Node).collect(),
            None => vec![self],
        }
    }

    /// The value as written: a string here is text, not an expression.
    pub fn literal(self) -> Read<Value> {
        match self.0.get_ref() {
            DeValue::String(text) => Ok(text.as_ref().into()),
            DeValue::Boolean(truth) => Ok((*truth).into()),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map(Value::Int)
                .map_err(|_| self.fault("this integer is beyond the limit of 64 bits")),
            DeValue::Float(number) => {
                let number = number.as_str().parse::<f64>().ok().filter(|number| !number.is_nan());
                number.map(Value::Float).ok_or_else(|| self.fault("this is not a number"))
            }
            DeValue::Array(items) => {
                let items = items.iter().map(|item| Node(item).literal());
                Ok(Value::List(items.collect::<Read<_>>()?))
            }
            _ => Err(self.mismatch("a number, a boolean or a string")),
        }
    }
}

impl<'a> Table<'a> {
    pub fn new(table: &'a DeTable<'a>, span: Range<usize>) -> Self {
        let entries = table.iter().map(|(key, node)| Entry {
            key: key.get_ref(),
            key_span: key.span(),
            node: Node(node),
        });
        Table { entries: entries.collect(), span }
    }

    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| entry.node)
    }

    /// A key that must be there. `example` is a value that it might have.
    pub fn require(&self, key: &str, example: &str) -> Read<Node<'a>> {
        self.get(key).ok_or_else(|| {
            Diagnostic::new(self.span.clone(), format!("`{key}` is missing"))
                .hint(format!("add, for example, {key} = {example}"))
        })
    }

    /// A table that may be left out.
    pub fn section(&self, key: &str) -> Read<Table<'a>> {
        self.get(key).map_or(Ok(Table::default()), Node::table)
    }

    pub fn allow_only(&self, keys: &[&str]) -> Read<()> {
        match self.entries.iter().find(|entry| !keys.contains(&entry.key)) {
            Some(entry) => Err(entry.unknown("key", keys.iter().copied())),
            None => Ok(()),
        }
    }
}

impl Entry<'_> {
    pub fn fault(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.key_span.clone(), message)
    }

    pub fn unknown<'k>(&self, what: &str, known: impl IntoIterator<Item = &'k str>) -> Diagnostic {
        self.fault(format!("unknown {what} `{}`", self.key)).hint(suggest::hint(self.key, known))
    }

    /// The key, if it can be a name in an expression and in C.
    pub fn identifier(&self) -> Read<String> {
        if c::is_identifier(self.key) {
            return Ok(self.key.into());
        }
        Err(self
            .fault(format!("`{}` cannot be a name", self.key))
            .hint("a name has ASCII letters, digits and `_`, and does not start with a digit"))
    }
}
