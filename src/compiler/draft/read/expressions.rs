//! C's expressions.

use super::Overridable;
use super::parser::Parser;
use super::tree::{Kind, Node, integer};

/// From the loosest to the tightest.
const BINARY: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

fn level(operator: &str) -> Option<usize> {
    BINARY.iter().position(|operators| operators.contains(&operator))
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Option<Node> {
        let mut parts = vec![self.assignment()?];
        while self.eat(",") {
            parts.push(self.assignment()?);
        }
        if parts.len() == 1 { parts.pop() } else { Some(Kind::Sequence.of(parts)) }
    }

    pub fn assignment(&mut self) -> Option<Node> {
        self.nested(|parser| {
            let left = parser.binary(0)?;
            if parser.eat("?") {
                let yes = parser.expression()?;
                parser.expect(":")?;
                return Some(Kind::Choice.of([left, yes, parser.assignment()?]));
            }
            let Some(operator) = parser.peek(0).strip_suffix('=') else { return Some(left) };
            parser.take();
            Some(Kind::Assign(operator.into()).of([left, parser.assignment()?]))
        })
    }

    /// The items up to `close`, which is passed too.
    pub fn list(&mut self, close: &str) -> Option<Vec<Node>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.assignment()?);
            self.eat(",");
        }
        Some(items)
    }

    /// Reads an expression that the preprocessor could evaluate.
    pub fn constant(&mut self) -> Option<i64> {
        let node = self.assignment()?;
        self.value_of(&node)
    }

    pub fn value_of(&self, node: &Node) -> Option<i64> {
        let part = |index: usize| self.value_of(node.parts.get(index)?);
        match &node.kind {
            Kind::Word(word) => match self.macros.overridable.get(word) {
                Some(Overridable::Integer(value)) => Some(*value),
                _ => integer(word).or(Some((word == "true").into())),
            },
            Kind::Choice => part(if part(0)? != 0 { 1 } else { 2 }),
            Kind::Prefix(operator) => match operator.as_str() {
                "!" => Some((part(0)? == 0).into()),
                "-" => part(0)?.checked_neg(),
                "~" => Some(!part(0)?),
                _ => part(0),
            },
            Kind::Binary(operator) => apply(operator, part(0)?, part(1)?),
            _ => None,
        }
    }

    fn binary(&mut self, loosest: usize) -> Option<Node> {
        let depth = self.depth;
        let mut left = self.nested(Self::prefixed)?;
        while let Some(level) = level(self.peek(0)).filter(|level| *level >= loosest) {
            self.deepen()?;
            let operator = self.take();
            left = Kind::Binary(operator.into()).of([left, self.binary(level + 1)?]);
        }
        self.depth = depth;
        Some(left)
    }

    fn prefixed(&mut self) -> Option<Node> {
        let first = match self.take() {
            operator @ ("++" | "--") => {
                let target = self.nested(Self::prefixed)?;
                return Some(Kind::Assign(operator[1..].into()).of([target, Node::word(1)]));
            }
            "*" => return Some(Kind::Index.of([self.nested(Self::prefixed)?, Node::word(0)])),
            operator @ ("-" | "+" | "!" | "~" | "&") => {
                return Some(Kind::Prefix(operator.into()).of([self.nested(Self::prefixed)?]));
            }
            "sizeof" | "vec_step" => {
                let start = self.at;
                let named = if self.eat("(") { self.type_name() } else { None };
                self.at = start;
                self.skip();
                named.map_or_else(Node::nothing, |named| Node::word(named.bytes))
            }
            "(" if self.starts_cast() => {
                let target = self.type_name()?;
                self.expect(")")?;
                return Some(Kind::Cast(target).of([self.nested(Self::prefixed)?]));
            }
            "(" => self.expression().filter(|_| self.eat(")"))?,
            "{" => Kind::Call(String::new()).of(self.list("}")?),
            // The designator of an initialiser.
            "." => {
                self.take();
                Node::nothing()
            }
            word if word
                .starts_with(|c: char| c.is_ascii_alphanumeric() || "_.'\"".contains(c)) =>
            {
                match self.eat("(") {
                    true => Kind::Call(word.into()).of(self.list(")")?),
                    false => Node::word(word),
                }
            }
            _ => return None,
        };
        self.suffixed(first)
    }

    fn suffixed(&mut self, mut node: Node) -> Option<Node> {
        while matches!(self.peek(0), "[" | "." | "->" | "++" | "--") {
            self.deepen()?;
            node = match self.take() {
                "[" => Kind::Index.of([node, self.expression().filter(|_| self.eat("]"))?]),
                "." => Kind::Member(self.take().into()).of([node]),
                "->" => {
                    Kind::Member(self.take().into()).of([Kind::Index.of([node, Node::word(0)])])
                }
                // `x++` is `(x += 1) - 1`.
                operator => {
                    let stepped = Kind::Assign(operator[1..].into()).of([node, Node::word(1)]);
                    let back = if operator == "++" { "-" } else { "+" };
                    Kind::Binary(back.into()).of([stepped, Node::word(1)])
                }
            };
        }
        Some(node)
    }
}

/// A binary operator on two known integers.
fn apply(operator: &str, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        _ => return None,
    })
}
