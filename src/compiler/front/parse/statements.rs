//! C's statements.

use super::attributes::Attributes;
use super::{Parser, Read};
use crate::compiler::front::tree::{Expr, Loop, Place, Stmt, StmtKind};
use crate::text::c::is_identifier;

impl Parser<'_, '_> {
    /// The statements up to a closing brace, which is passed too.
    pub(super) fn statements(&mut self, is_switch: bool) -> Read<Vec<Stmt>> {
        let mut list = Vec::new();
        while !self.eat("}") {
            if self.peek(0).is_empty() {
                self.refuse_or("the source ends inside a function", ())?;
                break;
            }
            self.statement(is_switch, &mut list)?;
        }
        Ok(list)
    }

    /// A branch, or the body of a loop or a `switch`.
    fn body(&mut self, is_switch: bool) -> Read<Vec<Stmt>> {
        self.scoped(|parser| {
            if parser.eat("{") {
                return parser.nested(|parser| parser.statements(is_switch));
            }
            let mut list = Vec::new();
            parser.statement(is_switch, &mut list).map(|()| list)
        })
    }

    /// Adds one statement to `list`, with the labels and pragmas before it.
    fn statement(&mut self, is_switch: bool, list: &mut Vec<Stmt>) -> Read<()> {
        let start = self.next;
        let read = self.nested(|parser| {
            let hint = parser.prefixes(is_switch, list)?;
            parser.bare_statement(hint, list)
        });
        if read.is_err() && self.context.is_lenient() {
            self.context.findings.partial.insert(self.function);
            self.recover(start);
            return Ok(());
        }
        read
    }

    /// Reads labels and pragmas, and gives the hint for a loop that follows.
    fn prefixes(&mut self, is_switch: bool, list: &mut Vec<Stmt>) -> Read<Option<String>> {
        let mut hint = None;
        loop {
            let (start, at) = (self.next, self.place());
            let kind = match (self.peek(0), self.peek(1)) {
                ("case", _) | ("default", ":") => {
                    let value = if self.take() == "case" { Some(self.assignment()?) } else { None };
                    self.expect(":")?;
                    if !is_switch {
                        self.refuse_or("a `case` inside another statement is not read", ())?;
                    }
                    StmtKind::Case(value)
                }
                (label, ":") if is_identifier(label) => {
                    self.next += 2;
                    StmtKind::Label(label.into())
                }
                ("__attribute__", _) => {
                    let mut attributes = Attributes::default();
                    self.attributes(&mut attributes)?;
                    if attributes.unrolling.is_none() {
                        self.next = start;
                        return Ok(hint);
                    }
                    hint = attributes.unrolling;
                    continue;
                }
                _ => match self.pragma()? {
                    Some(text) if matches!(text.split(' ').next(), Some("unroll" | "nounroll")) => {
                        hint = Some(text);
                        continue;
                    }
                    Some(text) => StmtKind::Pragma(text),
                    None => return Ok(hint),
                },
            };
            list.push(Stmt { kind, at });
        }
    }

    fn bare_statement(&mut self, hint: Option<String>, list: &mut Vec<Stmt>) -> Read<()> {
        let at = self.place();
        let kind = match self.peek(0) {
            "}" => return Ok(()),
            "{" => self.body(false).map(StmtKind::Block),
            "if" | "switch" => self.choice(),
            "for" | "while" | "do" => self.scoped(|parser| parser.repetition(hint)),
            "return" | "break" | "continue" | "goto" => self.jump(),
            "asm" | "__asm" | "__asm__" => Err(at.obstacle("inline assembly is not read")),
            "else" => Err(self.unexpected("a statement")),
            _ => return self.simple_statement(at, list),
        };
        list.push(Stmt { kind: kind?, at });
        Ok(())
    }

    /// A declaration, an expression or nothing, with its `;`.
    fn simple_statement(&mut self, at: Place, list: &mut Vec<Stmt>) -> Read<()> {
        if self.starts_declaration() {
            let specifiers = self.specifiers()?;
            for (id, value, at) in self.variables(&specifiers)? {
                list.push(Stmt { kind: StmtKind::Declare(id, value), at });
            }
        } else if let Some(expr) = self.optional(";")? {
            list.push(Stmt { kind: StmtKind::Expr(expr), at });
        }
        Ok(())
    }

    fn choice(&mut self) -> Read<StmtKind> {
        let is_switch = self.take() == "switch";
        let (subject, body) = (self.condition()?, self.body(is_switch)?);
        if is_switch {
            return Ok(StmtKind::Switch(subject, body));
        }
        let otherwise = if self.eat("else") { self.body(false)? } else { Vec::new() };
        Ok(StmtKind::If(subject, body, otherwise))
    }

    fn repetition(&mut self, hint: Option<String>) -> Read<StmtKind> {
        let keyword = self.take();
        let (start, condition, step, body) = Default::default();
        let mut found =
            Box::new(Loop { start, condition, step, body, tests_last: keyword == "do", hint });
        if keyword == "for" {
            self.expect("(")?;
            self.simple_statement(self.place(), &mut found.start)?;
            (found.condition, found.step) = (self.optional(";")?, self.optional(")")?);
        } else if keyword == "while" {
            found.condition = Some(self.condition()?);
        }
        found.body = self.body(false)?;
        if found.tests_last {
            self.expect("while")?;
            found.condition = Some(self.condition()?);
            self.expect(";")?;
        }
        Ok(StmtKind::Loop(found))
    }

    fn jump(&mut self) -> Read<StmtKind> {
        let kind = match self.take() {
            "return" => return self.optional(";").map(StmtKind::Return),
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            _ => StmtKind::Goto(self.name().ok_or_else(|| self.unexpected("a label"))?.into()),
        };
        self.expect(";").map(|()| kind)
    }

    fn condition(&mut self) -> Read<Expr> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")").map(|()| condition)
    }

    /// An expression or nothing, and then `close`.
    fn optional(&mut self, close: &str) -> Read<Option<Expr>> {
        let expr = if self.peek(0) == close { None } else { Some(self.expression()?) };
        self.expect(close).map(|()| expr)
    }
}
