//! Replaces macros, and scans what they give for more.

use super::Preprocessor;
use super::macros::Macro;
use crate::compiler::front::context::Context;
use crate::compiler::front::literals;
use crate::compiler::front::token::{Token, spelling};
use crate::compiler::front::tree::{Obstacle, Place};
use std::rc::Rc;

/// Tokens that are read or made, and bytes that are pasted or quoted.
const MOST_WORK: usize = 4_000_000;
/// Of macros in the operands of macros.
const MOST_NESTING: usize = 100;

enum Item {
    Token(Token),
    /// From here on, this macro may be expanded again.
    End(Rc<str>),
}

/// What is still to be scanned, with the next item last.
type Input = Vec<Item>;

impl Preprocessor<'_, '_> {
    pub(super) fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Obstacle> {
        let mut input: Input = tokens.into_iter().rev().map(Item::Token).collect();
        let mut output = Vec::new();
        let scanned = self.scan(&mut input, &mut output);
        while self.next(&mut input).is_some() {}
        scanned.map(|()| output)
    }

    fn spend(&mut self, work: usize, at: &Place) -> Result<(), Obstacle> {
        self.spent += work;
        if self.spent > MOST_WORK || self.nesting > MOST_NESTING {
            let limits = format!("{MOST_WORK} tokens or {MOST_NESTING} levels");
            return Err(at.obstacle(format!("the macros pass the limit of {limits}")));
        }
        Ok(())
    }

    fn next(&mut self, input: &mut Input) -> Option<Token> {
        loop {
            match input.pop()? {
                Item::End(name) => drop(self.expanding.remove(&name)),
                Item::Token(mut token) => {
                    token.is_final |= self.expanding.contains(&token.text);
                    return Some(token);
                }
            }
        }
    }

    fn eat(&mut self, input: &mut Input, text: &str) -> bool {
        let Some(token) = self.next(input) else { return false };
        let is_it = token.is(text);
        input.extend((!is_it).then_some(Item::Token(token)));
        is_it
    }

    fn scan(&mut self, input: &mut Input, output: &mut Vec<Token>) -> Result<(), Obstacle> {
        while let Some(token) = self.next(input) {
            self.spend(1, &token.at)?;
            if token.is_final {
                output.push(token);
                continue;
            }
            let Some(found) = self.find(&token.text) else {
                output.extend(self.special(token, input)?);
                continue;
            };
            if found.is_default && self.context.is_lenient() {
                let body = found.body.iter().map(|token| token.text.to_string()).collect();
                self.context.findings.defaults.insert(token.text.to_string(), body);
            }
            if found.symbol.is_some() {
                output.push(Token { symbol: found.symbol, is_final: true, ..token });
            } else if found.formals.is_some() && !self.eat(input, "(") {
                output.push(token);
            } else {
                let operands = match &found.formals {
                    Some(formals) => {
                        self.operands(&token, formals.len(), found.is_variadic, input)?
                    }
                    None => Vec::new(),
                };
                let mut body = self.substitute(&found, &operands, &token.at)?;
                body.iter_mut().take(1).for_each(|first| first.is_attached = token.is_attached);
                self.expanding.insert(token.text.clone());
                input.push(Item::End(token.text));
                input.extend(body.into_iter().rev().map(Item::Token));
            }
        }
        Ok(())
    }

    /// What stands for a token that is none of the source's macros.
    fn special(&mut self, token: Token, input: &mut Input) -> Result<Option<Token>, Obstacle> {
        let at = &token.at;
        if self.nesting == 0 && self.is_in_condition && token.is("defined") {
            let is_bracketed = self.eat(input, "(");
            let name = self.next(input).filter(|_| !is_bracketed || self.eat(input, ")"));
            let name = name.ok_or_else(|| at.obstacle("`defined` needs a name"))?;
            return Ok(Some(Token::new(if self.is_defined(&name.text) { "1" } else { "0" }, at)));
        }
        if self.nesting == 0 && token.is("_Pragma") && self.eat(input, "(") {
            let operand = self.operands(&token, 1, true, input)?.concat();
            let text = literals::bytes(&spelling(&self.expand_operand(&operand, at)?));
            let text = text.ok_or_else(|| at.obstacle("`_Pragma` needs a string"))?;
            let pragma = self.pragma(&Token::all_of(&String::from_utf8_lossy(&text), at), at)?;
            input.extend(pragma.into_iter().rev().map(Item::Token));
            return Ok(None);
        }
        if Context::is_predefined(&token.text)
            && !self.macros.contains_key(&token.text)
            && let Some(value) = self.context.ask_driver(&token.text)
        {
            return Ok(Some(Token { text: value.to_string().into(), ..token }));
        }
        Ok(Some(token))
    }

    /// Reads up to the closing bracket, and gives `count` operands.
    fn operands(
        &mut self,
        name: &Token,
        count: usize,
        is_variadic: bool,
        input: &mut Input,
    ) -> Result<Vec<Vec<Token>>, Obstacle> {
        let fault = |what: &str| name.at.obstacle(format!("the macro `{}` {what}", name.text));
        let (mut operands, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.next(input).ok_or_else(|| fault("lacks its closing bracket"))?;
            self.spend(1, &name.at)?;
            match (&*token.text, depth) {
                (")", 0) => break,
                (",", 0) if !is_variadic || operands.len() + 1 < count => {
                    operands.push(std::mem::take(&mut current));
                }
                (text, _) => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
        if count > 0 || !current.is_empty() {
            operands.push(current);
        }
        let is_right = operands.len() == count || (is_variadic && operands.len() + 1 == count);
        if !is_right && !self.context.is_lenient() {
            return Err(fault(&format!("takes {count} operands, and has {}", operands.len())));
        }
        operands.resize(count, Vec::new());
        Ok(operands)
    }

    fn expand_operand(&mut self, operand: &[Token], at: &Place) -> Result<Vec<Token>, Obstacle> {
        self.nesting += 1;
        let expanded = self.spend(0, at).and_then(|()| self.expand(operand.into()));
        self.nesting -= 1;
        expanded
    }

    fn substitute(
        &mut self,
        found: &Macro,
        operands: &[Vec<Token>],
        at: &Place,
    ) -> Result<Vec<Token>, Obstacle> {
        let formal = |token: &Token| found.formals.as_ref()?.iter().position(|name| token.is(name));
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; operands.len()];
        let mut output: Vec<Token> = Vec::new();
        let mut body = found.body.iter().peekable();
        // Whether a `##` came just before, and whether what stands on its left is empty.
        let (mut is_joined, mut is_left_empty) = (false, true);
        while let Some(token) = body.next() {
            if token.is("##") {
                is_joined = true;
                continue;
            }
            let quoted = body.next_if(|next| token.is("#") && formal(next).is_some());
            let is_pasted = is_joined || body.peek().is_some_and(|next| next.is("##"));
            let mut piece = match (quoted.and_then(formal), formal(token)) {
                (Some(place), _) => vec![self.quote(&operands[place], at)?],
                (_, Some(place)) if is_pasted => operands[place].clone(),
                (_, Some(place)) => match &expanded[place] {
                    Some(known) => known.clone(),
                    None => {
                        expanded[place].insert(self.expand_operand(&operands[place], at)?).clone()
                    }
                },
                _ => vec![token.clone()],
            };
            self.spend(1 + piece.len() + operands.len() / 16, at)?;
            piece.iter_mut().take(1).for_each(|first| first.is_attached = token.is_attached);
            let is_rest = found.is_variadic && formal(token) == operands.len().checked_sub(1);
            let is_empty = piece.is_empty();
            if is_joined
                && !is_left_empty
                && let Some(left) = output.pop()
            {
                match piece.first() {
                    // `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows.
                    None if is_rest && left.is(",") => {}
                    Some(right) if !(is_rest && left.is(",")) => {
                        output.extend(self.paste(&left, right)?);
                        piece.remove(0);
                    }
                    _ => output.push(left),
                }
            }
            is_left_empty = is_empty && (is_left_empty || !is_joined);
            is_joined = false;
            output.extend(piece);
        }
        output.iter_mut().for_each(|token| token.at = at.clone());
        Ok(output)
    }

    fn quote(&mut self, operand: &[Token], at: &Place) -> Result<Token, Obstacle> {
        let tokens: Vec<Token> = operand.iter().flat_map(|token| self.fixed(token)).collect();
        self.spend(tokens.iter().map(|token| token.text.len()).sum(), at)?;
        let text = spelling(&tokens).replace('\\', "\\\\").replace('"', "\\\"");
        Ok(Token::new(&format!("\"{text}\""), at))
    }

    fn paste(&mut self, left: &Token, right: &Token) -> Result<Vec<Token>, Obstacle> {
        let text = spelling(&self.fixed(left)) + &spelling(&self.fixed(right));
        self.spend(text.len(), &left.at)?;
        let mut tokens = Token::all_of(&text, &left.at);
        tokens.iter_mut().take(1).for_each(|first| first.is_attached = left.is_attached);
        Ok(tokens)
    }
}
