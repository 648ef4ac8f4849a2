//! C's statements. One that cannot be read is passed over, and leaves a mark.

use super::parser::Parser;
use super::tree::{Kind, Node};
use crate::text::c::is_identifier;

impl Parser<'_> {
    pub fn statement(&mut self) -> Node {
        let start = self.at;
        self.nested(Self::readable_statement).unwrap_or_else(|| {
            self.recover(start);
            Kind::Unread.of([])
        })
    }

    fn readable_statement(&mut self) -> Option<Node> {
        while matches!(self.peek(0), "__attribute__" | "_Pragma") {
            self.take();
            self.skip();
        }
        let start = self.at;
        Some(match self.take() {
            ";" => Node::nothing(),
            "{" => {
                let mut parts = Vec::new();
                while !self.eat("}") && !self.peek(0).is_empty() {
                    parts.push(self.statement());
                }
                Kind::Block.of(parts)
            }
            "if" => {
                let (condition, yes) = (self.condition()?, self.statement());
                let no = if self.eat("else") { self.statement() } else { Node::nothing() };
                Kind::Choice.of([condition, yes, no])
            }
            "for" => {
                self.expect("(")?;
                let first = self.statement();
                let (condition, step) = (self.optional(";")?, self.optional(")")?);
                Kind::Block.of([first, Kind::Loop.of([condition, self.statement(), step])])
            }
            "while" => Kind::Loop.of([self.condition()?, self.statement(), Node::nothing()]),
            // Neither tests anything before its body, and either may leave it at any point.
            "do" => {
                let body = self.statement();
                self.expect("while")?;
                Kind::Loop.of([Node::nothing(), body, self.optional(";")?])
            }
            "switch" => {
                let subject = self.condition()?;
                let cases = Kind::Loop.of([Node::nothing(), self.statement(), Node::nothing()]);
                Kind::Sequence.of([subject, cases])
            }
            "case" => self.optional(":")?,
            "return" => Kind::Return.of([self.optional(";")?]),
            "break" | "continue" => self.expect(";").map(|()| Kind::Jump.of([]))?,
            "goto" => return None,
            label if is_identifier(label) && self.eat(":") => Node::nothing(),
            _ => {
                self.at = start;
                match self.starts_declaration() {
                    true => self.specifiers().and_then(|base| self.variables(&base))?,
                    false => self.optional(";")?,
                }
            }
        })
    }

    fn condition(&mut self) -> Option<Node> {
        self.expect("(")?;
        self.optional(")")
    }

    /// An expression or nothing, and then `close`.
    fn optional(&mut self, close: &str) -> Option<Node> {
        if self.eat(close) {
            return Some(Node::nothing());
        }
        self.expression().filter(|_| self.eat(close))
    }
}
