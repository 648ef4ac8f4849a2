//! Which macros a source can depend on.

use super::lexer::{Kind, Lexer, Spliced};
use crate::text::c::is_word;
use std::collections::HashSet;

/// `##`, its digraph and its trigraph.
const PASTE: [&str; 3] = ["##", "%:%:", "??=??="];

/// The identifiers and numbers of a source, outside comments and string literals.
#[derive(Clone, Debug, Default)]
pub(crate) struct Words {
    words: HashSet<Box<str>>,
    pastes: bool,
}

impl Words {
    pub(crate) fn of(source: &str) -> Words {
        let spliced = Spliced::new(source);
        let mut words = Words::default();
        let mut literals = Vec::new();
        for token in Lexer::new(&spliced) {
            match token.kind {
                Kind::Word => words.insert(token.text),
                Kind::Literal => literals.push(token.text),
                Kind::Mark => {
                    let rest = &spliced.text[token.start..];
                    words.pastes |= PASTE.iter().any(|paste| rest.starts_with(paste));
                }
                Kind::Newline | Kind::OpenComment => {}
            }
        }
        // `_Pragma("unroll N")` expands `N`, and its string may come from any macro.
        if words.words.contains("_Pragma") {
            literals.into_iter().for_each(|literal| words.add(literal));
        }
        words
    }

    /// Adds a build option or a macro's value. Quotes hide nothing here, because drivers strip
    /// them from an option such as `-DAREA="W * H"`.
    pub(crate) fn add(&mut self, text: &str) {
        self.pastes |= PASTE.iter().any(|paste| text.contains(paste));
        for word in text.split(|c| !is_word(c)).filter(|word| !word.is_empty()) {
            self.insert(word);
        }
    }

    /// Whether the macro `name` can affect the build. A wrong "no" would time one program as
    /// another, while a wrong "yes" only costs a build, so doubt means yes.
    pub(crate) fn may_name(&self, name: &str) -> bool {
        self.words.contains(name)
            || !name.chars().all(is_word)
            || (self.pastes && self.can_paste(name))
    }

    /// The words in sorted order, so that a suggestion drawn from them is the same on every run.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        let mut words: Vec<&str> = self.words.iter().map(AsRef::as_ref).collect();
        words.sort_unstable();
        words.into_iter()
    }

    fn insert(&mut self, word: &str) {
        if !self.words.contains(word) {
            self.words.insert(word.into());
        }
    }

    /// Any digit counts as a piece, since it may be the value of a parameter. `name` is ASCII.
    fn can_paste(&self, name: &str) -> bool {
        let is_piece =
            |piece: &str| self.words.contains(piece) || piece.bytes().all(|b| b.is_ascii_digit());
        let mut joints = vec![0];
        for end in 1..=name.len() {
            if joints.iter().rev().any(|&start| is_piece(&name[start..end])) {
                joints.push(end);
            }
        }
        joints.last() == Some(&name.len())
    }
}

#[cfg(test)]
mod tests;
