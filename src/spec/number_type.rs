//! A number's type, or that of a vector of numbers.

use super::element::ElementType;
use serde::{Deserialize, Serialize};
use std::fmt;

const VECTOR_LANES: [u8; 5] = [2, 3, 4, 8, 16];

/// It is stored as it is shown: `f32`, or `f32x4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct NumberType {
    pub element: ElementType,
    /// 1 for a scalar.
    pub lanes: u8,
}

impl NumberType {
    /// Reads an element type, `f32x4` or `float4`. Names such as `int8` and `float16` are not read,
    /// since NumPy and OpenCL C mean different things by them.
    pub fn parse(text: &str) -> Option<NumberType> {
        if let Some(element) = ElementType::parse(text) {
            return Some(element.into());
        }
        let text = text.trim().to_ascii_lowercase();
        match text.split_once('x') {
            Some((element, lanes)) => NumberType::vector(ElementType::parse(element)?, lanes),
            None if ElementType::is_ambiguous(&text) => None,
            None => NumberType::from_c(text.trim_start_matches("cl_")),
        }
    }

    /// Reads a name as OpenCL C means it.
    pub fn from_c(name: &str) -> Option<NumberType> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let element = ElementType::parse(base).filter(|element| element.c_name() == base)?;
        match &name[base.len()..] {
            "" => Some(element.into()),
            lanes => NumberType::vector(element, lanes),
        }
    }

    fn vector(element: ElementType, lanes: &str) -> Option<NumberType> {
        let lanes = lanes.parse().ok().filter(|lanes| VECTOR_LANES.contains(lanes))?;
        Some(NumberType { element, lanes })
    }

    /// In bytes. A vector of 3 takes the room of 4.
    pub fn size(self) -> usize {
        self.element.size() * usize::from(self.lanes.next_power_of_two())
    }

    pub fn c_name(self) -> String {
        match self.lanes {
            1 => self.element.c_name().into(),
            lanes => format!("{}{lanes}", self.element.c_name()),
        }
    }
}

impl From<ElementType> for NumberType {
    fn from(element: ElementType) -> NumberType {
        NumberType { element, lanes: 1 }
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => self.element.fmt(f),
            lanes => write!(f, "{}x{lanes}", self.element),
        }
    }
}

impl From<NumberType> for String {
    fn from(number: NumberType) -> String {
        number.to_string()
    }
}

impl TryFrom<String> for NumberType {
    type Error = String;

    fn try_from(text: String) -> Result<NumberType, String> {
        NumberType::parse(&text).ok_or_else(|| format!("unknown type `{text}`"))
    }
}
