//! The numbers that a program's slices may hold.

use crate::spec::element::ElementType;

/// A number that a buffer holds: `f32`, `f64`, or an integer of up to 64 bits. Bytes stand for any other
/// type, such as `half` or a struct.
pub trait Element: Copy + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const TYPE: super::ElementType;

        fn from_bytes(bytes: &[u8]) -> Vec<Self>
        where
            Self: Sized;
    }
}

macro_rules! elements {
    ($($native:ty => $element:ident),*) => {$(
        impl Element for $native {}

        impl sealed::Sealed for $native {
            const TYPE: ElementType = ElementType::$element;

            fn from_bytes(bytes: &[u8]) -> Vec<Self> {
                bytes.as_chunks().0.iter().map(|&one| Self::from_ne_bytes(one)).collect()
            }
        }
    )*};
}

elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64, f32 => F32, f64 => F64);

pub(super) fn as_bytes<T: Element>(values: &[T]) -> &[u8] {
    // SAFETY: only plain numbers are elements, and they have no padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}
