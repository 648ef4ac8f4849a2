//! Literals, names and brackets.

use super::scope::Meaning;
use super::specifiers::keyword;
use super::{Parser, Read};
use crate::compiler::front::built_in::constants;
use crate::compiler::front::literals;
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::{Length, Type};
use crate::spec::element::ElementType;

fn leaf(kind: ExprKind, ty: Type) -> Expr {
    Expr { kind, parts: Vec::new(), ty }
}

/// A value that the source does not spell out.
pub(super) fn int(value: i32) -> Expr {
    let text = match value {
        i32::MIN => format!("({} - 1)", value + 1),
        _ if value < 0 => format!("({value})"),
        _ => value.to_string(),
    };
    leaf(ExprKind::Integer(text, value.into()), Type::INT)
}

impl Parser<'_, '_> {
    pub(super) fn operand(&mut self) -> Read<Expr> {
        if !self.eat("(") {
            return self.word();
        }
        if self.peek(0) == "{" {
            return Err(self.refuse("a statement inside an expression is not read"));
        }
        let inner = self.expression();
        inner.and_then(|inner| self.expect(")").map(|()| inner))
    }

    fn word(&mut self) -> Read<Expr> {
        if let Some(value) = self.tokens.get(self.next).and_then(|token| token.symbol) {
            let name = self.take();
            self.symbols.insert(name.into(), value);
            return Ok(leaf(ExprKind::Symbol(name.into()), Type::INT));
        }
        match self.peek(0).as_bytes() {
            [b'"', ..] => self.string(),
            [b'\'' | b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [b'^', ..] => Err(self.place().obstacle("a block is not read")),
            _ if keyword(self.peek(0)).is_some() => Err(self.unexpected("a value")),
            _ => match self.name().ok_or_else(|| self.unexpected("a value"))? {
                name if self.eat("(") => self.call(name),
                name => self.named_value(name),
            },
        }
    }

    fn named_value(&mut self, name: &str) -> Read<Expr> {
        Ok(match (self.scopes.find(name, self.next), constants::type_of(name)) {
            (Some(&Meaning::Variable(id)), _) => {
                leaf(ExprKind::Variable(id), self.unit.variable(id).ty.ty.clone())
            }
            (Some(&Meaning::Enumerator(value)), _) => int(value),
            (Some(Meaning::Unread(obstacle)), _) => return Err(obstacle.clone()),
            (Some(_), _) => return Err(self.refuse(format!("`{name}` stands where a value must"))),
            (None, Some(ty)) if name == "HUGE_VAL" => leaf(ExprKind::Literal(name.into()), ty),
            (None, Some(ty)) => self.literal(name, ty),
            _ if matches!(name, "true" | "false") => {
                leaf(ExprKind::Integer(name.into(), (name == "true").into()), Type::Bool)
            }
            _ => {
                self.context.findings.undeclared.insert((self.function, name.into()));
                let symbol = leaf(ExprKind::Symbol(name.into()), Type::INT);
                self.refuse_or(format!("nothing declares `{name}`"), symbol)?
            }
        })
    }

    /// A double is a float where the options say so, or the device has no doubles.
    fn literal(&mut self, text: &str, ty: Type) -> Expr {
        let is_narrowed = ty == Type::Scalar(ElementType::F64)
            && (self.context.options.has_single_constants
                || self.context.ask_driver("cl_khr_fp64").is_none());
        leaf(
            ExprKind::Literal(text.into()),
            if is_narrowed { Type::Scalar(ElementType::F32) } else { ty },
        )
    }

    fn number(&mut self) -> Read<Expr> {
        let text = self.take();
        let integer = |value, ty| leaf(ExprKind::Integer(text.into(), value), ty);
        if let Some((value, element)) = literals::integer(text) {
            Ok(integer(value, Type::Scalar(element)))
        } else if let Some(element) = literals::float(text) {
            Ok(self.literal(text, Type::Scalar(element)))
        } else if let Some(&[byte]) = literals::bytes(text).as_deref() {
            Ok(integer((byte as i8).into(), Type::INT))
        } else {
            let unknown = leaf(ExprKind::Literal(text.into()), Type::INT);
            self.refuse_or(format!("`{text}` is no literal of OpenCL C"), unknown)
        }
    }

    /// Strings that stand side by side are one.
    fn string(&mut self) -> Read<Expr> {
        let (mut pieces, mut length) = (Vec::new(), 1);
        while self.peek(0).starts_with('"') {
            let piece = self.take();
            length += match literals::bytes(piece).filter(|_| !piece.contains("??")) {
                Some(bytes) => bytes.len(),
                None => self.refuse_or("this string cannot be read", 0)?,
            };
            pieces.push(piece);
        }
        let ty = Type::Array(Box::new(Type::Scalar(ElementType::I8)), Length::of(length as u64));
        Ok(leaf(ExprKind::Literal(pieces.join(" ")), ty))
    }
}
