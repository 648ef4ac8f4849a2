//! C's operators.

use super::operands::int;
use super::{MOST_DEPTH, Parser, Read};
use crate::compiler::front::built_in::names::shape;
use crate::compiler::front::tree::{BINARY, Expr, ExprKind};
use crate::compiler::front::types::Type;

/// A binary operator's level, and its spelling.
fn binary_operator(text: &str) -> Option<(usize, &'static str)> {
    BINARY.iter().enumerate().find_map(|(level, operators)| {
        operators.iter().find(|operator| **operator == text).map(|operator| (level, *operator))
    })
}

fn height(expr: &Expr) -> usize {
    1 + expr.parts.iter().map(height).max().unwrap_or(0)
}

fn increment(token: &str, is_prefix: bool) -> ExprKind {
    ExprKind::Increment { operator: if token == "++" { "+" } else { "-" }, is_prefix }
}

impl Parser<'_, '_> {
    pub(super) fn node(&self, kind: ExprKind, parts: Vec<Expr>, ty: Type) -> Read<Expr> {
        let expr = Expr { kind, parts, ty };
        if self.depth + height(&expr) > MOST_DEPTH { Err(self.too_deep()) } else { Ok(expr) }
    }

    /// An operator with its operands, from which its type follows.
    fn apply(&mut self, kind: ExprKind, parts: Vec<Expr>) -> Read<Expr> {
        let ty = match self.type_of(&kind, &parts) {
            Ok(ty) => ty,
            Err(reason) => self.refuse_or(reason, Type::INT)?,
        };
        self.node(kind, parts, ty)
    }

    pub(super) fn expression(&mut self) -> Read<Expr> {
        let mut left = self.assignment()?;
        while self.eat(",") {
            let parts = vec![left, self.assignment()?];
            left = self.apply(ExprKind::Binary(","), parts)?;
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Read<Expr> {
        self.nested(|parser| parser.binary(0).and_then(|left| parser.after_binary(left)))
    }

    fn after_binary(&mut self, left: Expr) -> Read<Expr> {
        let mut parts = vec![left];
        let kind = if self.eat("?") {
            parts.push(self.expression()?);
            self.expect(":")?;
            ExprKind::Conditional
        } else if let Some(operator) = self.peek(0).strip_suffix('=') {
            self.take();
            ExprKind::Assign(binary_operator(operator).map(|(_, operator)| operator))
        } else {
            return Ok(parts.remove(0));
        };
        parts.push(self.assignment()?);
        self.apply(kind, parts)
    }

    /// The operands of a call, after its opening bracket.
    pub(super) fn arguments(&mut self) -> Read<Vec<Expr>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.unexpected("`)`"));
            }
            arguments.push(self.assignment()?);
        }
        Ok(arguments)
    }

    fn binary(&mut self, loosest: usize) -> Read<Expr> {
        let mut left = self.unary()?;
        while let Some((level, operator)) =
            binary_operator(self.peek(0)).filter(|(level, _)| *level >= loosest)
        {
            self.take();
            let parts = vec![left, self.nested(|parser| parser.binary(level + 1))?];
            left = self.apply(ExprKind::Binary(operator), parts)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Read<Expr> {
        self.nested(|parser| match parser.peek(0) {
            "++" | "--" | "*" | "&" | "-" | "+" | "!" | "~" => parser.prefixed(),
            "sizeof" | "vec_step" => parser.measure(),
            "(" if parser.starts_type(1) => parser.cast(),
            _ => parser.operand().and_then(|operand| parser.suffixed(operand)),
        })
    }

    fn prefixed(&mut self) -> Read<Expr> {
        let kind = match self.take() {
            "*" => ExprKind::Deref,
            "&" => ExprKind::AddressOf,
            "-" => ExprKind::Unary("-"),
            "+" => ExprKind::Unary("+"),
            "!" => ExprKind::Unary("!"),
            "~" => ExprKind::Unary("~"),
            token => increment(token, true),
        };
        let parts = vec![self.unary()?];
        self.apply(kind, parts)
    }

    /// `sizeof` or `vec_step`.
    fn measure(&mut self) -> Read<Expr> {
        let is_size = self.take() == "sizeof";
        let ty = if self.starts_type(1) && self.eat("(") {
            let named = self.type_name()?;
            self.expect(")").map(|()| named.ty)?
        } else {
            self.unary()?.ty
        };
        if is_size {
            return self.node(ExprKind::SizeOf(ty), Vec::new(), Type::SIZE);
        }
        // The standard gives it the type `int`, but compilers give it that of `sizeof`.
        let step = shape(&ty).map_or(1, |(_, width)| width.next_power_of_two());
        self.node(ExprKind::Cast, vec![int(step.into())], Type::SIZE)
    }

    /// A cast, a vector literal or a compound literal.
    fn cast(&mut self) -> Read<Expr> {
        self.take();
        let named = self.abstract_declarator()?;
        let mut ty = named.ty.ty;
        self.expect(")")?;
        let (kind, parts) = if self.peek(0) == "{" {
            let mut list = self.initialiser(&ty)?;
            if named.is_open {
                ty = self.closed(&ty, &mut list)?;
            }
            (ExprKind::Cast, vec![list])
        } else if matches!(ty, Type::Vector(..)) && !self.starts_type(1) && self.eat("(") {
            let parts = self.arguments()?;
            if parts.len() == 1 && matches!(self.peek(0), "." | "[" | "->" | "++" | "--") {
                self.refuse_or(
                    "compilers differ on whether this cast or what follows it comes first",
                    (),
                )?;
            }
            let is_whole = matches!(&parts[..], [only] if matches!(only.ty, Type::Vector(..)));
            (if is_whole { ExprKind::Cast } else { ExprKind::Vector }, parts)
        } else {
            (ExprKind::Cast, vec![self.unary()?])
        };
        let cast = self.node(kind, parts, ty)?;
        self.suffixed(cast)
    }

    fn suffixed(&mut self, mut expr: Expr) -> Read<Expr> {
        while matches!(self.peek(0), "[" | "." | "->" | "++" | "--") {
            let mut parts = vec![expr];
            let kind = match self.take() {
                "[" => {
                    let index = self.expression()?;
                    let is_first = matches!(index.ty, Type::Pointer(_) | Type::Array(..));
                    parts.insert(usize::from(!is_first), index);
                    self.expect("]").map(|()| ExprKind::Index)?
                }
                token @ ("." | "->") => {
                    if token == "->" {
                        parts = vec![self.apply(ExprKind::Deref, parts)?];
                    }
                    ExprKind::Member(self.name().ok_or_else(|| self.unexpected("a field"))?.into())
                }
                token => increment(token, false),
            };
            expr = self.apply(kind, parts)?;
        }
        Ok(expr)
    }
}
