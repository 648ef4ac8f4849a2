//! Makes expressions, and asks simple things of them.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::spec::element::ElementType::{self, *};

impl Expr {
    pub(super) fn leaf(kind: ExprKind, ty: Type) -> Expr {
        Expr { kind, parts: Vec::new(), ty }
    }

    pub(super) fn int(value: i32) -> Expr {
        Expr::leaf(ExprKind::Integer(value.to_string(), value.into()), Type::INT)
    }

    pub(super) fn call(name: &str, parts: Vec<Expr>, ty: Type) -> Expr {
        Expr { kind: ExprKind::BuiltIn(name.into()), parts, ty }
    }

    pub(super) fn binary(self, operator: &'static str, other: Expr) -> Expr {
        let ty = match operator {
            "<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||" => Type::INT,
            "<<" | ">>" => common(&self.ty, &self.ty),
            _ => common(&self.ty, &other.ty),
        };
        Expr { kind: ExprKind::Binary(operator), parts: vec![self, other], ty }
    }

    /// For a scalar.
    pub(super) fn negated(mut self) -> Expr {
        let is_whole = self.parts.iter().all(|part| part.ty.is_integer());
        let opposite = match self.kind {
            ExprKind::Unary("!") if self.parts[0].is_truth() => return self.parts.remove(0),
            ExprKind::Binary(operator @ ("&&" | "||")) => {
                let (right, left) = (self.parts.remove(1), self.parts.remove(0));
                let other = if operator == "&&" { "||" } else { "&&" };
                return left.negated().binary(other, right.negated());
            }
            ExprKind::Binary("==") => "!=",
            ExprKind::Binary("!=") => "==",
            ExprKind::Binary("<") if is_whole => ">=",
            ExprKind::Binary("<=") if is_whole => ">",
            ExprKind::Binary(">") if is_whole => "<=",
            ExprKind::Binary(">=") if is_whole => "<",
            _ => return Expr { kind: ExprKind::Unary("!"), parts: vec![self], ty: Type::INT },
        };
        Expr { kind: ExprKind::Binary(opposite), ..self }
    }

    /// Both `then` and `otherwise` have the result's type.
    pub(super) fn choose(self, then: Expr, otherwise: Expr) -> Expr {
        let ty = common(&then.ty, &otherwise.ty);
        Expr { kind: ExprKind::Conditional, parts: vec![self, then, otherwise], ty }
    }

    pub(super) fn cast(self, ty: &Type) -> Expr {
        if self.ty == *ty {
            return self;
        }
        Expr { kind: ExprKind::Cast, parts: vec![self], ty: ty.clone() }
    }

    pub(super) fn index(self, index: Expr, ty: &Type) -> Expr {
        Expr { kind: ExprKind::Index, parts: vec![self, index], ty: ty.clone() }
    }

    /// Itself and all its parts.
    pub(in crate::compiler) fn nodes(&self) -> impl Iterator<Item = &Expr> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(next.parts.iter().rev());
            Some(next)
        })
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.nodes().filter_map(Expr::variable)
    }

    pub(super) fn variable(&self) -> Option<VariableId> {
        if let ExprKind::Variable(id) = self.kind { Some(id) } else { None }
    }

    pub(super) fn function(&self) -> Option<&str> {
        if let ExprKind::BuiltIn(name) = &self.kind { Some(name) } else { None }
    }

    pub(super) fn literal(&self) -> Option<i128> {
        if let ExprKind::Integer(_, value) = self.kind { Some(value) } else { None }
    }

    /// Whether it is 0 or 1.
    pub(super) fn is_truth(&self) -> bool {
        use ExprKind::{Binary, Unary};
        let compares = matches!(
            self.kind,
            Unary("!") | Binary("<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||")
        );
        let is_bit = matches!(self.literal(), Some(0 | 1));
        self.ty == Type::Bool || ((compares || is_bit) && self.ty == Type::INT)
    }

    /// The object of which it names a field, a component or an element. That may be itself.
    pub(super) fn whole_object(&self) -> &Expr {
        match (&self.kind, &self.parts[..]) {
            (ExprKind::Member(_), [whole]) => whole.whole_object(),
            (ExprKind::Index | ExprKind::Deref, [array, ..]) if is_array(&array.ty) => {
                array.whole_object()
            }
            _ => self,
        }
    }

    /// Whether it is `*p` or `p[i]` of a pointer.
    pub(super) fn is_through_pointer(&self) -> bool {
        matches!(self.kind, ExprKind::Index | ExprKind::Deref) && !is_array(&self.parts[0].ty)
    }

    /// Whether some part of it goes through a pointer, or hands one to a function.
    pub(super) fn touches_memory(&self) -> bool {
        self.nodes().any(|node| node.is_through_pointer() || node.pointer_operand().is_some())
    }

    /// The pointer that a function of OpenCL's is given, or the image whose pixels it reads or writes.
    pub(super) fn pointer_operand(&self) -> Option<&Expr> {
        let has_pixels = !self.function()?.starts_with("get_image_");
        self.parts.iter().find(|part| is_address(&part.ty) || (has_pixels && part.ty.is_image()))
    }

    /// Whether it is harmless to evaluate where the original does not.
    pub(super) fn cannot_fault(&self) -> bool {
        let is_safe = |node: &Expr| match node.kind {
            ExprKind::Index => node.parts[1].literal().is_some(),
            ExprKind::Binary("/" | "%") if !is_float(&node.ty) => {
                node.parts[1].literal().is_some_and(|divisor| divisor > 0)
            }
            _ => true,
        };
        !self.touches_memory() && self.nodes().all(is_safe)
    }

    /// The accesses that are made whenever it is evaluated, each after those in it.
    pub(super) fn certain_loads(&self) -> Vec<&Expr> {
        let parts = match self.kind {
            ExprKind::Conditional | ExprKind::Binary("&&" | "||") => &self.parts[..1],
            ExprKind::AddressOf => &[],
            _ => &self.parts[..],
        };
        let inner = parts.iter().flat_map(Expr::certain_loads);
        inner.chain(self.is_through_pointer().then_some(self)).collect()
    }

    /// Whether it cannot fault once these loads have been made.
    pub(super) fn is_safe_after(&self, loaded: &[&Expr]) -> bool {
        let mut rest = self.clone();
        rest.replace(&mut |part| {
            let stand_in = || Expr::leaf(ExprKind::Literal(String::new()), part.ty.clone());
            loaded.contains(&part).then(stand_in)
        });
        rest.cannot_fault()
    }

    /// Replaces each outermost part for which `with` gives another.
    pub(super) fn replace(&mut self, with: &mut impl FnMut(&Expr) -> Option<Expr>) {
        match with(self) {
            Some(other) => *self = other,
            None => self.parts.iter_mut().for_each(|part| part.replace(with)),
        }
    }
}

pub fn is_array(ty: &Type) -> bool {
    matches!(ty, Type::Array(..))
}

pub fn is_address(ty: &Type) -> bool {
    matches!(ty, Type::Array(..) | Type::Pointer(_))
}

pub fn element(ty: &Type) -> Option<ElementType> {
    match *ty {
        Type::Scalar(element) | Type::Vector(element, _) => Some(element),
        _ => None,
    }
}

pub fn is_float(ty: &Type) -> bool {
    element(ty).is_some_and(ElementType::is_float)
}

/// An integer of 32 bits or more, in which arithmetic is exact modulo 2^32.
pub fn is_wide_integer(ty: &Type) -> bool {
    matches!(ty, Type::Size { .. } | Type::Scalar(I32 | U32 | I64 | U64))
}

/// The unsigned type of the same width, or the type itself if it is no signed integer.
pub fn unsigned(ty: &Type) -> Type {
    let of = |element| match element {
        I8 => U8,
        I16 => U16,
        I32 => U32,
        I64 => U64,
        other => other,
    };
    match *ty {
        Type::Scalar(element) => Type::Scalar(of(element)),
        Type::Vector(element, width) => Type::Vector(of(element), width),
        Type::Size { .. } => Type::SIZE,
        _ => ty.clone(),
    }
}

/// The type in which C does arithmetic on two values. It takes a `size_t` to have 64 bits.
pub fn common(a: &Type, b: &Type) -> Type {
    let promoted = |ty: &Type| match ty {
        Type::Bool | Type::Scalar(I8 | U8 | I16 | U16) => Type::INT,
        other => other.clone(),
    };
    let rank = |ty: &Type| match *ty {
        Type::Scalar(it) => (u8::from(it.is_float()), it.size(), !it.is_signed_integer()),
        Type::Size { is_signed } => (0, 8, !is_signed),
        _ => (2, 0, false),
    };
    let (a, b) = (promoted(a), promoted(b));
    if rank(&a) >= rank(&b) { a } else { b }
}
