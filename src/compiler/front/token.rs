//! What the preprocessor hands to the parser.

use super::tree::Place;
use crate::spec::source::lines::{Lexeme, lines};
use std::rc::Rc;

/// A pragma's words stand between these two, which no source can spell as one token.
pub(super) const PRAGMA: &str = "#pragma";
pub(super) const PRAGMA_END: &str = "#end";

#[derive(Clone)]
pub(super) struct Token {
    pub text: Rc<str>,
    pub at: Place,
    /// Nothing stands between it and the one before.
    pub is_attached: bool,
    /// It is never expanded, as with a macro's name that was met inside that macro.
    pub is_final: bool,
    /// The value of a macro that stays a name, where a compiler would have expanded it.
    pub symbol: Option<i32>,
}

impl Token {
    pub fn new(text: &str, at: &Place) -> Token {
        Token {
            text: text.into(),
            at: at.clone(),
            is_attached: false,
            is_final: false,
            symbol: None,
        }
    }

    pub fn of(lexeme: &Lexeme, at: &Place) -> Token {
        Token { is_attached: lexeme.is_attached, ..Token::new(&lexeme.text, at) }
    }

    /// The tokens of some text that is no part of a file.
    pub fn all_of(text: &str, at: &Place) -> Vec<Token> {
        lines(text).iter().flatten().map(|lexeme| Token::of(lexeme, at)).collect()
    }

    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }
}

/// Tokens as text, with a space wherever the source had any.
pub(super) fn spelling(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if !text.is_empty() && !token.is_attached {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}
