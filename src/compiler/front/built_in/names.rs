//! The names of OpenCL C's types.

use crate::compiler::front::types::Type;
use crate::spec::element::ElementType::{self, *};

pub const ELEMENTS: [ElementType; 11] = [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

const OPAQUE: &str = "sampler_t event_t queue_t clk_event_t ndrange_t reserve_id_t image1d_t \
    image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t \
    image2d_array_depth_t image3d_t atomic_flag memory_order memory_scope";

pub fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// The type that one word names.
pub fn type_named(name: &str) -> Option<Type> {
    Some(match name {
        "void" => Type::Void,
        "bool" | "_Bool" => Type::Bool,
        "size_t" | "uintptr_t" => Type::SIZE,
        "ptrdiff_t" | "intptr_t" => Type::Size { is_signed: true },
        "cl_mem_fence_flags" => Type::Scalar(U32),
        _ if atomic_content(name).is_some() => Type::Opaque(name.into()),
        _ if name.contains('_') && is_among(OPAQUE, name) => Type::Opaque(name.into()),
        _ => return number_named(name),
    })
}

/// A scalar or a vector.
pub fn number_named(name: &str) -> Option<Type> {
    let base = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let element = ELEMENTS.into_iter().find(|element| element.c_name() == base)?;
    Some(shaped(element, width(&name[base.len()..])?))
}

/// What a type such as `atomic_int` holds.
pub fn atomic_content(name: &str) -> Option<Type> {
    let content = name.strip_prefix("atomic_")?;
    is_among("int uint long ulong float double size_t intptr_t uintptr_t ptrdiff_t", content)
        .then(|| type_named(content))?
}

/// The number of components that the digits at the end of a name stand for.
pub fn width(digits: &str) -> Option<u8> {
    match digits {
        "" => Some(1),
        "2" | "3" | "4" | "8" | "16" => digits.parse().ok(),
        _ => None,
    }
}

pub fn shaped(element: ElementType, width: u8) -> Type {
    if width == 1 { Type::Scalar(element) } else { Type::Vector(element, width) }
}

/// The element and the width of a scalar or a vector.
pub fn shape(ty: &Type) -> Option<(ElementType, u8)> {
    match *ty {
        Type::Scalar(element) => Some((element, 1)),
        Type::Vector(element, width) => Some((element, width)),
        _ => None,
    }
}

pub fn integer_of(bytes: usize, is_signed: bool) -> Option<ElementType> {
    ELEMENTS[..8]
        .iter()
        .copied()
        .find(|it| it.size() == bytes && it.is_signed_integer() == is_signed)
}

/// What comparing two values of this type gives.
pub fn truth(ty: &Type) -> Type {
    match *ty {
        Type::Vector(element, width) => {
            Type::Vector(integer_of(element.size(), true).unwrap_or(I32), width)
        }
        _ => Type::INT,
    }
}
