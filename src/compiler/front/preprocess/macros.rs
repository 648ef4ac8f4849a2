//! Macros' definitions.

use super::Preprocessor;
use crate::compiler::front::literals;
use crate::compiler::front::token::Token;
use crate::compiler::front::tree::{Obstacle, Place};
use crate::text::c::is_identifier;
use std::rc::Rc;

pub(super) struct Macro {
    /// `None` if it takes no brackets.
    pub formals: Option<Vec<Rc<str>>>,
    /// Its last formal takes all further operands.
    pub is_variadic: bool,
    pub body: Vec<Token>,
    /// Its value, if it stays a name.
    pub symbol: Option<i32>,
    /// A build may set it to something else.
    pub is_default: bool,
}

impl Macro {
    pub fn symbol(value: i32, at: &Place) -> Macro {
        let body = vec![Token::new(&value.to_string(), at)];
        Macro { formals: None, is_variadic: false, body, symbol: Some(value), is_default: true }
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn find(&self, name: &str) -> Option<Rc<Macro>> {
        self.macros.get(name)?.clone()
    }

    /// Whether a lenient reading takes a macro for the user's to set, and not the compiler's.
    pub(super) fn is_users(&self, name: &str) -> bool {
        is_identifier(name)
            && self.context.may_be_set(name)
            && !["_", "cl_", "CL_", "FP_FAST"].iter().any(|prefix| name.starts_with(prefix))
    }

    /// `line` is what follows `#define`.
    pub(super) fn define(
        &mut self,
        line: &[Token],
        is_default: bool,
        at: &Place,
    ) -> Result<(), Obstacle> {
        let named = line.split_first().filter(|(name, _)| is_identifier(&name.text));
        let (name, mut body) = named.ok_or_else(|| at.obstacle("this macro has no name"))?;
        let (mut formals, mut is_variadic) = (None, false);
        if body.first().is_some_and(|open| open.is("(") && open.is_attached) {
            let unread =
                || at.obstacle(format!("the parameters of `{}` cannot be read", name.text));
            let close = body.iter().position(|token| token.is(")")).ok_or_else(unread)?;
            let mut names = Vec::new();
            for formal in body[1..close].split(|token| token.is(",")).filter(|_| close > 1) {
                is_variadic = formal.last().is_some_and(|last| last.is("..."));
                names.push(match &formal[..formal.len() - usize::from(is_variadic)] {
                    [] if is_variadic => "__VA_ARGS__".into(),
                    [name] if is_identifier(&name.text) => name.text.clone(),
                    _ => return Err(unread()),
                });
            }
            (formals, body) = (Some(names), &body[close + 1..]);
        }
        let is_default = is_default
            && formals.is_none()
            && !body.is_empty()
            && self.context.may_be_set(&name.text);
        let number = match body {
            [only] => Some(only),
            [open, only, close] if open.is("(") && close.is(")") => Some(only),
            _ => None,
        };
        let number = number.filter(|_| is_default).and_then(|only| literals::integer(&only.text));
        let symbol = number.and_then(|(value, _)| value.try_into().ok());
        self.context.findings.flags.remove(&*name.text);
        let defined = Macro { formals, is_variadic, body: body.into(), symbol, is_default };
        self.macros.insert(name.text.clone(), Some(Rc::new(defined)));
        Ok(())
    }

    /// The tokens of a symbol's value, for a place where its name will not do.
    pub(super) fn fixed(&mut self, token: &Token) -> Vec<Token> {
        let Some(value) = token.symbol else { return vec![token.clone()] };
        self.context.fix(&token.text);
        let mut tokens = Token::all_of(&value.to_string(), &token.at);
        tokens[0].is_attached = token.is_attached;
        tokens
    }
}
