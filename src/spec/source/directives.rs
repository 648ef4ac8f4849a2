//! The directives of one file, and its include guard.

use super::lexer::{Kind, Lexer, Spliced, Token};
use std::ops::Range;

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    Include(String),
    /// An `#include` of a macro, or a malformed one.
    IncludeUnknown,
    Once,
    /// Any `#if`. `unless` is the macro when the whole condition is that it is not defined.
    If {
        unless: Option<String>,
    },
    /// `#else` or any `#elif`.
    Else,
    Endif,
    /// `tunable` marks a value such as `16`, which a guard would not be given.
    Define {
        name: String,
        tunable: bool,
    },
    Undef(String),
}

pub(super) struct Directive {
    pub action: Action,
    /// The whole logical line: comments, splices and the final newline too.
    pub line: Range<usize>,
    /// From the `#` to the last token.
    pub span: Range<usize>,
}

pub(super) struct Outline {
    /// Their conditionals are balanced.
    pub directives: Vec<Directive>,
    /// The macro of an `#ifndef` that encloses the whole file and defines it.
    pub guard: Option<String>,
}

/// Something left open or closed twice, which would spill into the neighbouring file once inlined.
pub(super) struct Unbalanced {
    pub span: Range<usize>,
    pub message: &'static str,
}

impl Outline {
    /// `text` must end in a newline that is not spliced.
    pub fn of(text: &str) -> Result<Self, Unbalanced> {
        let spliced = Spliced::new(text);
        let original =
            |span: Range<usize>| spliced.original(span.start)..spliced.original(span.end);
        let mut lexer = Lexer::new(&spliced);
        let mut directives = Vec::new();
        let mut open = Vec::new();
        let mut code_outside = false;
        let mut start = 0;
        let mut tokens = Vec::new();
        while let Some(end) = next_logical_line(&mut lexer, &mut tokens) {
            if end.kind == Kind::OpenComment {
                let span = original(end.start..end.start + 2);
                return Err(Unbalanced { span, message: "this comment is never closed" });
            }
            let line = original(start..end.span().end);
            start = end.span().end;
            let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
                continue;
            };
            let Some(action) = action(&tokens) else {
                code_outside |= open.is_empty();
                continue;
            };
            let span = original(first.start..last.span().end);
            match action {
                Action::Else | Action::Endif if open.is_empty() => {
                    return Err(Unbalanced {
                        span,
                        message: "this directive has no `#if` in its file",
                    });
                }
                Action::If { .. } => open.push(span.clone()),
                Action::Endif => open.truncate(open.len() - 1),
                _ => {}
            }
            directives.push(Directive { action, line, span });
        }
        if let Some(span) = open.pop() {
            return Err(Unbalanced {
                span,
                message: "this conditional has no `#endif` in its file",
            });
        }
        let guard = if code_outside { None } else { guard(&directives) };
        Ok(Self { directives, guard })
    }
}

/// Fills `tokens` with one line's, and returns the token that ended it.
fn next_logical_line<'a>(lexer: &mut Lexer<'a>, tokens: &mut Vec<Token<'a>>) -> Option<Token<'a>> {
    tokens.clear();
    loop {
        let token = match tokens.as_slice() {
            [hash, name] if hash.text == "#" && name.text == "include" => lexer.header_name()?,
            _ => lexer.next()?,
        };
        if matches!(token.kind, Kind::Newline | Kind::OpenComment) {
            return Some(token);
        }
        tokens.push(token);
    }
}

fn action(tokens: &[Token<'_>]) -> Option<Action> {
    if tokens.first()?.text != "#" {
        return None;
    }
    let texts: Vec<&str> = tokens[1..].iter().map(|token| token.text).collect();
    Some(match texts[..] {
        ["include", name, ..]
            if tokens[2].kind == Kind::Literal && name.starts_with(['"', '<']) =>
        {
            Action::Include(name[1..name.len() - 1].to_owned())
        }
        ["include", ..] => Action::IncludeUnknown,
        ["pragma", "once"] => Action::Once,
        ["ifndef", name]
        | ["if", "!", "defined", name]
        | ["if", "!", "defined", "(", name, ")"] => Action::If { unless: Some(name.to_owned()) },
        ["if" | "ifdef" | "ifndef", ..] => Action::If { unless: None },
        ["else" | "elif" | "elifdef" | "elifndef", ..] => Action::Else,
        ["endif", ..] => Action::Endif,
        ["define", name, ref value @ ..] => Action::Define {
            name: name.to_owned(),
            tunable: matches!(value, [number] if number.parse().is_ok_and(|n: u64| n != 1)),
        },
        ["undef", name, ..] => Action::Undef(name.to_owned()),
        _ => return None,
    })
}

fn guard(directives: &[Directive]) -> Option<String> {
    let mut actions =
        directives.iter().map(|d| &d.action).filter(|action| **action != Action::Once);
    let Action::If { unless: Some(guard) } = actions.next()? else {
        return None;
    };
    let mut depth = 1_usize;
    let mut defined = false;
    for action in actions {
        match (action, depth) {
            (_, 0) | (Action::Else, 1) => return None,
            (Action::If { .. }, _) => depth += 1,
            (Action::Endif, _) => depth -= 1,
            (Action::Define { name, tunable: false }, 1) => defined |= name == guard,
            _ => {}
        }
    }
    defined.then(|| guard.clone())
}
