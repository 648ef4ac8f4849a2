//! OpenCL C's types. Typedefs are resolved, and an enumeration is the integer type that holds it.

use crate::spec::element::ElementType;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Scalar(ElementType),
    /// `size_t` or `uintptr_t`; if signed, `ptrdiff_t` or `intptr_t`. It has 32 or 64 bits.
    Size {
        is_signed: bool,
    },
    /// With the number of components as written.
    Vector(ElementType, u8),
    Pointer(Box<Qualified>),
    Array(Box<Type>, Length),
    /// A place in the unit's records.
    Record(usize),
    /// An image, a sampler, an event or an atomic type, as C spells it: `read_only image2d_t`.
    Opaque(String),
}

/// The type of a variable, or of what a pointer points at. An array's qualifiers are its elements'.
#[derive(Clone, Debug, PartialEq)]
pub struct Qualified {
    pub ty: Type,
    /// `None` where the source names none.
    pub space: Option<AddressSpace>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

/// The number of an array's elements.
#[derive(Clone, Debug, PartialEq)]
pub struct Length {
    /// As C, in which only literals, types and symbols are named.
    pub text: String,
    /// With each symbol at its given value.
    pub value: u64,
}

impl Length {
    pub fn of(value: u64) -> Length {
        Length { text: value.to_string(), value }
    }
}

/// A struct or a union.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Its tag, or else the first typedef for it, or else a new name. No other record has it.
    pub name: String,
    pub is_union: bool,
    pub fields: Vec<Field>,
    /// Each as C: `__attribute__((packed))`.
    pub attributes: Vec<String>,
    /// The most alignment that a `#pragma pack` leaves its fields. Only a lenient reading takes one.
    pub packing: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: Qualified,
    pub attributes: Vec<String>,
}

impl Type {
    pub const INT: Type = Type::Scalar(ElementType::I32);
    pub const SIZE: Type = Type::Size { is_signed: false };

    pub fn is_integer(&self) -> bool {
        match self {
            Type::Scalar(element) => !element.is_float(),
            other => matches!(other, Type::Bool | Type::Size { .. }),
        }
    }

    pub fn is_image(&self) -> bool {
        matches!(self, Type::Opaque(name) if name.contains("image"))
    }

    pub fn is_sampler(&self) -> bool {
        matches!(self, Type::Opaque(name) if name == "sampler_t")
    }

    pub fn pointee(&self) -> Option<&Qualified> {
        if let Type::Pointer(pointee) = self { Some(pointee) } else { None }
    }
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Qualified {
        Qualified { ty, space: None, is_const: false, is_volatile: false, is_restrict: false }
    }
}
