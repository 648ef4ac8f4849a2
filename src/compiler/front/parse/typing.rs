//! The type that each operator gives.

use super::Parser;
use crate::compiler::front::built_in::names::{integer_of, shaped, truth, width};
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::{AddressSpace, Qualified, Type};
use crate::spec::element::ElementType::{self, *};

/// A type, or why there is none.
type Typed = Result<Type, String>;

/// `size_t` and its like, as the integers that they are where they have this many bytes.
pub(super) fn sized(ty: &Type, bytes: usize) -> Type {
    match *ty {
        Type::Size { is_signed } => integer_of(bytes, is_signed).map_or(Type::INT, Type::Scalar),
        _ => ty.clone(),
    }
}

fn promoted(ty: &Type) -> Type {
    match ty {
        Type::Bool | Type::Scalar(I8 | U8 | I16 | U16) => Type::INT,
        other => other.clone(),
    }
}

/// C's usual arithmetic conversions, for promoted scalars.
fn higher(a: ElementType, b: ElementType) -> ElementType {
    let rank = |it: ElementType| (it.is_float(), it.size(), !it.is_signed_integer());
    if rank(a) >= rank(b) { a } else { b }
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Scalar(_) | Type::Size { .. } | Type::Vector(..))
}

fn pointer(to: Qualified) -> Type {
    Type::Pointer(Box::new(to))
}

/// How many components a name such as `xy`, `s0F` or `hi` picks from a vector of `from`.
fn components(name: &str, from: u8) -> Option<u8> {
    if matches!(name, "lo" | "hi" | "even" | "odd") {
        return Some(from.div_ceil(2));
    }
    let (letters, alphabets) = match name.strip_prefix(['s', 'S']) {
        Some(digits) => (digits.to_ascii_lowercase(), &["0123456789abcdef"][..]),
        None => (name.into(), &["xyzw", "rgba"][..]),
    };
    let is_in = |all: &&str| {
        letters.chars().all(|it| all.find(it).is_some_and(|place| place < from.into()))
    };
    let count = letters.len();
    alphabets
        .iter()
        .any(is_in)
        .then(|| if count == 1 { Some(1) } else { width(&count.to_string()) })?
}

impl Parser<'_, '_> {
    /// The bytes of a `size_t`, which become a premise.
    pub(super) fn size_bytes(&mut self) -> Result<usize, String> {
        match self.context.ask_driver("__SIZEOF_SIZE_T__") {
            Some(bytes @ (4 | 8)) => Ok(bytes as usize),
            _ => Err("a type here depends on the width of `size_t`, which is not known".into()),
        }
    }

    /// An expression's type, with the qualifiers of the object that it names.
    fn qualified(&self, expr: &Expr) -> Qualified {
        let own = match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Variable(id), _) => Some(self.unit.variable(*id).ty.clone()),
            (ExprKind::Deref | ExprKind::Index, [base, ..]) => {
                self.decayed(base).pointee().cloned()
            }
            (ExprKind::Member(name), [whole]) => {
                let outer = self.qualified(whole);
                let field = self.field(&whole.ty, name).unwrap_or(&outer);
                Some(Qualified {
                    space: outer.space,
                    is_const: outer.is_const || field.is_const,
                    is_volatile: outer.is_volatile || field.is_volatile,
                    ..field.clone()
                })
            }
            (ExprKind::Literal(_), _) => {
                Some(Qualified { space: Some(AddressSpace::Constant), ..Type::Void.into() })
            }
            _ => None,
        };
        Qualified { ty: expr.ty.clone(), ..own.unwrap_or(Type::Void.into()) }
    }

    fn field(&self, of: &Type, name: &str) -> Option<&Qualified> {
        let Type::Record(place) = of else { return None };
        let mut fields = self.unit.records[*place].fields.iter();
        fields.find(|field| field.name == name).map(|field| &field.ty)
    }

    /// The type of an expression's value, in which an array is a pointer.
    pub(super) fn decayed(&self, expr: &Expr) -> Type {
        match &expr.ty {
            Type::Array(element, _) => {
                pointer(Qualified { ty: (**element).clone(), ..self.qualified(expr) })
            }
            other => other.clone(),
        }
    }

    pub(super) fn type_of(&mut self, kind: &ExprKind, parts: &[Expr]) -> Typed {
        let types: Vec<Type> = parts.iter().map(|part| self.decayed(part)).collect();
        match (kind, &types[..]) {
            (ExprKind::Unary("!"), [operand]) => Ok(truth(operand)),
            (ExprKind::Unary(_), [operand]) if is_number(operand) => Ok(promoted(operand)),
            (ExprKind::Binary(operator), [a, b]) => self.binary_type(operator, a, b),
            (ExprKind::Assign(_) | ExprKind::Increment { .. }, [target, ..]) => match parts[0].kind
            {
                ExprKind::Variable(_) | ExprKind::Deref | ExprKind::Index | ExprKind::Member(_) => {
                    Ok(target.clone())
                }
                _ => Err("this changes something that is no object".into()),
            },
            (ExprKind::Conditional, [condition, a, b]) => self.conditional_type(condition, a, b),
            (ExprKind::AddressOf, _) => Ok(pointer(self.qualified(&parts[0]))),
            (ExprKind::Deref | ExprKind::Index, [Type::Pointer(pointee), ..]) => {
                Ok(pointee.ty.clone())
            }
            (ExprKind::Index, [Type::Vector(..), _]) => {
                Err("an index into a vector is not read".into())
            }
            (ExprKind::Member(name), [whole]) => match *whole {
                Type::Vector(element, from) => {
                    components(name, from).map(|count| shaped(element, count))
                }
                _ => self.field(whole, name).map(|field| field.ty.clone()),
            }
            .ok_or_else(|| format!("this has no part named `{name}`")),
            _ => Err("this operator does not take such an operand".into()),
        }
    }

    fn binary_type(&mut self, operator: &str, a: &Type, b: &Type) -> Typed {
        let is_vector = |ty: &Type| matches!(ty, Type::Vector(..));
        match (operator, a, b) {
            (",", ..) => Ok(b.clone()),
            ("==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||", ..) => {
                Ok(truth(if is_vector(a) { a } else { b }))
            }
            ("-", Type::Pointer(_), Type::Pointer(_)) => Ok(Type::Size { is_signed: true }),
            ("+" | "-", Type::Pointer(_), _) if b.is_integer() => Ok(a.clone()),
            ("+", _, Type::Pointer(_)) if a.is_integer() => Ok(b.clone()),
            ("<<" | ">>", ..) if is_vector(a) || (a.is_integer() && b.is_integer()) => {
                Ok(promoted(a))
            }
            ("<<" | ">>", ..) => Err("this shift does not take such operands".into()),
            _ => self.common(a, b),
        }
    }

    /// The type in which arithmetic on two numbers is done.
    pub(super) fn common(&mut self, a: &Type, b: &Type) -> Typed {
        Ok(match (promoted(a), promoted(b)) {
            (a, b) if a == b && is_number(&a) => a,
            (Type::Scalar(a), Type::Scalar(b)) => Type::Scalar(higher(a, b)),
            (Type::Size { .. }, Type::Size { .. }) => Type::SIZE,
            (size @ Type::Size { is_signed }, Type::Scalar(other))
            | (Type::Scalar(other), size @ Type::Size { is_signed }) => match (other, is_signed) {
                (I32, _) | (U32, false) => size,
                (U32, true) | (I64, false) => {
                    let size = sized(&size, self.size_bytes()?);
                    return self.common(&size, &Type::Scalar(other));
                }
                _ => Type::Scalar(other),
            },
            (vector @ Type::Vector(..), Type::Scalar(_) | Type::Size { .. })
            | (Type::Scalar(_) | Type::Size { .. }, vector @ Type::Vector(..)) => vector,
            _ => return Err("the types of these operands do not go together".into()),
        })
    }

    fn conditional_type(&mut self, condition: &Type, a: &Type, b: &Type) -> Typed {
        match (condition, a, b) {
            (Type::Vector(_, width), Type::Scalar(a), Type::Scalar(b)) if a == b => {
                Ok(Type::Vector(*a, *width))
            }
            (Type::Vector(..), ..) if ![a, b].iter().any(|ty| matches!(ty, Type::Vector(..))) => {
                Err("a vector chooses between scalars of two types".into())
            }
            (_, Type::Pointer(a), Type::Pointer(b)) => {
                // `NULL` takes the other's type.
                let is_null = |it: &Qualified| *it == Type::Void.into();
                let (kept, other) = if is_null(a) { (b, a) } else { (a, b) };
                if !is_null(other) && (&kept.ty, kept.space) != (&other.ty, other.space) {
                    return Err("this chooses between pointers of two types".into());
                }
                let (is_const, is_volatile) =
                    (a.is_const || b.is_const, a.is_volatile || b.is_volatile);
                Ok(pointer(Qualified { is_const, is_volatile, ..(**kept).clone() }))
            }
            (_, pointer @ Type::Pointer(_), other) | (_, other, pointer @ Type::Pointer(_))
                if other.is_integer() =>
            {
                Ok(pointer.clone())
            }
            _ if a == b && !is_number(a) => Ok(a.clone()),
            _ => self.common(a, b),
        }
    }
}
