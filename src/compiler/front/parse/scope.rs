//! What each name means where it is used.

use crate::compiler::front::tree::{Obstacle, VariableId};
use crate::compiler::front::types::Qualified;
use std::collections::HashMap;

#[derive(Clone)]
pub(super) enum Meaning {
    Variable(VariableId),
    Enumerator(i32),
    /// A typedef, or a tag under a name such as `struct point`.
    Type(Qualified),
    /// The places of its definitions in the unit.
    Function(Vec<usize>),
    /// It stands in a declaration that could not be read.
    Unread(Obstacle),
}

/// Bodies are read after all that is outside them, so that a call can name a later definition.
#[derive(Default)]
pub(super) struct Scopes {
    /// Each with the place of the token from which it is known.
    file: HashMap<String, (usize, Meaning)>,
    /// The innermost comes last.
    inner: Vec<HashMap<String, Meaning>>,
}

impl Scopes {
    pub fn enter(&mut self) {
        self.inner.push(HashMap::new());
    }

    pub fn leave(&mut self) {
        self.inner.pop();
    }

    /// What a name means at the token with the place `at`.
    pub fn find(&self, name: &str, at: usize) -> Option<&Meaning> {
        self.inner.iter().rev().find_map(|scope| scope.get(name)).or_else(|| {
            self.file.get(name).filter(|(from, _)| *from <= at).map(|(_, meaning)| meaning)
        })
    }

    pub fn find_innermost(&self, name: &str) -> Option<&Meaning> {
        match self.inner.last() {
            Some(scope) => scope.get(name),
            None => self.file.get(name).map(|(_, meaning)| meaning),
        }
    }

    pub fn declare(&mut self, name: &str, meaning: Meaning, at: usize) {
        match self.inner.last_mut() {
            Some(scope) => drop(scope.insert(name.into(), meaning)),
            None => self.declare_in_file(name, meaning, at),
        }
    }

    pub fn declare_in_file(&mut self, name: &str, meaning: Meaning, at: usize) {
        let from = self.file.get(name).map_or(at, |(from, _)| at.min(*from));
        self.file.insert(name.into(), (from, meaning));
    }
}
