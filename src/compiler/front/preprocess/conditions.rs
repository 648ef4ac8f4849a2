//! The conditions of `#if` and its like.

use super::Preprocessor;
use crate::compiler::front::token::Token;
use crate::compiler::front::tree::Obstacle;
use crate::compiler::front::{literals, parse};
use crate::text::c::is_identifier;

impl Preprocessor<'_, '_> {
    pub(super) fn holds(
        &mut self,
        directive: &Token,
        condition: &[Token],
    ) -> Result<bool, Obstacle> {
        let holds = match (&*directive.text, condition) {
            ("ifdef" | "elifdef", [name, ..]) => Ok(self.is_defined(&name.text)),
            ("ifndef" | "elifndef", [name, ..]) => Ok(!self.is_defined(&name.text)),
            _ => self.evaluate(directive, condition),
        };
        if self.context.is_lenient() { Ok(holds.unwrap_or(false)) } else { holds }
    }

    pub(super) fn is_defined(&mut self, name: &str) -> bool {
        let is_defined = match self.macros.get(name) {
            Some(known) => known.is_some(),
            None => self.context.driver_defines(name),
        };
        if !is_defined && self.is_users(name) {
            self.context.findings.flags.insert(name.into());
        }
        is_defined
    }

    fn evaluate(&mut self, directive: &Token, condition: &[Token]) -> Result<bool, Obstacle> {
        self.is_in_condition = true;
        let expanded = self.expand(condition.into());
        self.is_in_condition = false;
        let mut numbers = Vec::new();
        for token in expanded? {
            let text = match token.symbol {
                _ if !is_identifier(&token.text) => token.text.to_string(),
                _ if token.is("__LINE__") || token.is("__COUNTER__") => token.text.to_string(),
                _ if token.is("true") || token.is("false") => {
                    u8::from(token.is("true")).to_string()
                }
                Some(value) => {
                    self.note_tested(&token.text, condition);
                    self.context.premises.fixed_symbols.insert(token.text.to_string());
                    value.to_string()
                }
                None if self.macros.contains_key(&token.text) => "0".into(),
                None => {
                    let value = self.context.ask_driver(&token.text);
                    if value.is_none() {
                        self.note_tested(&token.text, condition);
                    }
                    value.unwrap_or(0).to_string()
                }
            };
            numbers.extend(Token::all_of(&text, &token.at).into_iter().map(widened));
        }
        let value = parse::constant(&numbers, self.context);
        value
            .map(|value| value != 0)
            .ok_or_else(|| directive.at.obstacle("this condition cannot be evaluated"))
    }

    fn note_tested(&mut self, name: &str, condition: &[Token]) {
        if !self.is_users(name) {
            return;
        }
        let is_set = self.find(name).is_some() || condition.iter().any(|token| token.is("defined"));
        let findings = &mut self.context.findings;
        if !is_set {
            findings.defaults.insert(name.into(), vec!["0".into()]);
        }
        let numbers = condition.iter().filter_map(|token| literals::integer(&token.text));
        let numbers = numbers.filter_map(|(value, _)| i64::try_from(value).ok());
        findings.structural.entry(name.into()).or_default().extend(numbers);
    }
}

/// In a condition, every integer has the widest type of its sign.
fn widened(token: Token) -> Token {
    if !token.text.starts_with(|first: char| first.is_ascii_digit()) {
        return token;
    }
    Token { text: format!("{}L", token.text.replace(['l', 'L'], "")).into(), ..token }
}
