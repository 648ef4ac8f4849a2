//! A cursor over tokens, and what has been declared so far.

use super::{Macros, Node, Overridable, Type};
use std::collections::HashMap;

const MOST_DEPTH: usize = 400;

pub(super) struct Parser<'a> {
    tokens: &'a [String],
    pub at: usize,
    /// Of the tree, so each link of a chain such as `a + b + c` counts.
    pub depth: usize,
    /// Typedefs by name, and structs as `struct NAME`.
    pub types: HashMap<String, Type>,
    pub undefined_types: Vec<String>,
    pub constants: Vec<Node>,
    pub macros: Macros,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: &'a [String], macros: Macros) -> Self {
        let chosen = macros.overridable.iter().filter_map(|(name, default)| match default {
            Overridable::Type(default) => {
                Some((name.clone(), Type { chosen_by: Some(name.clone()), ..default.clone() }))
            }
            _ => None,
        });
        let (types, undefined_types, constants) = (chosen.collect(), Vec::new(), Vec::new());
        Parser { tokens, at: 0, depth: 0, types, undefined_types, constants, macros }
    }

    /// Empty beyond the end.
    pub fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", String::as_str)
    }

    pub fn take(&mut self) -> &'a str {
        let token = self.peek(0);
        self.at += 1;
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek(0) == token;
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    pub fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < MOST_DEPTH).then_some(())
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let depth = self.depth;
        let result = self.deepen().and_then(|()| read(self));
        self.depth = depth;
        result
    }

    /// Passes one token, or a whole bracketed group.
    pub fn skip(&mut self) {
        let mut open = 0;
        loop {
            match self.take() {
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" => open -= 1,
                "" => return,
                _ => {}
            }
            if open <= 0 {
                return;
            }
        }
    }

    /// Passes what could not be read, from `start` to its `;` or the end of its braces.
    pub fn recover(&mut self, start: usize) {
        self.at = start;
        loop {
            let is_last = matches!(self.peek(0), ";" | "{" | "}" | "");
            self.skip();
            if is_last || self.peek(0) == "}" {
                return;
            }
        }
    }
}
