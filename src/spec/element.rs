//! The types that buffers and scalars can have.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The type of a scalar, or of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ElementType {
    /// `char`
    I8,
    /// `short`
    I16,
    /// `int`
    I32,
    /// `long`
    I64,
    /// `uchar`
    U8,
    /// `ushort`
    U16,
    /// `uint`
    U32,
    /// `ulong`
    U64,
    /// `half`
    F16,
    /// `float`
    F32,
    /// `double`
    F64,
}

use ElementType::*;

/// In the order of the variants: the spec's name, OpenCL C's, NumPy's, and the size in bytes.
const TYPES: [(ElementType, [&str; 3], usize); 11] = [
    (I8, ["i8", "char", "int8"], 1),
    (I16, ["i16", "short", "int16"], 2),
    (I32, ["i32", "int", "int32"], 4),
    (I64, ["i64", "long", "int64"], 8),
    (U8, ["u8", "uchar", "uint8"], 1),
    (U16, ["u16", "ushort", "uint16"], 2),
    (U32, ["u32", "uint", "uint32"], 4),
    (U64, ["u64", "ulong", "uint64"], 8),
    (F16, ["f16", "half", "float16"], 2),
    (F32, ["f32", "float", "float32"], 4),
    (F64, ["f64", "double", "float64"], 8),
];

impl ElementType {
    /// The size of one element, in bytes.
    pub fn size(self) -> usize {
        TYPES[self as usize].2
    }

    /// Reads a type as specs, OpenCL C, C or NumPy spell it, in any case.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let find = |text: &str| {
            let spelt = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(text));
            let is_clear = !ElementType::is_ambiguous(text);
            TYPES.iter().find(|entry| is_clear && spelt(&entry.1)).map(|entry| entry.0)
        };
        TYPES.iter().find(|entry| entry.1[0] == text).map(|entry| entry.0).or_else(|| {
            let text = text.trim().to_ascii_lowercase().replace("unsigned ", "u");
            match text.strip_suffix("_t") {
                Some(c) => TYPES.iter().find(|entry| entry.1[2] == c).map(|entry| entry.0),
                None => find(text.trim_start_matches("cl_")),
            }
        })
    }

    /// These are scalars in NumPy and vectors in OpenCL C, so either meaning would be a silent guess.
    pub(crate) fn is_ambiguous(text: &str) -> bool {
        ["int8", "int16", "uint8", "uint16", "float16"].contains(&text)
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        TYPES.iter().map(|entry| entry.1[0])
    }

    pub(crate) fn name(self) -> &'static str {
        TYPES[self as usize].1[0]
    }

    /// The name in OpenCL C.
    pub(crate) fn c_name(self) -> &'static str {
        TYPES[self as usize].1[1]
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    pub(crate) fn is_signed_integer(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests;
