//! Binds parameters one at a time, and prunes as soon as a constraint can be decided.
//!
//! Two partial configs with the same [`Context`] have the same number of completions. Remembering
//! those numbers counts most large spaces exactly, and leads straight to the config of any rank.

use super::context::Context;
use crate::search::domain::{Point, SpaceSize};
use crate::spec::expr::Value;
use crate::spec::scope::Scope;
use crate::spec::{Formula, Names};
use crate::text::diagnostic::Diagnostic;
use crate::trial::Rng;
use rand::{RngExt, SeedableRng};
use std::collections::HashMap;
use std::sync::Arc;

/// A space of up to this many points, valid or not, is counted whatever that takes.
const ALWAYS_COUNTED: u64 = 20_000_000;
/// The values that a count of a larger one may try, and then again its estimate: about 0.2 s each.
const EFFORT: u64 = 2_000_000;
/// The values that one descent may try before it starts afresh, and that all descents may.
const DESCENT_EFFORT: u64 = 20_000;
const WANDER_EFFORT: u64 = 20_000_000;
/// Counting so few points again is cheaper than remembering the count.
const NOT_WORTH_REMEMBERING: u64 = 32;
/// A constraint's verdicts are tabled if its parameters have at most this many combinations.
const LARGEST_TABLE: u64 = 1 << 18;
/// A list's valid values are remembered if it has at least so many for each of them.
const SPARSE: usize = 64;

pub(super) struct Tree<'a> {
    pub scope: Scope<'a>,
    pub fault: Option<Diagnostic>,
    values: Arc<Vec<Vec<Value>>>,
    /// Whether the constraints that read no parameter hold.
    is_open: bool,
    levels: Vec<Level<'a>>,
    point: Point,
    effort_left: u64,
}

struct Level<'a> {
    parameter: usize,
    /// The constraints that this parameter is the last to decide.
    checks: Vec<Check<'a>>,
    context: Context,
    /// The valid points from here down, by context. `None` if they are not worth remembering.
    counts: Option<HashMap<[u64; 2], u64>>,
    /// The values that lead to a valid point, by context, where they are few among many. Finding
    /// the config of a rank then need not go through a list such as `range(n)` again.
    sparse: HashMap<[u64; 2], Vec<u32>>,
}

struct Check<'a> {
    constraint: &'a Formula,
    /// By the values of its parameters. Empty if those are too many.
    verdicts: Vec<Option<bool>>,
}

impl<'a> Tree<'a> {
    pub fn new(
        scope: Scope<'a>,
        values: Arc<Vec<Vec<Value>>>,
        constraints: &'a [Formula],
    ) -> Tree<'a> {
        let names = &scope.spec.names;
        let order = binding_order(names, &values, constraints);
        let mut undecided: Vec<&Formula> =
            constraints.iter().filter(|constraint| !constraint.parameters.is_empty()).collect();
        let mut levels = Vec::new();
        for (depth, &parameter) in order.iter().enumerate() {
            let context = Context::new(names, &undecided, &order[..depth]);
            let decided = undecided.extract_if(.., |constraint| {
                constraint.parameters.iter().all(|read| order[..=depth].contains(read))
            });
            let checks = decided.map(|constraint| {
                let combinations = product(&values, &constraint.parameters);
                let entries = if combinations <= LARGEST_TABLE { combinations as usize } else { 0 };
                Check { constraint, verdicts: vec![None; entries] }
            });
            let remembers = product(&values, &order[depth..]) > NOT_WORTH_REMEMBERING;
            levels.push(Level {
                parameter,
                checks: checks.collect(),
                context,
                counts: remembers.then(HashMap::new),
                sparse: HashMap::new(),
            });
        }
        let mut tree = Tree {
            scope,
            fault: None,
            point: vec![0; values.len()],
            values,
            is_open: true,
            levels,
            effort_left: 0,
        };
        let mut fixed = constraints.iter().filter(|constraint| constraint.parameters.is_empty());
        tree.is_open = fixed.all(|constraint| decide(&mut tree.scope, constraint, &mut tree.fault));
        tree
    }

    pub fn size(&mut self) -> SpaceSize {
        let points = product(&self.values, &(0..self.values.len()).collect::<Vec<_>>());
        self.effort_left = if points <= ALWAYS_COUNTED { u64::MAX } else { EFFORT };
        let counted = if self.is_open { self.count(0) } else { Ok(0) };
        let at_least = match counted {
            Ok(configs) if configs < u64::MAX => return SpaceSize { configs, is_estimate: false },
            Ok(configs) | Err(configs) => configs,
        };
        self.levels.iter_mut().for_each(|level| level.counts = None);
        let mut rng = Rng::seed_from_u64(0);
        let estimate = at_least.max(self.estimate(&mut rng).ceil() as u64);
        SpaceSize {
            configs: if estimate > 0 { estimate } else { self.wander(&mut rng).is_some().into() },
            is_estimate: true,
        }
    }

    /// `rank` must be below the exact size.
    pub fn nth(&mut self, mut rank: u64) -> Point {
        self.effort_left = u64::MAX;
        let free = self.first_free();
        for depth in 0..free {
            for index in self.promising(depth) {
                match rank.checked_sub(self.below(depth, index)) {
                    Some(rest) => rank = rest,
                    None => break,
                }
            }
        }
        // Below the last constraint every value is valid, so the rank's digits are the indices.
        for depth in (free..self.levels.len()).rev() {
            let width = u64::from(self.width(depth));
            self.bind(depth, (rank % width) as u32);
            rank /= width;
        }
        self.point.clone()
    }

    /// The reverse of `nth`, for a valid point of a space that was counted.
    pub fn rank(&mut self, point: &[u32]) -> u64 {
        self.effort_left = u64::MAX;
        let (free, mut rank, mut digits) = (self.first_free(), 0, 0);
        for depth in 0..self.levels.len() {
            let own = point[self.levels[depth].parameter];
            if depth < free {
                let before = self.promising(depth).take_while(|&index| index < own);
                rank += before.map(|index| self.below(depth, index)).sum::<u64>();
                self.bind(depth, own);
            } else {
                digits = digits * u64::from(self.width(depth)) + u64::from(own);
            }
        }
        rank + digits
    }

    /// In order, the values that may lead to a valid point, given those that are bound above.
    fn promising(&mut self, depth: usize) -> impl Iterator<Item = u32> + use<> {
        let Level { sparse, context, .. } = &self.levels[depth];
        let known = (!sparse.is_empty()).then(|| sparse.get(&context.key(&mut self.scope)));
        let known = known.flatten().cloned();
        let unknown = if known.is_some() { 0 } else { self.width(depth) };
        known.into_iter().flatten().chain(0..unknown)
    }

    /// The first level below the last constraint.
    fn first_free(&self) -> usize {
        self.levels.iter().rposition(|level| !level.checks.is_empty()).map_or(0, |last| last + 1)
    }

    /// Binds a value, and counts its valid completions.
    fn below(&mut self, depth: usize, index: u32) -> u64 {
        if self.bind(depth, index) { self.count(depth + 1).unwrap_or(0) } else { 0 }
    }

    pub fn holds_at(&mut self, point: &[u32]) -> bool {
        self.is_open
            && (0..self.levels.len())
                .all(|depth| self.bind(depth, point[self.levels[depth].parameter]))
    }

    /// A valid point, by descents that take values in random order and back up when stuck.
    pub fn wander(&mut self, rng: &mut Rng) -> Option<Point> {
        let found = (0..WANDER_EFFORT / DESCENT_EFFORT).any(|_| {
            self.effort_left = DESCENT_EFFORT;
            !self.scope.allowance.is_exceeded() && self.descend(0, rng)
        });
        found.then(|| self.point.clone())
    }

    fn descend(&mut self, depth: usize, rng: &mut Rng) -> bool {
        if depth == self.levels.len() {
            return true;
        }
        let mut untried: Vec<u32> = (0..self.width(depth)).collect();
        while !untried.is_empty() && self.effort_left > 0 {
            let index = untried.swap_remove(rng.random_range(0..untried.len()));
            if self.bind(depth, index) && self.descend(depth + 1, rng) {
                return true;
            }
        }
        false
    }

    /// The valid completions of the parameters above `depth`. If the effort runs out, the error
    /// has the number that were found until then.
    fn count(&mut self, depth: usize) -> Result<u64, u64> {
        let Some(level) = self.levels.get(depth) else { return Ok(1) };
        let mut context = [0; 2];
        if let Some(counts) = &level.counts {
            self.effort_left = self.effort_left.saturating_sub(level.context.cost());
            context = level.context.key(&mut self.scope);
            if let Some(&known) = counts.get(&context) {
                return Ok(known);
            }
        }
        let (mut total, mut valid) = (0u64, Vec::new());
        let few = self.width(depth) as usize / SPARSE;
        for index in 0..self.width(depth) {
            if self.effort_left == 0 {
                return Err(total);
            }
            if self.bind(depth, index) {
                let below = self.count(depth + 1).map_err(|found| total.saturating_add(found))?;
                total = total.saturating_add(below);
                valid.extend((below > 0 && valid.len() < few).then_some(index));
            }
        }
        let level = &mut self.levels[depth];
        if let Some(counts) = &mut level.counts {
            counts.insert(context, total);
            level.sparse.extend((1..few).contains(&valid.len()).then_some((context, valid)));
        }
        Ok(total)
    }

    /// Knuth's estimate: the mean, over random paths, of the product of the choices on the way.
    fn estimate(&mut self, rng: &mut Rng) -> f64 {
        self.effort_left = EFFORT;
        let (mut sum, mut paths) = (0.0, 0.0);
        while self.effort_left > 0 {
            let weight = (0..self.levels.len()).try_fold(1.0, |weight, depth| {
                let open: Vec<u32> =
                    (0..self.width(depth)).filter(|&index| self.bind(depth, index)).collect();
                let chosen = open.get(rng.random_range(0..open.len().max(1)))?;
                self.bind(depth, *chosen);
                Some(weight * open.len() as f64)
            });
            sum += weight.unwrap_or(0.0);
            paths += 1.0;
        }
        sum / paths
    }

    fn width(&self, depth: usize) -> u32 {
        self.values[self.levels[depth].parameter].len() as u32
    }

    /// Gives this level's parameter a value, and says whether the constraints that it decides hold.
    fn bind(&mut self, depth: usize, index: u32) -> bool {
        let Tree { scope, fault, values, levels, point, effort_left, .. } = self;
        let level = &mut levels[depth];
        if scope.allowance.is_exceeded() {
            *effort_left = 0;
            return false;
        }
        *effort_left = effort_left.saturating_sub(1);
        point[level.parameter] = index;
        scope.set_parameter(level.parameter, &values[level.parameter][index as usize]);
        level.checks.iter_mut().all(|Check { constraint, verdicts }| match verdicts.is_empty() {
            true => decide(scope, constraint, fault),
            false => *verdicts[key(values, point, &constraint.parameters) as usize]
                .get_or_insert_with(|| decide(scope, constraint, fault)),
        })
    }
}

fn decide(
    scope: &mut Scope<'_>,
    constraint: &Formula,
    first_fault: &mut Option<Diagnostic>,
) -> bool {
    scope.holds(constraint).unwrap_or_else(|fault| {
        first_fault.get_or_insert(fault);
        false
    })
}

fn product(values: &[Vec<Value>], parameters: &[usize]) -> u64 {
    parameters
        .iter()
        .fold(1, |product, &parameter| product.saturating_mul(values[parameter].len() as u64))
}

/// Numbers the combinations of some parameters' values.
fn key(values: &[Vec<Value>], point: &[u32], parameters: &[usize]) -> u64 {
    parameters.iter().fold(0, |key, &parameter| {
        key * values[parameter].len() as u64 + u64::from(point[parameter])
    })
}

/// Always goes on with the constraint that is cheapest to complete. Free parameters come last.
///
/// Within a constraint it goes from left to right, so that the bound parameters form one part.
fn binding_order(names: &Names, values: &[Vec<Value>], constraints: &[Formula]) -> Vec<usize> {
    let reads: Vec<Vec<usize>> =
        constraints.iter().map(|constraint| parameters_as_written(names, constraint)).collect();
    let mut order = Vec::new();
    loop {
        let unbound = |reads: &Vec<usize>| {
            reads.iter().copied().filter(|read| !order.contains(read)).collect::<Vec<_>>()
        };
        let open = reads.iter().map(unbound).filter(|missing| !missing.is_empty());
        let Some(cheapest) = open.min_by_key(|missing| product(values, missing)) else { break };
        order.extend(cheapest);
    }
    let free: Vec<usize> =
        (0..values.len()).filter(|parameter| !order.contains(parameter)).collect();
    [order, free].concat()
}

/// The parameters that a formula reads, in the order in which it first names them.
fn parameters_as_written(names: &Names, formula: &Formula) -> Vec<usize> {
    let mut seen = vec![false; names.all.len()];
    let (mut found, mut pending) = (Vec::new(), formula.expr.slots_as_written());
    pending.reverse();
    while let Some(slot) = pending.pop() {
        if std::mem::replace(&mut seen[slot], true) {
            continue;
        }
        if names.parameters.contains(&slot) {
            found.push(slot - names.parameters.start);
        } else if (names.parameters.end..names.step_slot()).contains(&slot) {
            let derived = &names.derived[slot - names.parameters.end];
            pending.extend(derived.expr.slots_as_written().into_iter().rev());
        }
    }
    found
}
