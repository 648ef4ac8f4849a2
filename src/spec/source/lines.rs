//! A source as lines of whole C tokens, for readers that follow its meaning.

use super::lexer::{Kind, Lexer, Spliced, Token};

const OPERATORS: [&str; 24] = [
    "++", "--", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=",
    "&=", "|=", "^=", "<<=", ">>=", "##", "..", "...",
];

pub(crate) struct Lexeme {
    pub text: String,
    /// Nothing stands between it and the one before, as with the `(` of `#define F(x)`.
    pub is_attached: bool,
    /// The physical line on which it starts, counted from 1.
    pub line: u32,
}

/// The logical lines that hold any token. Comments are left out.
pub(crate) fn lines(source: &str) -> Vec<Vec<Lexeme>> {
    let spliced = Spliced::new(source);
    let (mut lines, mut line, mut end) = (Vec::new(), Vec::<Lexeme>::new(), 0);
    let (mut number, mut counted) = (1, 0);
    // Code that was pasted from a web page has no-break spaces, which compilers take for blanks.
    let is_blank = |token: &Token<'_>| token.kind == Kind::Mark && token.text.trim().is_empty();
    for token in Lexer::new(&spliced).filter(|token| !is_blank(token)) {
        let is_attached = token.start == end && !line.is_empty();
        let start = spliced.original(token.start + 1) - 1;
        number += source[counted..start].matches('\n').count() as u32;
        counted = start;
        end = token.span().end;
        match (token.kind, line.last_mut()) {
            (Kind::Newline | Kind::OpenComment, None) => {}
            (Kind::Newline | Kind::OpenComment, _) => lines.push(std::mem::take(&mut line)),
            (kind, Some(last)) if is_attached && continues(&last.text, kind, token.text) => {
                last.text += token.text;
            }
            _ => line.push(Lexeme { text: token.text.into(), is_attached, line: number }),
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

fn continues(last: &str, kind: Kind, next: &str) -> bool {
    let starts_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    if starts_number(last.strip_prefix('.').unwrap_or(last)) {
        let has_exponent = last.ends_with(['e', 'E', 'p', 'P']);
        return kind == Kind::Word || next == "." || (has_exponent && matches!(next, "+" | "-"));
    }
    (last == "." && starts_number(next))
        || OPERATORS.iter().any(|operator| operator.strip_prefix(last) == Some(next))
}
