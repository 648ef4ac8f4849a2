//! Takes the branches and expands the macros that a build with no options would.
//!
//! An overridable macro that is an integer or an element type stays a name, so that a draft can
//! speak of it.

use super::macros::{Macros, Overridable};
use super::parser::Parser;
use super::tree::{integer, spelt};
use super::types::{Form, Type};
use crate::spec::source::lines::{Lexeme, lines};
use crate::text::c::is_identifier;
use std::collections::HashMap;

const MOST_TOKENS: usize = 4_000_000;
const MOST_NESTING: usize = 100;
/// What nearly every device defines.
const PREDEFINED: [(&str, i64); 8] = [
    ("__OPENCL_VERSION__", 120),
    ("__OPENCL_C_VERSION__", 120),
    ("CL_VERSION_1_0", 100),
    ("CL_VERSION_1_1", 110),
    ("CL_VERSION_1_2", 120),
    ("CL_VERSION_2_0", 200),
    ("__ENDIAN_LITTLE__", 1),
    ("cl_khr_fp64", 1),
];

#[derive(Clone)]
struct Definition {
    formals: Option<Vec<String>>,
    body: Vec<String>,
    default: Option<Overridable>,
}

struct Conditional {
    is_active: bool,
    is_settled: bool,
}

#[derive(Default)]
struct Preprocessor {
    defined: HashMap<String, Definition>,
    open: Vec<Conditional>,
    expanding: Vec<String>,
    nesting: usize,
    spent: usize,
    macros: Macros,
}

pub(super) fn run(
    source: &str,
    given: Option<(&str, i64)>,
) -> Result<(Vec<String>, Macros), String> {
    let mut state = Preprocessor::default();
    for (name, value) in PREDEFINED.into_iter().chain(given) {
        let default = (given == Some((name, value))).then_some(Overridable::Integer(value));
        let body = vec![value.to_string()];
        state.defined.insert(name.into(), Definition { formals: None, body, default });
    }
    let (mut code, mut pending) = (Vec::new(), Vec::new());
    let lines = lines(source);
    for (at, line) in lines.iter().enumerate() {
        if line[0].text == "#" {
            code.extend(state.expand(&std::mem::take(&mut pending), false)?);
            let before = at.checked_sub(1).map(|before| &lines[before][..]);
            state.directive(&line[1..], encloses(before, line, lines.get(at + 1)))?;
        } else if state.is_active() {
            pending.extend(line.iter().map(|lexeme| lexeme.text.clone()));
        }
    }
    code.extend(state.expand(&pending, false)?);
    Ok((code, state.macros))
}

fn words(line: &[Lexeme]) -> Vec<&str> {
    line.iter().map(|lexeme| lexeme.text.as_str()).collect()
}

/// Whether `line` gives a macro its default. It must be alone under its `#ifndef`, since setting
/// the macro would hide whatever else is there.
fn encloses(before: Option<&[Lexeme]>, line: &[Lexeme], after: Option<&Vec<Lexeme>>) -> bool {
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

impl Preprocessor {
    fn is_active(&self) -> bool {
        self.open.last().is_none_or(|conditional| conditional.is_active)
    }

    fn directive(&mut self, line: &[Lexeme], is_default: bool) -> Result<(), String> {
        let words = words(line);
        match words[..] {
            ["if" | "ifdef" | "ifndef", ..] => {
                let is_reached = self.is_active();
                let is_active = is_reached && self.holds(&words)?;
                let is_settled = is_active || !is_reached;
                self.open.push(Conditional { is_active, is_settled });
            }
            ["else" | "elif" | "elifdef" | "elifndef", ..] => {
                let Some(Conditional { is_settled, .. }) = self.open.pop() else { return Ok(()) };
                let is_active = !is_settled && self.holds(&words)?;
                let is_settled = is_settled || is_active;
                self.open.push(Conditional { is_active, is_settled });
            }
            ["endif", ..] => drop(self.open.pop()),
            _ if !self.is_active() => {}
            ["define", name, ref rest @ ..] => {
                let takes_operands = rest.first() == Some(&"(") && line[2].is_attached;
                self.define(name, rest, takes_operands, is_default);
            }
            ["undef", name] => drop(self.defined.remove(name)),
            ["error", ref message @ ..] => self.macros.errors.push(message.join(" ")),
            ["pragma", "unroll", name] | ["pragma", "unroll", "(", name, ")"] if is_users(name) => {
                self.expand(&[name.into()], false)?;
                if !self.defined.contains_key(name) {
                    self.macros.overridable.insert(name.into(), Overridable::Integer(1));
                }
                self.macros.unrolling.insert(name.into());
            }
            _ => {}
        }
        Ok(())
    }

    fn define(&mut self, name: &str, rest: &[&str], takes_operands: bool, is_default: bool) {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        let close = rest.iter().position(|&word| word == ")").filter(|_| takes_operands);
        let formals = close.map(|close| owned(&rest[..close]));
        let formals =
            formals.map(|all| all.into_iter().filter(|word| is_identifier(word)).collect());
        let body = &rest[close.map_or(0, |close| close + 1)..];
        let default = match body {
            _ if !is_default || takes_operands || !is_identifier(name) || spelt(name) != name => {
                None
            }
            [] => None,
            [only] | ["(", only, ")"] => integer(only)
                .map(Overridable::Integer)
                .or(Type::built_in(only).filter(|t| t.form == Form::Scalar).map(Overridable::Type))
                .or(Some(Overridable::Tokens((*only).into()))),
            _ => Some(Overridable::Tokens(body.join(" "))),
        };
        self.macros.flags.remove(name);
        self.defined.insert(name.into(), Definition { formals, body: owned(body), default });
    }

    fn is_defined(&mut self, name: &str) -> bool {
        let is_defined = self.defined.contains_key(name);
        if !is_defined && is_users(name) {
            self.macros.flags.insert(name.into());
        }
        is_defined
    }

    fn holds(&mut self, directive: &[&str]) -> Result<bool, String> {
        let mut rest = match directive {
            ["ifdef" | "elifdef", name, ..] => return Ok(self.is_defined(name)),
            ["ifndef" | "elifndef", name, ..] => return Ok(!self.is_defined(name)),
            ["if" | "elif", rest @ ..] => rest,
            _ => return Ok(true),
        };
        let mut tokens = Vec::new();
        loop {
            let (token, after) = match rest {
                ["defined", "(", name, ")", after @ ..] | ["defined", name, after @ ..] => {
                    (u8::from(self.is_defined(name)).to_string(), after)
                }
                [word, after @ ..] => ((*word).to_owned(), after),
                [] => break,
            };
            tokens.push(token);
            rest = after;
        }
        let numbers: Vec<i64> = directive.iter().filter_map(|word| integer(word)).collect();
        for name in self.expand(&tokens, false)?.into_iter().filter(|word| is_users(word)) {
            if !self.defined.contains_key(&name) && !directive.contains(&"defined") {
                self.macros.overridable.insert(name.clone(), Overridable::Integer(0));
            }
            self.macros.structural.entry(name).or_default().extend(&numbers);
        }
        let tokens = self.expand(&tokens, true)?;
        Ok(Parser::new(&tokens, Macros::default()).constant().is_some_and(|value| value != 0))
    }

    fn expand(&mut self, tokens: &[String], fully: bool) -> Result<Vec<String>, String> {
        self.spent += tokens.len();
        if self.spent > MOST_TOKENS || self.nesting > MOST_NESTING {
            return Err(format!(
                "its macros pass the limit of {MOST_TOKENS} tokens or {MOST_NESTING} levels"
            ));
        }
        self.nesting += 1;
        let mut out = Vec::new();
        // Reversed, so that an expansion can hand back a name whose operands follow it.
        let mut input: Vec<String> = tokens.iter().rev().cloned().collect();
        while let Some(name) = input.pop() {
            let found = self.defined.get(&name).filter(|_| !self.expanding.contains(&name));
            let Some(Definition { formals, body, default }) = found.cloned() else {
                out.push(name);
                continue;
            };
            let stays = matches!(default, Some(Overridable::Integer(_) | Overridable::Type(_)));
            self.macros.overridable.extend(default.map(|default| (name.clone(), default)));
            if (stays && !fully) || (formals.is_some() && input.last().is_none_or(|t| t != "(")) {
                out.push(name);
                continue;
            }
            let operands = formals.as_ref().map(|_| operands(&mut input)).unwrap_or_default();
            let body = self.substitute(&body, &formals.unwrap_or_default(), &operands, fully)?;
            self.expanding.push(name.clone());
            let mut expansion = self.expand(&body, fully)?;
            self.expanding.pop();
            input.extend(expansion.pop_if(|last| {
                *last != name && self.defined.get(last).is_some_and(|d| d.formals.is_some())
            }));
            out.extend(expansion);
        }
        self.nesting -= 1;
        Ok(out)
    }

    fn substitute(
        &mut self,
        body: &[String],
        formals: &[String],
        operands: &[Vec<String>],
        fully: bool,
    ) -> Result<Vec<String>, String> {
        let mut out: Vec<String> = Vec::new();
        for (at, word) in body.iter().enumerate().filter(|(_, word)| *word != "##") {
            let is_joined = at > 0 && body[at - 1] == "##";
            let is_pasted = is_joined || body.get(at + 1).is_some_and(|next| next == "##");
            let operand = formals.iter().position(|formal| formal == word);
            let mut tokens = match operand.and_then(|index| operands.get(index)) {
                Some(operand) if is_pasted => operand.iter().map(|t| self.pasted(t)).collect(),
                Some(operand) => self.expand(operand, fully)?,
                None => vec![word.clone()],
            }
            .into_iter();
            if let Some(last) = out.last_mut().filter(|_| is_joined) {
                last.extend(tokens.next());
                self.spent += last.len();
            }
            self.spent += tokens.len();
            out.extend(tokens);
        }
        Ok(out)
    }

    /// A macro that stayed a name must show its value to be pasted.
    fn pasted(&mut self, token: &str) -> String {
        let Some(Definition { body, default: Some(_), .. }) = self.defined.get(token) else {
            return token.into();
        };
        self.macros.structural.entry(token.into()).or_default();
        body.concat()
    }
}

/// Takes a bracketed list from the end of reversed tokens.
fn operands(input: &mut Vec<String>) -> Vec<Vec<String>> {
    let (mut operands, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
    input.pop();
    while let Some(token) = input.pop() {
        match (token.as_str(), depth) {
            (")", 0) => break,
            (",", 0) => operands.push(std::mem::take(&mut current)),
            (text, _) => {
                depth += i32::from(text == "(") - i32::from(text == ")");
                current.push(token);
            }
        }
    }
    operands.push(current);
    operands
}

/// Whether a macro is the user's to set, and not the compiler's.
fn is_users(name: &str) -> bool {
    is_identifier(name)
        && spelt(name) == name
        && !["_", "cl_", "CL_", "FP_FAST"].iter().any(|prefix| name.starts_with(prefix))
}
