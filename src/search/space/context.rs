//! All that the constraints yet to be decided can tell of the parameters that are already bound.
//!
//! For `A + B + C + D <= 60` with three of them bound, that is the value of `A + B + C`. Many
//! partial configs share it, and so have the same completions.

use crate::spec::scope::Scope;
use crate::spec::{Formula, Names};
use std::hash::{DefaultHasher, Hash, Hasher};

pub(super) struct Context(Vec<Formula>);

impl Context {
    pub fn new(names: &Names, undecided: &[&Formula], bound: &[usize]) -> Context {
        let parts = undecided.iter().flat_map(|constraint| known_parts(names, constraint, bound));
        Context(parts.collect())
    }

    /// The evaluations that one key takes.
    pub fn cost(&self) -> u64 {
        self.0.len() as u64
    }

    /// A hash of the parts' values. With 128 bits, the few million keys of a count never collide.
    pub fn key(&self, scope: &mut Scope<'_>) -> [u64; 2] {
        let mut hasher = DefaultHasher::new();
        for part in &self.0 {
            // The place tells a derived value's failure, which is final, from one in a branch.
            scope.eval(part).map_err(|fault| fault.span).hash(&mut hasher);
        }
        [0, 1].map(|half| {
            hasher.write_u8(half);
            hasher.finish()
        })
    }
}

/// The largest parts of a constraint, or of its derived values, that the bound parameters decide.
fn known_parts(names: &Names, constraint: &Formula, bound: &[usize]) -> Vec<Formula> {
    if !constraint.parameters.iter().any(|read| bound.contains(read)) {
        return Vec::new();
    }
    let mut is_known = vec![true; names.all.len()];
    let mut varies = vec![false; names.all.len()];
    for (parameter, slot) in names.parameters.clone().enumerate() {
        (is_known[slot], varies[slot]) = (bound.contains(&parameter), true);
    }
    let (mut known_derived, mut wholes) = (Vec::new(), vec![constraint]);
    for &index in &constraint.derived {
        let (formula, slot) = (&names.derived[index], names.derived_slot(index));
        is_known[slot] = formula.expr.slots().iter().all(|&read| is_known[read]);
        varies[slot] = formula.expr.slots().iter().any(|&read| varies[read]);
        if is_known[slot] { known_derived.push(index) } else { wholes.push(formula) }
    }
    let parts = wholes.into_iter().flat_map(|whole| {
        let parts = whole.expr.known_parts(&is_known).into_iter();
        let varying = parts.filter(|part| part.slots().iter().any(|&read| varies[read]));
        varying.map(|part| whole.part(part, known_derived.clone()))
    });
    parts.collect()
}
