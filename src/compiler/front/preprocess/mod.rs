//! C's preprocessor: the directives here, and the rest beside them.

mod conditions;
mod expand;
mod macros;

use super::context::Context;
use super::literals;
use super::options::Options;
use super::token::{PRAGMA, PRAGMA_END, Token, spelling};
use super::tree::{Obstacle, Place};
use crate::spec::source::lines::{Lexeme, lines};
use macros::Macro;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

struct Preprocessor<'a, 'e> {
    context: &'a mut Context<'e>,
    /// `None` after an `#undef`, which leaves the driver no say.
    macros: HashMap<Rc<str>, Option<Rc<Macro>>>,
    /// The macros whose expansions are being read.
    expanding: HashSet<Rc<str>>,
    open: Vec<Conditional>,
    /// The file of the last `#line`, and what it adds to a physical line's number.
    origin: (Arc<str>, i64),
    /// The code that waits to be expanded, since a macro's operands may span lines.
    pending: Vec<Token>,
    code: Vec<Token>,
    is_in_condition: bool,
    nesting: usize,
    spent: usize,
}

struct Conditional {
    is_active: bool,
    /// No later branch can be taken.
    is_settled: bool,
}

pub(super) fn run(source: &str, context: &mut Context<'_>) -> Result<Vec<Token>, Obstacle> {
    let mut preprocessor = Preprocessor {
        context,
        macros: HashMap::new(),
        expanding: HashSet::new(),
        open: Vec::new(),
        origin: ("the source".into(), 0),
        pending: Vec::new(),
        code: Vec::new(),
        is_in_condition: false,
        nesting: 0,
        spent: 0,
    };
    preprocessor.define_given()?;
    // The trigraph of a backslash would join two lines, even in a comment.
    let spliced = source.lines().position(|line| line.trim_end().ends_with("??/"));
    let lines = lines(source);
    for (index, line) in lines.iter().enumerate() {
        let tokens = line.iter().map(|lexeme| Token::of(lexeme, &preprocessor.place(lexeme)));
        let tokens: Vec<Token> = tokens.collect();
        let is_respelt = matches!(words(line)[..], ["%", ":", ..] | ["?", "?", ..])
            || spliced.is_some_and(|spliced| line[0].line as usize > spliced);
        if is_respelt && !preprocessor.context.is_lenient() {
            return Err(tokens[0].at.obstacle("trigraphs and digraphs are not read"));
        } else if tokens[0].is("#") {
            let before = index.checked_sub(1).map(|before| &lines[before][..]);
            let is_default = gives_default(before, line, lines.get(index + 1));
            preprocessor.directive(&tokens, line[line.len() - 1].line, is_default)?;
        } else if preprocessor.is_active() {
            preprocessor.pending.extend(tokens);
        }
    }
    preprocessor.flush()?;
    Ok(preprocessor.code)
}

fn words(line: &[Lexeme]) -> Vec<&str> {
    line.iter().map(|lexeme| lexeme.text.as_str()).collect()
}

/// Whether `line` gives a macro its default. It must be alone under its `#ifndef`, since setting
/// the macro would hide whatever else is there.
fn gives_default(before: Option<&[Lexeme]>, line: &[Lexeme], after: Option<&Vec<Lexeme>>) -> bool {
    let is_last =
        after.is_some_and(|after| matches!(words(after)[..], ["#", "endif" | "else", ..]));
    match before.map(words).unwrap_or_default()[..] {
        ["#", "ifndef", name]
        | ["#", "if", "!", "defined", name]
        | ["#", "if", "!", "defined", "(", name, ")"] => {
            is_last && line.get(2).is_some_and(|defined| defined.text == name)
        }
        _ => false,
    }
}

impl Preprocessor<'_, '_> {
    fn place(&self, lexeme: &Lexeme) -> Place {
        let line = (i64::from(lexeme.line) + self.origin.1).try_into().unwrap_or(0);
        Place { file: self.origin.0.clone(), line }
    }

    fn is_active(&self) -> bool {
        self.open.last().is_none_or(|conditional| conditional.is_active)
    }

    fn define_given(&mut self) -> Result<(), Obstacle> {
        let (at, environment) = (Options::place(), self.context.environment);
        let defines =
            environment.defines.iter().map(|(name, text)| (name.clone(), Some(text.clone())));
        for (name, text) in self.context.options.macros.clone().into_iter().chain(defines) {
            match text {
                Some(text) => {
                    self.define(&Token::all_of(&format!("{name} {text}"), &at), false, &at)?
                }
                None => drop(self.macros.insert(name.into(), None)),
            }
        }
        for (name, &value) in &environment.symbols {
            self.macros.insert(name.as_str().into(), Some(Rc::new(Macro::symbol(value, &at))));
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Obstacle> {
        let pending = std::mem::take(&mut self.pending);
        let code = self.expand(pending)?;
        self.code.extend(code);
        Ok(())
    }

    fn directive(
        &mut self,
        line: &[Token],
        last_line: u32,
        is_default: bool,
    ) -> Result<(), Obstacle> {
        let [Token { at, .. }, name, rest @ ..] = line else { return Ok(()) };
        match &*name.text {
            "if" | "ifdef" | "ifndef" => {
                let is_reached = self.is_active();
                let is_active = is_reached && self.holds(name, rest)?;
                self.open.push(Conditional { is_active, is_settled: is_active || !is_reached });
            }
            "else" | "elif" | "elifdef" | "elifndef" => {
                let open = self.open.pop().ok_or_else(|| at.obstacle("this has no `#if`"))?;
                let is_active = !open.is_settled && (name.is("else") || self.holds(name, rest)?);
                self.open.push(Conditional { is_active, is_settled: open.is_settled || is_active });
            }
            "endif" => drop(self.open.pop()),
            _ if !self.is_active() => {}
            "define" => {
                self.flush()?;
                let defined = self.define(rest, is_default, at);
                self.unless_lenient(defined)?;
            }
            "undef" => {
                self.flush()?;
                self.macros.extend(rest.first().map(|name| (name.text.clone(), None)));
            }
            "line" => self.restate(rest, last_line),
            "error" => self.context.findings.errors.push((at.clone(), spelling(rest))),
            "warning" => {}
            "pragma" => {
                let pragma = self.pragma(rest, at)?;
                self.pending.extend(pragma);
            }
            // What another preprocessor left of a `#line`.
            number if literals::integer(number).is_some() => self.restate(&line[1..], last_line),
            other => self.unless_lenient(Err(at.obstacle(format!("`#{other}` is not read"))))?,
        }
        Ok(())
    }

    fn unless_lenient(&self, result: Result<(), Obstacle>) -> Result<(), Obstacle> {
        if self.context.is_lenient() { Ok(()) } else { result }
    }

    /// Follows the `#line` that ends on the physical line `last_line`.
    fn restate(&mut self, operands: &[Token], last_line: u32) {
        if let Some(Ok(number)) = operands.first().map(|number| number.text.parse::<u32>()) {
            self.origin.1 = i64::from(number) - i64::from(last_line) - 1;
        }
        if let Some(name) = operands.get(1).and_then(|name| literals::bytes(&name.text)) {
            self.origin.0 = String::from_utf8_lossy(&name).into();
        }
    }

    /// A pragma as tokens for the parser. Macros are expanded only in those that unroll a loop.
    fn pragma(&mut self, words: &[Token], at: &Place) -> Result<Vec<Token>, Obstacle> {
        let first = words.first().map_or("", |first| &first.text);
        if matches!(first, "push_macro" | "pop_macro" | "pack") {
            self.unless_lenient(Err(at.obstacle(format!("`#pragma {first}` is not read"))))?;
        }
        let unrolls = first == "unroll" || spelling(words).starts_with("clang loop");
        if unrolls && let [_, name] | [_, _, name, _] = words {
            self.note_unrolling(&name.text);
        }
        let words = words
            .iter()
            .enumerate()
            .map(|(place, word)| Token { is_final: !unrolls || place == 0, ..word.clone() });
        let [start, end] = [PRAGMA, PRAGMA_END].map(|mark| Token::new(mark, at));
        Ok([start].into_iter().chain(words).chain([end]).collect())
    }

    fn note_unrolling(&mut self, name: &str) {
        if self.is_users(name) {
            if self.find(name).is_none() {
                self.context.findings.defaults.insert(name.into(), vec!["1".into()]);
            }
            self.context.findings.unrolling.insert(name.into());
        }
    }
}
