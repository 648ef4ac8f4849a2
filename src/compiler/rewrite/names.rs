//! Names that clash with nothing.

use crate::spec::source::Words;
use crate::text::c::is_word;
use std::collections::{BTreeMap, BTreeSet};

/// The functions that generated code calls, and that a variable must not hide.
const CALLED: [&str; 13] = [
    "all",
    "any",
    "min",
    "max",
    "fmin",
    "fmax",
    "select",
    "barrier",
    "get_global_id",
    "get_global_size",
    "get_local_id",
    "get_group_id",
    "atomic_add",
];

#[derive(Clone)]
pub struct Names {
    taken: BTreeSet<String>,
}

impl Names {
    pub fn avoiding(taken: impl IntoIterator<Item = String>) -> Names {
        Names { taken: taken.into_iter().chain(CALLED.map(String::from)).collect() }
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        let is_family = ["vload", "vstore", "convert_"].iter().any(|it| wanted.starts_with(it));
        self.fresh_unless(wanted, |name| is_family && name == wanted)
    }

    fn fresh_unless(&mut self, wanted: &str, is_used: impl Fn(&str) -> bool) -> String {
        let (mut name, mut number) = (wanted.to_owned(), 1);
        while is_used(&name) || !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }

    pub fn include(&mut self, taken: impl IntoIterator<Item = String>) {
        self.taken.extend(taken);
    }
}

/// Generated text calls its own macros and variables `$NAME`. This gives each its real name.
pub struct Placeholders {
    names: Names,
    /// Of the user's source, above which the spec's macros stand.
    words: Words,
    given: BTreeMap<String, String>,
}

impl Placeholders {
    pub fn new(names: Names, words: Words) -> Placeholders {
        Placeholders { names, words, given: BTreeMap::new() }
    }

    pub fn name(&mut self, placeholder: &str) -> String {
        let Placeholders { names, words, given } = self;
        let is_macro = placeholder.starts_with(char::is_uppercase);
        let fresh = || names.fresh_unless(placeholder, |name| is_macro && words.may_name(name));
        given.entry(placeholder.into()).or_insert_with(fresh).clone()
    }

    pub fn fill(&mut self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (placeholder, rest) =
                piece.split_at(piece.find(|c| !is_word(c)).unwrap_or(piece.len()));
            filled += &self.name(placeholder);
            filled += rest;
        }
        filled
    }
}
