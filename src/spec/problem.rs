//! Values for a spec's sizes and types.

use super::element::ElementType;
use super::number_type::NumberType;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// Values for a spec's sizes and types. Those left out take the spec's defaults.
///
/// ```
/// use cltune::{ElementType, Problem};
///
/// let problem = Problem::new().size("n", 1 << 20).element("REAL", ElementType::F64);
/// assert_eq!(problem.to_string(), "n=1048576 REAL=f64");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Problem {
    #[serde(rename = "size")]
    pub(crate) sizes: BTreeMap<String, u64>,
    pub(crate) types: BTreeMap<String, NumberType>,
    pub(crate) cold_cache: bool,
}

impl Problem {
    /// The spec's default problem.
    pub fn new() -> Self {
        Problem::default()
    }

    /// Sets one of the spec's `[sizes]`.
    #[must_use]
    pub fn size(mut self, name: &str, value: u64) -> Self {
        self.sizes.insert(name.into(), value);
        self
    }

    /// Sets one of the spec's `[types]`.
    #[must_use]
    pub fn element(self, name: &str, element: ElementType) -> Self {
        self.vector(name, element, 1)
    }

    /// Sets one of the spec's `[types]` to a vector of so many elements.
    #[must_use]
    pub fn vector(mut self, name: &str, element: ElementType, lanes: u8) -> Self {
        self.types.insert(name.into(), NumberType { element, lanes });
        self
    }

    /// Asks for the winners of `cltune sweep --cold-cache`, which are kept apart from the others.
    #[must_use]
    pub fn cold_cache(mut self, cold: bool) -> Self {
        self.cold_cache = cold;
        self
    }

    /// The sizes that are set, sorted by name.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.sizes.iter().map(|(name, &value)| (&**name, value))
    }

    /// The types that are set, sorted by name. Each comes with its lanes, which are 1 unless it is a vector.
    pub fn types(&self) -> impl Iterator<Item = (&str, ElementType, u8)> {
        self.types.iter().map(|(name, number)| (&**name, number.element, number.lanes))
    }

    /// Whether it is timed with cold caches.
    pub fn has_cold_cache(&self) -> bool {
        self.cold_cache
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.sizes.iter().map(|(name, value)| format!("{name}={value}"));
        let types = self.types.iter().map(|(name, element)| format!("{name}={element}"));
        let cache = self.cold_cache.then(|| "(cold cache)".to_string());
        f.write_str(&sizes.chain(types).chain(cache).collect::<Vec<_>>().join(" "))
    }
}

const SUFFIXES: [(&str, u128); 10] = [
    ("Ki", 1 << 10),
    ("Mi", 1 << 20),
    ("Gi", 1 << 30),
    ("Ti", 1 << 40),
    ("k", 1_000),
    ("K", 1_000),
    ("M", 1_000_000),
    ("G", 1_000_000_000),
    ("T", 1_000_000_000_000),
    ("", 1),
];

/// Reads a count as people write it: `1000`, `1_000`, `1e6`, `2^20`, `16M`, `1.5Mi`.
pub(crate) fn parse_count(text: &str) -> Result<u64, String> {
    let count = exact_count(&text.trim().replace('_', "").replace("**", "^"));
    count.and_then(|count| i64::try_from(count).ok()).map(i64::unsigned_abs).ok_or_else(|| {
        format!("`{text}` is not a whole number from 0 to 2^63 - 1, such as 1000, 1e6, 2^20, 16M or 16Mi")
    })
}

/// Works in integers throughout, since `1.1e18` is not exact as a float.
fn exact_count(text: &str) -> Option<u128> {
    if let Some((base, exponent)) = text.split_once('^') {
        return base.trim().parse::<u128>().ok()?.checked_pow(exponent.trim().parse().ok()?);
    }
    let (number, unit) =
        SUFFIXES.iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, *unit)))?;
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let scaled = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(unit)?;
    let scaled = scaled.checked_mul(10u128.checked_pow(exponent.parse().ok()?)?)?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    (scaled % divisor == 0).then(|| scaled / divisor)
}

#[cfg(test)]
mod tests;
