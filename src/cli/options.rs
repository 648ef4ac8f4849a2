//! Options that several commands share, and the parsers for their values.

use crate::error::Result;
use crate::search::Strategy;
use crate::spec::Spec;
use crate::spec::element::ElementType;
use crate::spec::problem::{Problem, parse_count};
use crate::text::suggest;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::collections::BTreeMap;
use std::time::Duration;

/// Longer than any sweep, and far from overflowing a clock.
const LONGEST_DURATION: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

#[derive(clap::Args)]
pub(super) struct ProblemOptions {
    /// One problem's sizes, such as n=16M or m=512,n=2^10; repeat it for more problems
    #[arg(long = "size", value_name = "NAME=N,..", value_parser = |text: &str| assignments(text, parse_count))]
    sizes: Vec<BTreeMap<String, u64>>,
    /// Element types, such as REAL=f64; repeat a name for more problems
    #[arg(long = "type", value_name = "NAME=TYPE,..", value_parser = |text: &str| assignments(text, element))]
    types: Vec<BTreeMap<String, ElementType>>,
    /// Timed with the device's caches emptied before each run; such results are kept apart
    #[arg(long)]
    cold_cache: bool,
}

impl ProblemOptions {
    pub fn names_sizes(&self) -> bool {
        !self.sizes.is_empty()
    }

    /// Whether a stored problem is among those asked for. What is not stated matches anything.
    pub fn matches(&self, problem: &Problem) -> bool {
        let covers = |asked: &Problem| {
            asked.sizes.iter().all(|(name, size)| problem.sizes.get(name) == Some(size))
                && asked
                    .types
                    .iter()
                    .all(|(name, element)| problem.types.get(name) == Some(element))
        };
        (problem.cold_cache || !self.cold_cache) && self.asked().iter().any(covers)
    }

    /// The complete problems for each spec.
    ///
    /// With several specs, each takes the problems whose names it knows, which may be none. Every
    /// problem must suit some spec.
    pub fn for_each_of(&self, specs: &[&Spec]) -> Result<Vec<Vec<Problem>>> {
        let asked = self.asked();
        for problem in &asked {
            let mut refusals: Vec<_> =
                specs.iter().filter_map(|spec| spec.check_problem(problem).err()).collect();
            if refusals.len() == specs.len() && !specs.is_empty() {
                return Err(refusals.swap_remove(0));
            }
        }
        let problems = specs.iter().map(|spec| {
            let mut problems: Vec<Problem> = Vec::new();
            for problem in asked.iter().filter_map(|problem| spec.complete(problem).ok()) {
                if !problems.contains(&problem) {
                    problems.push(problem);
                }
            }
            problems
        });
        Ok(problems.collect())
    }

    pub fn for_one(&self, spec: &Spec) -> Result<Vec<Problem>> {
        Ok(self.for_each_of(&[spec])?.concat())
    }

    /// Each `--size` with each combination of types.
    fn asked(&self) -> Vec<Problem> {
        let blank = Problem::new().cold_cache(self.cold_cache);
        let mut problems: Vec<Problem> = self
            .sizes
            .iter()
            .map(|sizes| Problem { sizes: sizes.clone(), ..blank.clone() })
            .collect();
        if problems.is_empty() {
            problems.push(blank);
        }
        let mut choices: BTreeMap<&str, Vec<ElementType>> = BTreeMap::new();
        self.types
            .iter()
            .flatten()
            .for_each(|(name, element)| choices.entry(name).or_default().push(*element));
        choices.into_iter().fold(problems, |problems, (name, elements)| {
            problems
                .iter()
                .flat_map(|problem| {
                    elements.iter().map(|element| problem.clone().element(name, *element))
                })
                .collect()
        })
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

fn element(text: &str) -> Result<ElementType, String> {
    ElementType::parse(text).ok_or_else(|| {
        format!("unknown type `{text}`; {}", suggest::hint(text, ElementType::names()))
    })
}

/// `30s`, `1.5m`, `500ms`, or a bare number of seconds.
pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let parsed = seconds
        .or_else(|| humantime::parse_duration(text).ok())
        .filter(|duration| !duration.is_zero());
    parsed
        .map(|duration| duration.min(LONGEST_DURATION))
        .ok_or_else(|| "expected a time above 0, such as 30s, 500ms or 5m".into())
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
