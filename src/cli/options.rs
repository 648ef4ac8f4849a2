//! Options that several commands share, and the parsers for their values.

use crate::error::Result;
use crate::profile::coverage::Bounds;
use crate::search::Strategy;
use crate::spec::element::ElementType;
use crate::spec::number_type::NumberType;
use crate::spec::problem::parse_count;
use crate::sweep::ProblemSet;
use crate::text::suggest;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::collections::BTreeMap;

#[derive(clap::Args)]
pub(super) struct ProblemOptions {
    /// One problem's sizes, such as n=16M or m=512,n=2^10; repeat it for more. All but advise, check and submit take a range, such as n=1k..16M
    #[arg(long = "size", value_name = "NAME=N[..N],...", value_parser = |text: &str| assignments(text, ends))]
    sizes: Vec<Bounds>,
    /// Element types, such as REAL=f64; repeat a name for more problems
    #[arg(long = "type", value_name = "NAME=TYPE,..", value_parser = |text: &str| assignments(text, element))]
    types: Vec<BTreeMap<String, NumberType>>,
    /// Timed with the device's caches emptied before each run; such results are kept apart
    #[arg(long)]
    cold_cache: bool,
}

impl ProblemOptions {
    pub fn set(&self) -> ProblemSet {
        ProblemSet {
            sizes: self.sizes.clone(),
            types: self.types.iter().flat_map(BTreeMap::clone).collect(),
            cold_cache: self.cold_cache,
        }
    }
}

fn assignments<T>(
    text: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Result<BTreeMap<String, T>, String> {
    let mut values = BTreeMap::new();
    for part in text.split(',') {
        let (name, value) = part
            .split_once('=')
            .ok_or_else(|| format!("`{part}` is not of the form NAME=VALUE"))?;
        if values.insert(name.trim().into(), parse(value)?).is_some() {
            return Err(format!("`{name}` is given twice; repeat the option for more problems"));
        }
    }
    Ok(values)
}

/// One size, or a range with both of its ends.
fn ends(text: &str) -> Result<[u64; 2], String> {
    let Some((low, high)) = text.split_once("..") else {
        return parse_count(text).map(|size| [size; 2]);
    };
    if low.trim().is_empty() || high.trim().is_empty() {
        return Err(format!("the range `{text}` needs both of its ends, as in 1k..16M"));
    }
    match [parse_count(low)?, parse_count(high)?] {
        [low, high] if low > high => Err(format!("the range `{text}` ends below its start")),
        [0, high] if high > 0 => {
            Err(format!("the range `{text}` starts at 0; start it at 1 or more"))
        }
        ends => Ok(ends),
    }
}

fn element(text: &str) -> Result<NumberType, String> {
    NumberType::parse(text).ok_or_else(|| {
        format!("unknown type `{text}`; {}", suggest::hint(text, ElementType::names()))
    })
}

/// `2%`, or the fraction `0.02`.
fn fraction(text: &str) -> Option<f64> {
    let (number, scale) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    number.trim().parse::<f64>().ok().map(|number| number / scale)
}

pub(super) fn tolerance(text: &str) -> Result<f64, String> {
    fraction(text)
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or_else(|| "expected at least 0% and less than 100%, such as 2%".into())
}

/// It may be 100% or more, but only with the sign: a bare `5` would let a gate pass almost anything.
pub(super) fn slowdown(text: &str) -> Result<f64, String> {
    fraction(text)
        .filter(|share| share.is_finite() && *share >= 0.0 && (*share < 1.0 || text.ends_with('%')))
        .ok_or_else(|| "expected a share of at least 0%, such as 5% or 0.05".into())
}

pub(super) fn confidence(text: &str) -> Result<f64, String> {
    fraction(text)
        .filter(|share| (0.5..1.0).contains(share))
        .ok_or_else(|| "expected at least 50% and less than 100%, such as 95%".into())
}

pub(super) fn strategy() -> impl TypedValueParser<Value = Strategy> {
    PossibleValuesParser::new(["auto", "exhaustive", "random"]).map(|name| match name.as_str() {
        "exhaustive" => Strategy::Exhaustive,
        "random" => Strategy::Random,
        _ => Strategy::Auto,
    })
}
