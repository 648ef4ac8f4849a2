//! Expressions on vectors across the lanes of the main axis.
//!
//! Vectors convert nothing by themselves, so each of C's conversions is spelt out. What has no vector form
//! is worked out lane by lane, ahead of the statement.

use super::lanes::Lanes;
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::form::Atom;
use crate::compiler::rewrite::analysis::packing::packable;
use crate::compiler::rewrite::exprs::common;
use crate::spec::element::ElementType;

/// The functions that work on each component, and whose operands all have the type of their result.
/// `sin`, `cos` and `tan` are left out. On PoCL 3.1, one component of 1e7 makes the vector's `sin` of 1e-4 come
/// out as 0.0155, and data without such a value would not show it.
const BY_COMPONENT: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cosh cospi erf erfc \
    exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod hypot log log2 log10 log1p mad pow powr rint round \
    rsqrt sinh sinpi sqrt tanh trunc divide recip degrees radians sign step smoothstep mix min max clamp \
    add_sat sub_sat hadd rhadd mul_hi rotate clz popcount mul24 mad24";

/// Text that the printer takes as it is.
pub fn verbatim(text: String) -> Expr {
    Expr::leaf(ExprKind::Literal(text), Type::Void)
}

fn node(kind: ExprKind, parts: Vec<Expr>) -> Expr {
    Expr { kind, parts, ty: Type::Void }
}

/// The type of the masks that compare and select elements of this one.
fn mask_for(element: ElementType) -> ElementType {
    use ElementType::*;
    [I8, I16, I32].into_iter().find(|mask| mask.size() == element.size()).unwrap_or(I64)
}

impl Lanes<'_> {
    /// An expression as a vector of a scalar type.
    pub fn vector_as(&mut self, expr: &Expr, ty: &Type) -> Expr {
        let operand = self.operand(expr, if expr.literal().is_some() { &expr.ty } else { ty });
        match self.is_across(expr) {
            true => operand,
            false => Expr::call(
                &format!("({})", self.wide(&self.print.type_name(ty))),
                vec![operand],
                Type::Void,
            ),
        }
    }

    /// The same, but it stays a scalar where all lanes of a run agree.
    fn operand(&mut self, expr: &Expr, ty: &Type) -> Expr {
        if !self.is_across(expr) {
            self.load_ahead(expr);
            return verbatim(self.print.tight(expr, &|it| self.in_lane(it)))
                .typed(&expr.ty)
                .cast(ty);
        }
        match packable(&expr.ty).and_then(|_| self.natural(expr)) {
            Some(vector) if expr.ty == *ty => vector,
            Some(vector) => self.converted(vector, &self.print.type_name(ty)),
            None => self.lane_by_lane(expr, ty),
        }
    }

    fn converted(&self, vector: Expr, to: &str) -> Expr {
        Expr::call(&self.wide(&format!("convert_{to}")), vec![vector], Type::Void)
    }

    fn lane_by_lane(&mut self, expr: &Expr, ty: &Type) -> Expr {
        let (axes, main) = (self.varying.of_expr(expr), 1 << self.main);
        self.load_ahead(expr);
        let array = self.array("lanes", ty, axes & !main, &self.for_axes(main, "BOUND"));
        self.out.line(
            self.each(
                axes,
                &format!("{array}{} = {};", self.for_axes(main, "AT"), self.expr(expr)),
            ),
        );
        verbatim(format!(
            "$GET{}({array}{})",
            self.suffixes[self.main],
            self.for_axes(main, "AT_FIRST")
        ))
    }

    /// A vector of the expression's own type. It writes nothing if it gives none.
    fn natural(&mut self, expr: &Expr) -> Option<Expr> {
        let (kind, ty) = (expr.kind.clone(), &expr.ty);
        Some(match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Variable(id), _) if self.packed.contains(id) => verbatim(format!(
                "{}{}",
                self.print.name(*id),
                self.at_run(self.varying.of_variable(*id))
            )),
            _ if expr.is_through_pointer() => {
                let (get, _) =
                    self.vector(expr, &Atom::Lane(self.main), self.suffixes[self.main])?;
                verbatim(format!("{get}({})", self.at_first(expr, 1 << self.main)))
            }
            (ExprKind::Cast, [from]) if from.ty.is_integer() || packable(&from.ty).is_some() => {
                self.operand(from, ty)
            }
            _ if expr.is_truth() => {
                let (mask, element) = self.compared(expr)?;
                self.resized(mask, element, ElementType::I32).binary("&", Expr::int(1))
            }
            (ExprKind::Unary(_), [operand]) => node(kind, vec![self.operand(operand, ty)]),
            (ExprKind::Binary("<<" | ">>"), [a, b]) => {
                node(kind, vec![self.vector_as(a, ty), self.operand(b, ty)])
            }
            (ExprKind::Binary(_), [a, b]) => {
                node(kind, vec![self.operand(a, ty), self.operand(b, ty)])
            }
            (ExprKind::Conditional, [test, a, b])
                if [a, b].iter().all(|side| side.is_safe_after(&test.certain_loads())) =>
            {
                let test = match self.is_across(test) {
                    true => {
                        let (mask, element) = self.mask(test);
                        self.resized(mask, element, mask_for(packable(ty)?))
                    }
                    false => self.operand(test, &test.ty),
                };
                node(kind, vec![test, self.vector_as(a, ty), self.vector_as(b, ty)])
            }
            (ExprKind::BuiltIn(name), parts)
                if parts.iter().all(|part| packable(&part.ty).is_some()) =>
            {
                return self.call(name, parts, ty);
            }
            _ => return None,
        })
    }

    fn call(&mut self, name: &str, operands: &[Expr], ty: &Type) -> Option<Expr> {
        let plain = name.trim_start_matches("native_").trim_start_matches("half_");
        if BY_COMPONENT.split(' ').any(|listed| listed == plain) {
            let operands = operands.iter().map(|operand| self.vector_as(operand, ty)).collect();
            return Some(Expr::call(name, operands, Type::Void));
        }
        let [operand] = operands else { return None };
        let converts = format!("convert_{}", self.print.type_name(ty));
        let function = match name.strip_prefix(&converts) {
            Some("") => self.wide(name),
            Some(mode) => format!("$WIDE_WITH{}({converts}, {mode})", self.suffixes[self.main]),
            None if name.starts_with("as_") => self.wide(name),
            None if name == "abs" && packable(ty)?.size() == packable(&operand.ty)?.size() => {
                name.into()
            }
            None => return None,
        };
        Some(Expr::call(&function, vec![self.operand(operand, &operand.ty)], Type::Void))
    }

    /// Whether a condition holds, as a comparison of vectors gives that, with the mask's element.
    pub fn mask(&mut self, condition: &Expr) -> (Expr, ElementType) {
        self.compared(condition).unwrap_or_else(|| {
            match packable(&condition.ty).filter(|_| !condition.is_truth()) {
                Some(element) => {
                    let zero = Expr::int(0).cast(&condition.ty);
                    (self.vector_as(condition, &condition.ty).binary("!=", zero), mask_for(element))
                }
                None => {
                    let truth = if condition.is_truth() {
                        condition.clone()
                    } else {
                        condition.clone().negated().negated()
                    };
                    let lanes = match self.is_across(condition) {
                        true => self.lane_by_lane(&truth, &Type::INT),
                        false => self.vector_as(&truth, &Type::INT),
                    };
                    (lanes.binary("!=", Expr::int(0)), ElementType::I32)
                }
            }
        })
    }

    fn compared(&mut self, condition: &Expr) -> Option<(Expr, ElementType)> {
        let kind = condition.kind.clone();
        self.is_across(condition).then_some(())?;
        match (&condition.kind, &condition.parts[..]) {
            (ExprKind::Unary("!"), [operand]) => {
                let (mask, element) = self.mask(operand);
                Some((node(kind, vec![mask]), element))
            }
            (ExprKind::Binary(operator @ ("&&" | "||")), [a, b])
                if b.is_safe_after(&a.certain_loads()) =>
            {
                let ((a, element), (b, other)) = (self.mask(a), self.mask(b));
                Some((a.binary(&operator[..1], self.resized(b, other, element)), element))
            }
            (ExprKind::Binary("<" | "<=" | ">" | ">=" | "==" | "!="), [a, b]) => {
                let ty = common(&a.ty, &b.ty);
                let element = packable(&ty)?;
                Some((
                    node(kind, vec![self.operand(a, &ty), self.operand(b, &ty)]),
                    mask_for(element),
                ))
            }
            _ => None,
        }
    }

    fn resized(&self, mask: Expr, from: ElementType, to: ElementType) -> Expr {
        if from == to { mask } else { self.converted(mask, to.c_name()) }
    }
}

impl Expr {
    fn typed(self, ty: &Type) -> Expr {
        Expr { ty: ty.clone(), ..self }
    }
}
