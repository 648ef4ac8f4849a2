//! JSON values that know their key, and say it when they are not what was expected.

use crate::error::{ErrorKind, Result};
use crate::spec::expr::Value;
use crate::text::{file, suggest};
use serde_json::Value as Json;
use std::fmt::Display;
use std::path::Path;

/// High enough that a file of results, given by mistake, is told for what it is.
const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_T1: usize = 1 << 20;
const MOST_ITEMS: usize = 256;

/// A key that marks another kind of JSON file, and what to say of it.
const OTHER_KINDS: [(&str, &str); 3] = [
    ("\"tune_params_keys\"", "it is a Kernel Tuner cache, which `cltune replay` reads"),
    ("\"winners\"", "it is a cltune profile, which `cltune import` and `cltune best` read"),
    ("\"configuration\"", "it holds T4 results, which `cltune replay` reads"),
];

/// The error starts with the key at fault.
pub(super) type Read<T> = Result<T, String>;

pub(super) fn read(path: &Path) -> Result<Json> {
    let file = path.display();
    let refuse = |why: String| ErrorKind::Spec.error(why);
    let text = file::read(path, LARGEST_FILE)
        .map_err(|error| refuse(format!("cannot read {file}: {error}")))?;
    if !text.contains("\"ConfigurationSpace\"") {
        let other = OTHER_KINDS.iter().find(|(key, _)| text.contains(key));
        let why = other.map_or("it has no `ConfigurationSpace`", |(_, kind)| kind);
        return Err(refuse(format!("{file} is not a spec or a T1 file: {why}")));
    }
    if text.len() > LARGEST_T1 {
        return Err(refuse(format!("{file} is larger than the limit of 1 MiB for a T1 file")));
    }
    serde_json::from_str(&text)
        .map_err(|error| refuse(format!("{file} is not valid JSON: {error}")))
}

/// A value, which is `null` if it is missing.
#[derive(Clone)]
pub(super) struct At<'a> {
    pub json: &'a Json,
    pub key: String,
}

impl<'a> At<'a> {
    pub fn root(json: &'a Json) -> At<'a> {
        At { json, key: String::new() }
    }

    /// A section's name is left out of its members' keys, which are unique without it.
    pub fn get(&self, name: &str) -> At<'a> {
        let key = match &*self.key {
            "" | "ConfigurationSpace" | "KernelSpecification" => name.into(),
            outer => format!("{outer}.{name}"),
        };
        At { json: &self.json[name], key }
    }

    pub fn is_given(&self) -> bool {
        !self.json.is_null()
    }

    pub fn given(self) -> Option<At<'a>> {
        self.is_given().then_some(self)
    }

    /// The items of a list. Any other value stands for a list of itself alone.
    pub fn items(&self) -> Vec<At<'a>> {
        let Some(items) = self.json.as_array() else { return Vec::from_iter(self.clone().given()) };
        let item = |(index, json)| At { json, key: format!("{}[{index}]", self.key) };
        items.iter().enumerate().map(item).collect()
    }

    /// As `items`, for a list whose every item costs time or memory.
    pub fn few_items(&self) -> Read<Vec<At<'a>>> {
        let items = Some(self.items()).filter(|items| items.len() <= MOST_ITEMS);
        items.ok_or_else(|| self.says(format!("it is beyond the limit of {MOST_ITEMS} entries")))
    }

    pub fn says(&self, message: impl Display) -> String {
        format!("{}: {message}", self.key)
    }

    pub fn mismatch(&self, expected: &str) -> String {
        match self.json {
            Json::Null => self.says(format!("it is missing, and must be {expected}")),
            other => self.says(format!("expected {expected}, found {:.60}", other.to_string())),
        }
    }

    pub fn string(&self) -> Read<&'a str> {
        self.json.as_str().ok_or_else(|| self.mismatch("a string"))
    }

    pub fn number(&self) -> Read<f64> {
        let spelt = || self.json.as_str()?.trim().parse().ok().filter(|x: &f64| x.is_finite());
        self.json.as_f64().or_else(spelt).ok_or_else(|| self.mismatch("a number"))
    }

    /// Which of `words` it is, in any case, or `default` if it is missing.
    pub fn choice(
        &self,
        words: &[&'static str],
        default: Option<&'static str>,
    ) -> Read<&'static str> {
        if let Some(default) = default.filter(|_| !self.is_given()) {
            return Ok(default);
        }
        let text = self.json.as_str().ok_or_else(|| self.mismatch(&words.join(" or ")))?.trim();
        words.iter().copied().find(|word| word.eq_ignore_ascii_case(text)).ok_or_else(|| {
            self.says(format!(
                "{text:?} is unknown; {}",
                suggest::hint(text, words.iter().copied())
            ))
        })
    }

    /// The value as written: a string here is text, not an expression.
    pub fn literal(&self) -> Read<Value> {
        match self.json {
            Json::Bool(truth) => Ok((*truth).into()),
            Json::String(text) => Ok(text.as_str().into()),
            Json::Number(number) if number.is_f64() => self.number().map(Value::Float),
            Json::Number(number) => {
                number.as_i64().map(Value::Int).ok_or_else(|| self.mismatch("at most 2^63 - 1"))
            }
            Json::Array(_) => {
                Ok(Value::List(self.items().iter().map(At::literal).collect::<Read<_>>()?))
            }
            _ => Err(self.mismatch("a number, a boolean or a string")),
        }
    }
}
