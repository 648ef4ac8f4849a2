//! The problems that a caller asks for, before any spec has filled in its defaults.

use crate::error::{ErrorKind, Result};
use crate::profile::coverage::{self, Bounds};
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::number_type::NumberType;
use crate::spec::problem::Problem;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// Each entry of `sizes` with each combination of `types`. With neither, a spec's default problem.
#[derive(Default)]
pub(crate) struct ProblemSet {
    pub sizes: Vec<Bounds>,
    /// A name that comes several times takes each of its values.
    pub types: Vec<(String, NumberType)>,
    pub cold_cache: bool,
}

/// The problems that lie between two, and differ only in their sizes. It may be a single one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SizeRange {
    pub lowest: Problem,
    pub highest: Problem,
}

impl SizeRange {
    pub fn new(like: &Problem, bounds: &Bounds) -> SizeRange {
        let [lowest, highest] = [0, 1].map(|side| Problem {
            sizes: bounds.iter().map(|(name, ends)| (name.clone(), ends[side])).collect(),
            ..like.clone()
        });
        SizeRange { lowest, highest }
    }

    pub fn bounds(&self) -> Bounds {
        let ends = |(name, &low): (&String, _)| (name.clone(), [low, self.highest.sizes[name]]);
        self.lowest.sizes.iter().map(ends).collect()
    }

    pub fn is_one_size(&self) -> bool {
        self.lowest == self.highest
    }

    /// The sizes that vary, each with its ends.
    pub fn axes(&self) -> Vec<(String, [u64; 2])> {
        self.bounds().into_iter().filter(|(_, [low, high])| low < high).collect()
    }

    /// What it does not state matches anything.
    pub fn contains(&self, problem: &Problem) -> bool {
        let has_size = |(name, [low, high]): (String, [u64; 2])| {
            problem.sizes.get(&name).is_some_and(|size| (low..=high).contains(size))
        };
        self.bounds().into_iter().all(has_size)
            && self.lowest.types.iter().all(|(name, it)| problem.types.get(name) == Some(it))
    }

    fn completed_by(&self, spec: &Spec) -> Result<SizeRange> {
        Ok(SizeRange {
            lowest: spec.complete(&self.lowest)?,
            highest: spec.complete(&self.highest)?,
        })
    }
}

impl fmt::Display for SizeRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = Problem { sizes: BTreeMap::new(), ..self.lowest.clone() };
        f.write_str(format!("{} {rest}", coverage::describe(&self.bounds())).trim())
    }
}

impl ProblemSet {
    pub fn of(problem: &Problem) -> ProblemSet {
        ProblemSet {
            sizes: vec![problem.sizes.iter().map(|(name, &it)| (name.clone(), [it; 2])).collect()],
            types: problem.types.clone().into_iter().collect(),
            cold_cache: problem.cold_cache,
        }
    }

    pub fn names_sizes(&self) -> bool {
        !self.sizes.is_empty()
    }

    /// Whether a stored problem is among those asked for. What is not stated matches anything.
    pub fn matches(&self, problem: &Problem) -> bool {
        (problem.cold_cache || !self.cold_cache)
            && self.asked().iter().any(|it| it.contains(problem))
    }

    /// Whether a winner may serve a part of a range that was asked for, wherever it was tuned.
    pub fn overlaps(&self, winner: &Winner) -> bool {
        let reaches = |range: &SizeRange| {
            let mut nearest = winner.problem.clone();
            for (name, [low, high]) in range.bounds() {
                nearest.sizes.entry(name).and_modify(|size| *size = (*size).clamp(low, high));
            }
            let is_covered = |(name, &size): (&String, &u64)| winner.coverage.has_size(name, size);
            self.matches(&nearest) && nearest.sizes.iter().all(is_covered)
        };
        self.asked().iter().filter(|range| !range.is_one_size()).any(reaches)
    }

    /// The complete ranges for each spec.
    ///
    /// With several specs, each takes the ranges whose names it knows, which may be none. Every
    /// range must suit some spec.
    pub fn ranges_for(&self, specs: &[Arc<Spec>]) -> Result<Vec<Vec<SizeRange>>> {
        let asked = self.asked();
        for range in &asked {
            let mut refusals: Vec<_> =
                specs.iter().filter_map(|spec| range.completed_by(spec).err()).collect();
            if refusals.len() == specs.len() && !specs.is_empty() {
                return Err(refusals.swap_remove(0));
            }
        }
        let ranges = specs.iter().map(|spec| {
            let mut ranges: Vec<SizeRange> = Vec::new();
            for range in asked.iter().filter_map(|range| range.completed_by(spec).ok()) {
                if !ranges.contains(&range) {
                    ranges.push(range);
                }
            }
            ranges
        });
        Ok(ranges.collect())
    }

    /// For a caller that takes single sizes only.
    pub fn for_one(&self, spec: &Arc<Spec>) -> Result<Vec<Problem>> {
        self.require_no_range("this command")?;
        self.single_sizes(spec)
    }

    /// The complete problems that are no ranges.
    pub fn single_sizes(&self, spec: &Arc<Spec>) -> Result<Vec<Problem>> {
        let ranges = self.ranges_for(std::slice::from_ref(spec))?.concat();
        Ok(ranges.into_iter().filter(SizeRange::is_one_size).map(|it| it.lowest).collect())
    }

    pub fn require_no_range(&self, taker: &str) -> Result<()> {
        match self.asked().iter().find(|range| !range.is_one_size()) {
            None => Ok(()),
            Some(range) => Err(ErrorKind::Argument
                .error(format!("{range} is a range, and {taker} takes single sizes only"))),
        }
    }

    fn asked(&self) -> Vec<SizeRange> {
        let mut choices: BTreeMap<&str, Vec<NumberType>> = BTreeMap::new();
        self.types
            .iter()
            .for_each(|(name, element)| choices.entry(name).or_default().push(*element));
        let blank = vec![Problem::new().cold_cache(self.cold_cache)];
        let typed = choices.into_iter().fold(blank, |problems, (name, elements)| {
            let with = |problem: &Problem, it: &NumberType| {
                problem.clone().vector(name, it.element, it.lanes)
            };
            problems
                .iter()
                .flat_map(|problem| elements.iter().map(|it| with(problem, it)))
                .collect()
        });
        let default = [Bounds::new()];
        let sizes = if self.sizes.is_empty() { &default[..] } else { &self.sizes };
        sizes
            .iter()
            .flat_map(|bounds| typed.iter().map(|like| SizeRange::new(like, bounds)))
            .collect()
    }
}
