//! A number in the exact form that a kernel takes.

use super::element::ElementType;
use super::expr::Value;
use half::f16;
use std::fmt;

/// A typed number, ready for `clSetKernelArg`. Make one with `From`: `Scalar::from(0.5f32)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    element: ElementType,
    bytes: [u8; 8],
}

impl Scalar {
    /// Its type.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// Its bytes, in the host's order.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.element.size()]
    }

    /// The scalar whose bit pattern is the low end of `bits`.
    pub(crate) fn from_bits(element: ElementType, bits: u64) -> Self {
        let size = element.size();
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        if cfg!(target_endian = "big") {
            bytes[..size].reverse();
        }
        Scalar { element, bytes }
    }

    /// The scalar at the start of `bytes`, which are in the host's order.
    pub(crate) fn from_bytes(element: ElementType, from: &[u8]) -> Self {
        let mut bytes = [0; 8];
        bytes[..element.size()].copy_from_slice(&from[..element.size()]);
        Scalar { element, bytes }
    }

    /// Puts it at the start of `bytes`.
    pub(crate) fn write_to(self, bytes: &mut [u8]) {
        bytes[..self.element.size()].copy_from_slice(self.as_bytes());
    }

    pub(crate) fn bits(&self) -> u64 {
        let mut bytes = self.bytes;
        if cfg!(target_endian = "big") {
            bytes[..self.element.size()].reverse();
        }
        u64::from_le_bytes(bytes)
    }

    /// Integers beyond 2^53 are rounded.
    pub(crate) fn to_f64(self) -> f64 {
        let (bits, unused) = (self.bits(), 64 - 8 * self.element.size());
        match self.element {
            ElementType::F16 => f16::from_bits(bits as u16).into(),
            ElementType::F32 => f32::from_bits(bits as u32).into(),
            ElementType::F64 => f64::from_bits(bits),
            signed if signed.is_signed_integer() => ((bits << unused) as i64 >> unused) as f64,
            _ => bits as f64,
        }
    }

    /// `None` for a float.
    #[cfg(feature = "tuner")]
    pub(crate) fn to_integer(self) -> Option<i128> {
        let (bits, unused) = (self.bits(), 64 - 8 * self.element.size());
        match self.element.is_signed_integer() {
            true => Some(((bits << unused) as i64 >> unused).into()),
            false => (!self.element.is_float()).then_some(bits.into()),
        }
    }

    /// Converts a value. A float may round; nothing may wrap or overflow.
    pub(crate) fn convert(element: ElementType, value: &Value) -> Result<Self, String> {
        let misfit = || format!("{value} does not fit the type {element}");
        let bits = if element.is_float() {
            let number = value.as_float().ok_or_else(misfit)?;
            let (bits, rounded) = match element {
                ElementType::F16 => {
                    (f16::from_f64(number).to_bits().into(), f16::from_f64(number).into())
                }
                ElementType::F32 => ((number as f32).to_bits().into(), f64::from(number as f32)),
                _ => (number.to_bits(), number),
            };
            (rounded.is_finite() || !number.is_finite()).then_some(bits)
        } else {
            let number = value.as_int().ok_or_else(misfit)?;
            let span = 1i128 << (8 * element.size());
            let lowest = if element.is_signed_integer() { -span / 2 } else { 0 };
            (lowest..lowest + span).contains(&number.into()).then_some(number as u64)
        };
        bits.map(|bits| Scalar::from_bits(element, bits)).ok_or_else(misfit)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.bits();
        let unused = 64 - 8 * self.element.size();
        match self.element {
            ElementType::F16 => write!(f, "{:?}", f16::from_bits(bits as u16).to_f32()),
            ElementType::F32 => write!(f, "{:?}", f32::from_bits(bits as u32)),
            ElementType::F64 => write!(f, "{:?}", f64::from_bits(bits)),
            signed if signed.is_signed_integer() => {
                write!(f, "{}", (bits << unused) as i64 >> unused)
            }
            _ => write!(f, "{bits}"),
        }
    }
}

macro_rules! scalar_from {
    ($($native:ty => $element:ident),*) => {$(
        impl From<$native> for Scalar {
            fn from(value: $native) -> Self {
                Scalar::from_bytes(ElementType::$element, &value.to_ne_bytes())
            }
        }
    )*};
}

scalar_from!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64, f32 => F32, f64 => F64);

#[cfg(test)]
mod tests;
