//! The problems that a caller asks for, before any spec has filled in its defaults.

use crate::error::Result;
use crate::spec::Spec;
use crate::spec::number_type::NumberType;
use crate::spec::problem::Problem;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Each entry of `sizes` with each combination of `types`. With neither, a spec's default problem.
#[derive(Default)]
pub(crate) struct ProblemSet {
    pub sizes: Vec<BTreeMap<String, u64>>,
    /// A name that comes several times takes each of its values.
    pub types: Vec<(String, NumberType)>,
    pub cold_cache: bool,
}

impl ProblemSet {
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
    pub fn for_each_of(&self, specs: &[Arc<Spec>]) -> Result<Vec<Vec<Problem>>> {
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

    pub fn for_one(&self, spec: &Arc<Spec>) -> Result<Vec<Problem>> {
        Ok(self.for_each_of(std::slice::from_ref(spec))?.concat())
    }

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
        let mut choices: BTreeMap<&str, Vec<NumberType>> = BTreeMap::new();
        self.types
            .iter()
            .for_each(|(name, element)| choices.entry(name).or_default().push(*element));
        choices.into_iter().fold(problems, |problems, (name, elements)| {
            problems
                .iter()
                .flat_map(|problem| {
                    elements
                        .iter()
                        .map(|element| problem.clone().vector(name, element.element, element.lanes))
                })
                .collect()
        })
    }
}
