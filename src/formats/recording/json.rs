//! JSON as Python writes it, read one entry at a time so that a file which ends early is of use.

use super::UNKNOWN_FORMAT;
use crate::spec::expr::Value;
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::fmt;

/// An object with one long list of entries in it.
#[derive(Default)]
pub(super) struct Document<'a> {
    /// Every other field.
    pub head: Fields<'a>,
    pub list: Option<List>,
    /// The whole ones, each with its key, or with its number from 1.
    entries: Vec<(String, &'a RawValue)>,
    /// What follows the last whole entry, if the text ends early.
    rest: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) enum List {
    Cache,
    Results,
}

/// An object's fields, in the order of the file.
#[derive(Default)]
pub(super) struct Fields<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Document<'a> {
    pub fn read(text: &'a str) -> Result<Document<'a>, String> {
        Document::scan(text).or_else(|(list, error)| {
            // Half a number or word, such as `1e` or `Infin`, counts as a fault and not as an end.
            let trimmed =
                text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c));
            let is_cut =
                |document: &Document<'_>| document.list.is_some() && document.is_cut_short();
            Document::scan(trimmed).ok().filter(is_cut).ok_or_else(|| match list {
                Some(_) => format!("it is damaged: {error}"),
                None => format!("{UNKNOWN_FORMAT}: {error}"),
            })
        })
    }

    fn scan(text: &'a str) -> Result<Document<'a>, (Option<List>, serde_json::Error)> {
        let mut document = Document::default();
        let mut reader = serde_json::Deserializer::from_str(text);
        match reader.deserialize_map(&mut document).and_then(|()| reader.end()) {
            Ok(()) => Ok(document),
            Err(error) if error.is_eof() => {
                let end = |entry: &str| entry.as_ptr().addr() + entry.len() - text.as_ptr().addr();
                let last = document.entries.last().map(|(_, entry)| entry.get());
                Ok(Document { rest: Some(last.map_or("", |last| &text[end(last)..])), ..document })
            }
            Err(error) => Err((document.list, error)),
        }
    }

    pub fn is_cut_short(&self) -> bool {
        self.rest.is_some()
    }

    /// Reads each whole entry. `field` is one that an entry has exactly once.
    pub fn map_entries<T>(
        &self,
        field: Option<&str>,
        mut read: impl FnMut(&Fields<'a>) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        // An entry that has lost its closing brace takes in the others, and the text seems cut short.
        let mark = field.map(|field| format!("{}:", serde_json::Value::from(field)));
        let is_merged =
            |text: &str| mark.as_ref().is_some_and(|mark| text.matches(mark).count() > 1);
        if self.rest.is_some_and(is_merged) {
            let whole = self.entries.len();
            return Err(format!("it is damaged: its braces do not match after entry {whole}"));
        }
        let entries = self.entries.iter().map(|(key, entry)| {
            let row = match serde_json::from_str(entry.get()) {
                _ if self.is_cut_short() && is_merged(entry.get()) => Err("is not closed".into()),
                Ok(fields) => read(&fields),
                Err(_) => Err("is not an object".into()),
            };
            row.map_err(|why| format!("the entry {key} {why}"))
        });
        entries.collect()
    }
}

impl<'a> Fields<'a> {
    /// `None` if it is missing or of another type.
    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        let (_, raw) = self.0.iter().find(|(known, _)| known == name)?;
        serde_json::from_str(raw.get()).ok()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(known, _)| known == name)
    }

    pub fn values(&self, names: &[String]) -> Result<Vec<Value>, String> {
        let value = |name| self.get(name).ok_or_else(|| format!("has no value for `{name}`"));
        names.iter().map(|name| value(name)).collect()
    }
}

impl<'a> Visitor<'a> for &mut Document<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            self.list = Some(match (name.as_str(), self.list) {
                ("cache", None) => List::Cache,
                ("results", None) => List::Results,
                _ => {
                    self.head.0.push((name, map.next_value()?));
                    continue;
                }
            });
            map.next_value_seed(Entries(&mut self.entries))?;
        }
        Ok(())
    }
}

/// Adds to a list that outlives an error.
struct Entries<'list, 'a>(&'list mut Vec<(String, &'a RawValue)>);

impl<'a> DeserializeSeed<'a> for Entries<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Entries<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(entry) = list.next_element()? {
            self.0.push(((self.0.len() + 1).to_string(), entry));
        }
        Ok(())
    }
}

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(reader: D) -> Result<Self, D::Error> {
        let mut fields = Vec::new();
        reader.deserialize_map(Entries(&mut fields)).map(|()| Fields(fields))
    }
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. They become `null`.
pub(super) fn strict(mut text: &str) -> String {
    let mut strict = String::with_capacity(text.len());
    while let Some(start) = text.find(['"', 'N', 'I', '-']) {
        let (before, rest) = text.split_at(start);
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        let length = word
            .map_or_else(|| if rest.starts_with('"') { string_length(rest) } else { 1 }, str::len);
        strict.extend([before, word.map_or(&rest[..length], |_| "null")]);
        text = &rest[length..];
    }
    strict + text
}

/// Of the JSON string that `text` starts with, quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let end = text.bytes().position(|byte| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'"' && !was_escaped
    });
    end.map_or(text.len(), |end| end + 1)
}
