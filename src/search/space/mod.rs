//! The configs that meet a spec's constraints, for one problem and device. Never listed whole.

mod context;
mod deal;
#[cfg(test)]
mod tests;
mod tree;

use super::domain::{Domain, Point, SpaceSize};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::spec::scope::Scope;
use crate::text::diagnostic::Diagnostic;
use crate::trial::Rng;
use crate::trial::shard::Shard;
use rand::RngExt;
use std::sync::Arc;
use tree::Tree;

/// In a space that cannot be counted, so many draws for each shard miss a given one once in 10^13.
const DRAWS_PER_SHARD: u32 = 30;

pub(crate) struct Space<'a> {
    values: Arc<Vec<Vec<Value>>>,
    tree: Tree<'a>,
    whole: SpaceSize,
    /// With one, the configs of the others count as not valid.
    shard: Option<Shard>,
}

impl<'a> Space<'a> {
    /// Fails, naming the constraint at fault, if no config is valid or the count takes too long.
    pub fn new(mut scope: Scope<'a>) -> Result<Space<'a>> {
        let spec = scope.spec;
        scope.allowance.start();
        let values = (0..spec.parameters.len())
            .map(|index| scope.values(index))
            .collect::<Result<Vec<_>, _>>();
        let values = Arc::new(values.map_err(|fault| spec.show(&fault))?);
        let mut tree = Tree::new(scope.clone(), values.clone(), &spec.constraints);
        let size = tree.size();
        tree.scope.allowance.finish().map_err(|fault| spec.show(&fault))?;
        if size.configs == 0 {
            return Err(blame(&scope, &values, size));
        }
        Ok(Space { values, tree, whole: size, shard: None })
    }

    /// Narrows the space to one part, which may be empty.
    pub fn keep_to(&mut self, shard: Option<Shard>) {
        self.shard = shard;
    }

    pub fn shard(&self) -> Option<Shard> {
        self.shard
    }

    /// Of all shards together.
    pub fn whole_size(&self) -> SpaceSize {
        self.whole
    }

    /// Whether it falls to this shard to try the config. The first takes a baseline that is in none.
    pub fn is_in_charge_of(&mut self, config: &Config) -> bool {
        let Some(shard) = self.shard else { return true };
        match self.indices(config).filter(|point| self.tree.holds_at(point)) {
            Some(point) => self.is_dealt(&point),
            None => shard.index == 0,
        }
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
        self.indices(config).filter(|point| self.holds(point))
    }

    /// Whether a point of the whole space is this shard's.
    fn is_dealt(&mut self, point: &[u32]) -> bool {
        self.shard.is_none_or(|shard| match self.whole.is_estimate {
            true => deal::has_point(shard, point),
            false => deal::has_rank(shard, self.tree.rank(point)),
        })
    }

    fn indices(&self, config: &Config) -> Option<Point> {
        let indices = self.tree.scope.spec.parameters.iter().zip(self.values.iter()).map(
            |(parameter, values)| {
                let value = config.get(&parameter.name)?;
                values.iter().position(|known| known == value).map(|index| index as u32)
            },
        );
        indices.collect()
    }
}

impl Domain for Space<'_> {
    fn size(&self) -> SpaceSize {
        self.shard.map_or(self.whole, |shard| deal::size(shard, self.whole))
    }

    fn values(&self) -> &[Vec<Value>] {
        &self.values
    }

    fn nth(&mut self, rank: u64) -> Option<Point> {
        let size = self.size();
        (!size.is_estimate && rank < size.configs)
            .then(|| self.tree.nth(self.shard.map_or(rank, |shard| deal::rank(shard, rank))))
    }

    fn sample(&mut self, rng: &mut Rng) -> Option<Point> {
        let rank = rng.random_range(0..self.size().configs.max(1));
        if !self.whole.is_estimate {
            return self.nth(rank);
        }
        let (shard, count) = (self.shard, self.shard.map_or(1, |shard| shard.count));
        let mut found = (0..count * DRAWS_PER_SHARD).map_while(|_| self.tree.wander(rng));
        found.find(|point| shard.is_none_or(|shard| deal::has_point(shard, point)))
    }

    fn holds(&mut self, point: &[u32]) -> bool {
        self.tree.holds_at(point) && self.is_dealt(point)
    }
}

/// Names the first constraint that leaves nothing of what those before it allow.
fn blame(scope: &Scope<'_>, values: &Arc<Vec<Vec<Value>>>, size: SpaceSize) -> Error {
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
