//! As much of C's lexical grammar as tells code from comments and literals.

use crate::text::c::is_word;
use std::borrow::Cow;
use std::ops::Range;

/// Text without its backslash-newlines, which C removes before it looks for any token.
pub(super) struct Spliced<'a> {
    pub text: Cow<'a, str>,
    /// For each splice: its offset in `text`, and the bytes removed up to and including it.
    cuts: Vec<(usize, usize)>,
}

impl<'a> Spliced<'a> {
    pub fn new(original: &'a str) -> Self {
        let mut text = String::new();
        let mut cuts = Vec::new();
        let mut copied = 0;
        for (at, _) in original.match_indices('\\') {
            if let Some(rest) = original[at + 1..].trim_start_matches(is_blank).strip_prefix('\n') {
                text.push_str(&original[copied..at]);
                copied = original.len() - rest.len();
                cuts.push((text.len(), copied - text.len()));
            }
        }
        let text = match copied {
            0 => Cow::Borrowed(original),
            _ => Cow::Owned(text + &original[copied..]),
        };
        Self { text, cuts }
    }

    /// Where `offset` lies in the original text, before any splice at that very place.
    pub fn original(&self, offset: usize) -> usize {
        let before = self.cuts.partition_point(|&(at, _)| at < offset);
        offset + self.cuts[..before].last().map_or(0, |&(_, removed)| removed)
    }
}

/// Whether the last line of `text` would swallow a line written after it.
pub(super) fn ends_in_splice(text: &str) -> bool {
    text.strip_suffix('\n').is_some_and(|text| text.trim_end_matches(is_blank).ends_with('\\'))
}

/// Compilers accept these between a backslash and its newline.
fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\x0B' | '\x0C' | '\r')
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// An identifier or a number.
    Word,
    /// A string or a character, with its quotes.
    Literal,
    Newline,
    /// A `/*` that nothing closes.
    OpenComment,
    /// Any other single character.
    Mark,
}

#[derive(Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of spliced text. Blanks and comments are passed over.
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(spliced: &'a Spliced<'_>) -> Self {
        Self { text: &spliced.text, at: 0 }
    }

    /// The next token, or a whole `"name"` or `<name>`, in which `\` and `//` mean nothing.
    pub fn header_name(&mut self) -> Option<Token<'a>> {
        let token = self.next()?;
        let close = match token.text.as_bytes() {
            [b'"', ..] => '"',
            b"<" => '>',
            _ => return Some(token),
        };
        let rest = &self.text[token.start + 1..];
        match rest.find([close, '\n']) {
            Some(len) if rest[len..].starts_with(close) => {
                self.at = token.start;
                Some(self.take_token(Kind::Literal, len + 2))
            }
            _ => Some(Token { kind: Kind::Mark, ..token }),
        }
    }

    fn take_token(&mut self, kind: Kind, len: usize) -> Token<'a> {
        let start = self.at;
        self.at += len;
        Token { kind, text: &self.text[start..self.at], start }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let (kind, len) = loop {
            let rest = &self.text[self.at..];
            self.at += match rest.chars().next()? {
                '\n' => break (Kind::Newline, 1),
                '"' | '\'' => break (Kind::Literal, literal_len(rest.as_bytes())),
                '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                '/' if rest.starts_with("/*") => match rest[2..].find("*/") {
                    Some(len) => len + 4,
                    None => break (Kind::OpenComment, rest.len()),
                },
                c if is_blank(c) => 1,
                c if is_word(c) => {
                    break (Kind::Word, rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
                }
                c => break (Kind::Mark, c.len_utf8()),
            };
        };
        Some(self.take_token(kind, len))
    }
}

/// An unclosed literal ends with its line, so an apostrophe in prose under `#if 0` hides no more.
fn literal_len(bytes: &[u8]) -> usize {
    let mut escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            b'\n' => return at,
            _ if byte == bytes[0] && !escaped => return at + 1,
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    bytes.len()
}
