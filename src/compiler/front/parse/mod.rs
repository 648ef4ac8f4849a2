//! Turns preprocessed tokens into the typed tree.

mod attributes;
mod calls;
mod constant;
mod declarations;
mod expressions;
mod functions;
mod operands;
mod records;
mod scope;
mod specifiers;
mod statements;
mod typing;

use super::context::Context;
use super::token::{PRAGMA, PRAGMA_END, Token};
use super::tree::{Expr, Obstacle, Place, Unit, VariableId};
use crate::text::c::is_identifier;
use attributes::Attributes;
use scope::Scopes;
use std::collections::{BTreeMap, BTreeSet};

/// Of the parser's own calls, and of an expression's tree. It keeps every walk within a thread's stack.
const MOST_DEPTH: usize = 200;

type Read<T> = Result<T, Obstacle>;

struct Parser<'a, 'e> {
    tokens: &'a [Token],
    next: usize,
    depth: usize,
    context: &'a mut Context<'e>,
    unit: Unit,
    scopes: Scopes,
    /// The value of each symbol that has been met.
    symbols: BTreeMap<String, i32>,
    /// The first values of the `const` integers, which compilers take for constants.
    constants: BTreeMap<VariableId, Expr>,
    /// The records that are named, but have no fields yet.
    incomplete: BTreeSet<usize>,
    /// The attributes of the functions that are declared, but not yet defined.
    prototypes: BTreeMap<String, Attributes>,
    /// The place of the function whose body is being read.
    function: usize,
}

pub(super) fn unit(tokens: &[Token], context: &mut Context<'_>) -> Unit {
    let mut parser = Parser::new(tokens, context);
    parser.read_unit();
    parser.name_records();
    parser.unit
}

/// The value of tokens that are one constant expression.
pub(super) fn constant(tokens: &[Token], context: &mut Context<'_>) -> Option<i128> {
    let mut parser = Parser::new(tokens, context);
    let expr = parser.expression().ok().filter(|_| parser.peek(0).is_empty())?;
    parser.value(&expr)
}

impl<'a, 'e> Parser<'a, 'e> {
    fn new(tokens: &'a [Token], context: &'a mut Context<'e>) -> Self {
        let (unit, scopes, symbols, constants, incomplete, prototypes) = Default::default();
        Parser {
            tokens,
            next: 0,
            depth: 0,
            context,
            unit,
            scopes,
            symbols,
            constants,
            incomplete,
            prototypes,
            function: 0,
        }
    }

    /// Empty beyond the end.
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).map_or("", |token| &token.text)
    }

    fn take(&mut self) -> &'a str {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek(0) == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Read<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    /// Takes the next token if it is a name.
    fn name(&mut self) -> Option<&'a str> {
        let token = self.tokens.get(self.next)?;
        (is_identifier(&token.text) && token.symbol.is_none()).then(|| self.take())
    }

    fn place(&self) -> Place {
        self.tokens
            .get(self.next)
            .or(self.tokens.last())
            .map(|token| token.at.clone())
            .unwrap_or_default()
    }

    /// An obstacle at the token that was taken last.
    fn refuse(&self, reason: impl Into<String>) -> Obstacle {
        let last = self.tokens.get(self.next.saturating_sub(1)).or(self.tokens.last());
        last.map(|token| token.at.clone()).unwrap_or_default().obstacle(reason)
    }

    fn unexpected(&self, wanted: &str) -> Obstacle {
        self.place().obstacle(match self.peek(0) {
            "" => format!("the source ends where {wanted} should follow"),
            found => format!("`{found}` stands where {wanted} should"),
        })
    }

    /// Refuses what the tree cannot hold. A lenient reading goes on with `instead`.
    fn refuse_or<T>(&self, reason: impl Into<String>, instead: T) -> Read<T> {
        if self.context.is_lenient() { Ok(instead) } else { Err(self.refuse(reason)) }
    }

    fn too_deep(&self) -> Obstacle {
        self.refuse(format!("the code nests deeper than the limit of {MOST_DEPTH}"))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if self.depth >= MOST_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.scopes.enter();
        let result = read(self);
        self.scopes.leave();
        result
    }

    /// Passes one token, or a whole pragma or bracketed group.
    fn skip(&mut self) {
        let mut open = 0;
        loop {
            match self.take() {
                "(" | "[" | "{" | PRAGMA => open += 1,
                ")" | "]" | "}" | PRAGMA_END => open -= 1,
                "" => return,
                _ => {}
            }
            if open <= 0 {
                return;
            }
        }
    }

    /// Passes what could not be read, from `start` to its `;` or the end of its braces.
    fn recover(&mut self, start: usize) {
        self.next = start;
        loop {
            let is_last = matches!(self.peek(0), ";" | "{" | "}" | "");
            self.skip();
            if is_last || self.peek(0) == "}" {
                return;
            }
        }
    }
}
