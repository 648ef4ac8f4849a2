//! A source without its comments and layout.

use super::lexer::{Kind, Lexer, Spliced, Token};
use super::words::Words;
use std::borrow::Cow;

/// What can tell where in which file it stands.
const PLACES: [&str; 7] = [
    "__LINE__",
    "__FILE__",
    "__FILE_NAME__",
    "__INCLUDE_LEVEL__",
    "__builtin_LINE",
    "__builtin_COLUMN",
    "__builtin_FILE",
];

/// Marks that are one token when nothing stands between them.
const PAIRS: [&str; 28] = [
    "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<", ">>", "<=", ">=", "==", "!=",
    "&&", "||", "->", "##", "<:", ":>", "<%", "%>", "%:", ":%", "::", "??",
];

/// Two sources give the same text only if they compile to the same program. Where that is in doubt,
/// it is the source itself. `beside` holds the options and macros that it may be built with.
pub(crate) fn code<'a>(source: &'a str, beside: &str) -> Cow<'a, str> {
    let mut words = Words::of(source);
    words.add(beside);
    let spliced = Spliced::new(source);
    let tokens = Vec::from_iter(Lexer::new(&spliced));
    let has_other_spellings =
        ["??/", "??=", "??'", "%:"].iter().any(|it| spliced.text.contains(it));
    if has_other_spellings || PLACES.iter().any(|place| words.may_name(place)) {
        return source.into();
    }
    let lines = || tokens.split(|token| token.kind == Kind::Newline);
    let has_strings = lines().any(makes_a_string) || beside.contains('#');
    let mut text = String::new();
    let mut before: Option<&Token<'_>> = None;
    for line in lines() {
        let directive = match line {
            [] => continue,
            [first, rest @ ..] => {
                (first.text == "#").then(|| rest.first().map_or("", |it| it.text))
            }
        };
        if directive == Some("line") {
            continue;
        }
        text.extend(directive.map(|_| '\n'));
        for (place, token) in line.iter().enumerate() {
            let is_joined = before.is_some_and(|before| before.span().end == token.start);
            let space_counts = has_strings
                || directive == Some("include")
                || (directive == Some("define") && place == 3 && token.text == "(")
                || may_be_one(&line[..place], token);
            text.extend((!(is_joined && space_counts)).then_some(' '));
            text += token.text;
            before = Some(token);
        }
        text.extend(directive.map(|_| '\n'));
    }
    text.into()
}

/// Whether a macro turns its argument into a string, which keeps the spaces in that.
fn makes_a_string(line: &[Token<'_>]) -> bool {
    let mut runs = line.get(1..).unwrap_or(&[]).chunk_by(|a, b| a.text == "#" && b.text == "#");
    runs.any(|run| run[0].text == "#" && run.len() != 2)
}

/// Whether a token could be part of the one before it, as in `--`, `1.5`, `1e-3` or `L'x'`.
fn may_be_one(earlier: &[Token<'_>], token: &Token<'_>) -> bool {
    let is_sign = |token: &Token<'_>| matches!(token.text, "+" | "-");
    match earlier {
        [] => false,
        [.., last] if last.text == "." || token.text == "." => true,
        [.., last] if last.kind == Kind::Word && token.kind == Kind::Literal => true,
        _ if is_sign(token) && awaits_exponent(earlier) => true,
        [number @ .., last] if is_sign(last) && awaits_exponent(number) => true,
        [.., last] => PAIRS.contains(&&*[last.text, token.text].concat()),
    }
}

/// Whether the tokens end as `1e`, `1.e` and `0x1.8p` do.
fn awaits_exponent(tokens: &[Token<'_>]) -> bool {
    let [earlier @ .., last] = tokens else { return false };
    let is_number = last.text.starts_with(|c: char| c.is_ascii_digit())
        || earlier.last().is_some_and(|it| it.text == ".");
    is_number && last.text.ends_with(['e', 'E', 'p', 'P'])
}

#[cfg(test)]
mod tests;
