//! The configs that meet a spec's constraints, for one problem and device. Never listed whole.

mod context;
#[cfg(test)]
mod tests;
mod tree;

use super::Rng;
use super::search::Domain;
use crate::model::config::Config;
use crate::model::diagnostic::Diagnostic;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::expr::Value;
use crate::model::scope::Scope;
use rand::RngExt;
use std::sync::Arc;
use tree::Tree;

/// A config, as an index into each parameter's values.
pub(crate) type Point = Vec<u32>;

pub(crate) struct Space<'a> {
    values: Arc<Vec<Vec<Value>>>,
    tree: Tree<'a>,
    size: Size,
}

/// How many configs are valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Size {
    pub configs: u64,
    pub is_estimate: bool,
}

impl<'a> Space<'a> {
    /// Fails, naming the constraint at fault, if no config is valid.
    pub fn new(mut scope: Scope<'a>) -> Result<Space<'a>> {
        let spec = scope.spec;
        let values = (0..spec.parameters.len())
            .map(|index| scope.values(index))
            .collect::<Result<Vec<_>, _>>();
        let values = Arc::new(values.map_err(|fault| spec.show(&fault))?);
        let mut tree = Tree::new(scope.clone(), values.clone(), &spec.constraints);
        let size = tree.size();
        if size.configs == 0 {
            return Err(blame(&scope, &values, size));
        }
        Ok(Space { values, tree, size })
    }

    pub fn scope(&self) -> Scope<'a> {
        self.tree.scope.clone()
    }

    /// The first error that a constraint gave. A config for which one does is not valid.
    pub fn fault(&self) -> Option<&Diagnostic> {
        self.tree.fault.as_ref()
    }

    pub fn config(&self, point: &[u32]) -> Config {
        let pairs = self.tree.scope.spec.parameters.iter().zip(self.values.iter().zip(point));
        Config::new(pairs.map(|(parameter, (values, &index))| {
            (parameter.name.clone(), values[index as usize].clone())
        }))
    }

    /// The config's point, if it is one of the valid ones.
    pub fn point(&mut self, config: &Config) -> Option<Point> {
        let indices = self.tree.scope.spec.parameters.iter().zip(self.values.iter()).map(
            |(parameter, values)| {
                let value = config.get(&parameter.name)?;
                values.iter().position(|known| known == value).map(|index| index as u32)
            },
        );
        indices.collect::<Option<Point>>().filter(|point| self.tree.holds_at(point))
    }
}

impl Domain for Space<'_> {
    fn size(&self) -> Size {
        self.size
    }

    fn values(&self) -> &[Vec<Value>] {
        &self.values
    }

    fn nth(&mut self, rank: u64) -> Option<Point> {
        (!self.size.is_estimate && rank < self.size.configs).then(|| self.tree.nth(rank))
    }

    fn sample(&mut self, rng: &mut Rng) -> Option<Point> {
        self.nth(rng.random_range(0..self.size.configs)).or_else(|| self.tree.wander(rng))
    }

    fn holds(&mut self, point: &[u32]) -> bool {
        self.tree.holds_at(point)
    }
}

/// Names the first constraint that leaves nothing of what those before it allow.
fn blame(scope: &Scope<'_>, values: &Arc<Vec<Vec<Value>>>, size: Size) -> Error {
    let spec = scope.spec;
    let tree = |constraints| Tree::new(scope.clone(), values.clone(), constraints);
    let ends: Vec<usize> = (1..spec.constraints.len()).collect();
    let culprit = ends.partition_point(|&end| tree(&spec.constraints[..end]).size().configs > 0);
    let constraint = &spec.constraints[culprit];
    let mut alone = tree(std::slice::from_ref(constraint));
    let company = match (alone.size().configs, &alone.fault) {
        (0, Some(fault)) => return spec.show(fault),
        (0, None) => "",
        _ => " together with those before it",
    };
    let finding =
        if size.is_estimate { "no config was found that meets" } else { "no config meets" };
    let mut fault =
        constraint.fault(format!("{finding} the constraint `{}`{company}", constraint.text));
    fault.hint = constraint
        .reads_sizes
        .then(|| format!("it depends on the problem, which is {}", scope.problem));
    ErrorKind::NotFound.error(spec.show(&fault).to_string())
}
