//! The values that expressions work on.

use serde::de::{self, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// 2^63, the first float above every `i64`. Its negation is `i64::MIN` exactly.
pub(super) const INT_BOUND: f64 = -(i64::MIN as f64);

/// The value of a parameter or of an expression.
///
/// Equality, order and hashing are structural, so that a value can be a key: `Int(1)` differs from
/// `Float(1.0)`, and floats compare by their bits. A value displays as Python's `str()` shows it,
/// and serializes as a plain JSON value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// An integer.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// `True` or `False`.
    Bool(bool),
    /// A string.
    Str(Arc<str>),
    /// A list, whose items may be of different kinds. No config holds one.
    #[doc(hidden)]
    List(Arc<[Value]>),
}

impl Value {
    /// The value as an integer, if it is one, a boolean, or a whole float that fits.
    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Value::Float(x) => {
                (x.fract() == 0.0 && (-INT_BOUND..INT_BOUND).contains(&x)).then_some(x as i64)
            }
            _ => self.as_strict_int(),
        }
    }

    /// The nearest float, if the value is an integer, a float or a boolean.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Value::Float(x) => Some(x),
            _ => self.as_strict_int().map(|n| n as f64),
        }
    }

    /// The text, if the value is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Str(text) => Some(text),
            _ => None,
        }
    }

    /// What Python takes for an integer: a boolean, but never a float.
    #[inline]
    pub(crate) fn as_strict_int(&self) -> Option<i64> {
        match *self {
            Value::Int(n) => Some(n),
            Value::Bool(b) => Some(b.into()),
            _ => None,
        }
    }

    /// Python's truth: zero and empty are false.
    #[inline]
    pub(crate) fn is_true(&self) -> bool {
        match self {
            Value::Int(n) => *n != 0,
            Value::Float(x) => *x != 0.0,
            Value::Bool(b) => *b,
            Value::Str(text) => !text.is_empty(),
            Value::List(items) => !items.is_empty(),
        }
    }

    /// The kind of value with its article, for messages.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Value::Int(_) => "an integer",
            Value::Float(_) => "a float",
            Value::Bool(_) => "a boolean",
            Value::Str(_) => "a string",
            Value::List(_) => "a list",
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Value::Int(_) => 0,
            Value::Float(_) => 1,
            Value::Bool(_) => 2,
            Value::Str(_) => 3,
            Value::List(_) => 4,
        }
    }
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Str(a), Value::Str(b)) => a.cmp(b),
            (Value::List(a), Value::List(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.rank().hash(state);
        match self {
            Value::Int(n) => n.hash(state),
            Value::Float(x) => x.to_bits().hash(state),
            Value::Bool(b) => b.hash(state),
            Value::Str(text) => text.hash(state),
            Value::List(items) => items.hash(state),
        }
    }
}

impl From<i64> for Value {
    fn from(n: i64) -> Self {
        Value::Int(n)
    }
}

impl From<f64> for Value {
    fn from(x: f64) -> Self {
        Value::Float(x)
    }
}

impl From<bool> for Value {
    fn from(b: bool) -> Self {
        Value::Bool(b)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::Str(text.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Int(n) => n.fmt(f),
            Value::Float(x) => f.write_str(&float_text(*x)),
            Value::Bool(b) => f.pad(if *b { "True" } else { "False" }),
            Value::Str(text) => f.pad(text),
            Value::List(items) => {
                f.write_char('[')?;
                for (position, item) in items.iter().enumerate() {
                    if position > 0 {
                        f.write_str(", ")?;
                    }
                    match item {
                        Value::Str(text) => write_quoted(f, text)?,
                        _ => write!(f, "{item}")?,
                    }
                }
                f.write_char(']')
            }
        }
    }
}

/// Rust's `Debug` turns to an exponent at the same magnitudes as Python, but leaves it unpadded.
fn float_text(x: f64) -> String {
    let text = shortest_digits(x);
    match text.split_once('e') {
        Some((digits, exponent)) => match exponent.strip_prefix('-') {
            Some(magnitude) => format!("{digits}e-{magnitude:0>2}"),
            None => format!("{digits}e+{exponent}"),
        },
        None => text,
    }
}

/// Between two equally short and equally near texts, Python takes the even one. Rust does so only
/// when it is given the precision.
fn shortest_digits(x: f64) -> String {
    let text = format!("{x:?}").to_ascii_lowercase();
    let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
    let even = match fraction.find('e') {
        Some(places) => format!("{x:.places$e}"),
        None => format!("{x:.*}", fraction.len()),
    };
    if !fraction.is_empty() && even.parse() == Ok(x) { even } else { text }
}

fn write_quoted(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    f.write_char(quote)?;
    for c in text.chars() {
        match c {
            '\n' => f.write_str("\\n"),
            '\r' => f.write_str("\\r"),
            '\t' => f.write_str("\\t"),
            _ if c == quote || c == '\\' => write!(f, "\\{c}"),
            _ if c.is_control() => write!(f, "\\x{:02x}", u32::from(c)),
            _ => f.write_char(c),
        }?;
    }
    f.write_char(quote)
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Int(n) => serializer.serialize_i64(*n),
            Value::Float(x) => serializer.serialize_f64(*x),
            Value::Bool(b) => serializer.serialize_bool(*b),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

/// `#[serde(untagged)]` would buffer each value, and build an error for each variant that it is not.
struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a signed 64-bit integer, a float, a boolean, a string or a list")
    }

    fn visit_i64<E>(self, n: i64) -> Result<Value, E> {
        Ok(n.into())
    }

    fn visit_u64<E: de::Error>(self, n: u64) -> Result<Value, E> {
        i64::try_from(n)
            .map(Value::Int)
            .map_err(|_| E::invalid_value(Unexpected::Unsigned(n), &self))
    }

    fn visit_f64<E>(self, x: f64) -> Result<Value, E> {
        Ok(x.into())
    }

    fn visit_bool<E>(self, b: bool) -> Result<Value, E> {
        Ok(b.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items.into()))
    }
}
