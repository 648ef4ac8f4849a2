//! What the integers that the host passes are for, as far as their use shows that.

use super::{Guess, names};
use crate::compiler::draft::layout::Form;
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::draft::trace::{Access, Meaning};
use crate::compiler::front::types::AddressSpace;
use std::collections::{BTreeMap, BTreeSet};

/// A buffer with more elements holds data, and not settings.
const MOST_SETTINGS: i64 = 16;

impl Guess<'_> {
    /// The buffers that every work-item reads the same few integers from, to find its work.
    pub(super) fn buffers_of_settings(&self) -> BTreeSet<usize> {
        let polys = self
            .trace
            .accesses
            .iter()
            .flat_map(Access::polys)
            .filter(|poly| poly.factors().any(|atom| atom.is_id() || self.is_turn(atom)));
        let roots: BTreeSet<Atom> = polys.flat_map(|poly| self.trace.roots(poly)).collect();
        let holds_settings = |place: &usize| {
            let formal = &self.formals[*place].1;
            let most = match formal.form {
                Form::Scalar if !formal.element.is_float() => MOST_SETTINGS * formal.item_bytes,
                Form::Struct(_) => 1,
                _ => return false,
            };
            let is_fixed =
                |at: &Access| at.offset.number().is_some_and(|at| (0..most).contains(&at));
            formal.space != AddressSpace::Local
                && roots.contains(&Atom::Range(*place))
                && self.uses(*place).all(|access| !access.writes() && is_fixed(access))
        };
        (0..self.formals.len()).filter(holds_settings).collect()
    }

    pub(super) fn is_turn(&self, atom: &Atom) -> bool {
        matches!(self.trace.meaning(atom), Some(Meaning::Turn))
    }

    /// Whether it is as large as the problem, unless it is an extent of the launch.
    pub(super) fn is_large(&self, name: &str) -> bool {
        let by_name = || names::is_size(name) || self.invented.contains(&(name.into(), None));
        let guessed = self.guesses.integers.get(name).map(Option::is_none);
        guessed.or(self.scales.get(name).copied()).unwrap_or_else(by_name)
    }

    pub(super) fn small_value(&self, name: &str) -> i64 {
        self.guesses
            .integers
            .get(name)
            .copied()
            .flatten()
            .unwrap_or_else(|| names::small_value(name))
    }

    pub(super) fn find_scales(&self) -> BTreeMap<String, bool> {
        let scale = |name: &String| {
            let atom = Atom::Name(name.clone());
            let facts = || self.trace.accesses.iter().flat_map(|access| &access.facts);
            // As in `id < name`, and in `id + name < n`.
            let limits_ids = |sign: i64| {
                facts().any(|fact| {
                    let ids = fact.only(|atoms, _| atoms.iter().any(Atom::is_id));
                    let is_alone = sign > 0 || fact.only(|_, sign| sign < 0).names().count() == 1;
                    fact.coefficient(&atom).is(sign) && is_alone && !ids.is(0) && ids.is_positive()
                })
            };
            let is_step =
                self.trace.accesses.iter().any(|it| it.offset.coefficient(&atom).varies());
            // As in `step < name`.
            let limits_another = |fact: &Poly| {
                let rest = fact + &Poly::name(name);
                !fact.varies()
                    && rest.complexity() == 1
                    && rest.only(|it, _| !it.is_empty()).is_positive()
                    && !rest.has(&atom)
            };
            let loops = self.loops_up_to(&atom);
            let is_large = match () {
                _ if limits_ids(-1) => true,
                _ if loops.iter().any(|turn| self.is_sweep(turn)) => true,
                _ if loops.iter().any(|turn| self.is_window(turn)) => false,
                _ if self.is_row_length(&atom) || facts().any(limits_another) => true,
                _ if limits_ids(1) && !is_step => false,
                // Alone, this name is as often the number of a step.
                _ if name.eq_ignore_ascii_case("k") && !is_step && loops.is_empty() => false,
                _ => return None,
            };
            (!is_large || !names::is_small(name)).then(|| (name.clone(), is_large))
        };
        self.integers.iter().filter_map(scale).collect()
    }

    /// The counters of the loops whose ends grow with an atom.
    pub(super) fn loops_up_to(&self, end: &Atom) -> BTreeSet<Atom> {
        let facts = self.trace.accesses.iter().flat_map(|access| &access.facts);
        let limits = facts.filter(|fact| {
            fact.only(|_, sign| sign < 0).has(end) && !fact.factors().any(Atom::is_id)
        });
        limits
            .filter_map(|fact| fact.factors().max().filter(|it| self.is_turn(it)).cloned())
            .collect()
    }

    /// As in `x[row * name + id]`.
    fn is_row_length(&self, atom: &Atom) -> bool {
        self.trace.accesses.iter().any(|access| {
            let (rows, within) = access.offset.divide(&atom.clone().into());
            let is_column = |id: &Atom| {
                id.is_id() && !rows.has(id) && within.coefficient(id).number().is_some()
            };
            rows.varies() && within.factors().any(is_column)
        })
    }

    /// The indices that a loop's counter and an ID are both in, with the steps of each.
    fn steps_beside_ids(&self, turn: &Atom) -> impl Iterator<Item = (Poly, Vec<Poly>)> {
        let indices = self.trace.accesses.iter().flat_map(|access| match &access.coordinates[..] {
            [] => std::slice::from_ref(&access.offset),
            coordinates => coordinates,
        });
        indices.filter_map(|index| {
            let ids = index.factors().filter(|atom| atom.is_id());
            let (own, of_ids) =
                (index.coefficient(turn), Vec::from_iter(ids.map(|id| index.coefficient(id))));
            (!own.is(0) && !of_ids.is_empty()).then_some((own, of_ids))
        })
    }

    /// Whether a loop runs over a work-item's neighbours, as in `x[id + turn]`.
    fn is_window(&self, turn: &Atom) -> bool {
        self.steps_beside_ids(turn).any(|(own, of_ids)| of_ids.contains(&own))
    }

    /// Whether a loop runs along an axis of its own, as in `a[id * n + turn]`.
    fn is_sweep(&self, turn: &Atom) -> bool {
        self.steps_beside_ids(turn).any(|(own, of_ids)| !of_ids.contains(&own))
    }

    /// Gives each distance between rows the value that leaves no gaps. As a size of its own it would
    /// stay behind when the others are given.
    pub(super) fn find_pitches(&mut self) {
        let extents: BTreeSet<String> = self.axes.iter().flat_map(|it| it.extent.names()).collect();
        let is_candidate = |name: &&String| {
            let is_named_so = name.starts_with("ld") || names::has_part(name, "pitch stride step");
            (is_named_so || self.is_pitch(name))
                && !extents.contains(*name)
                && !self.guesses.integers.contains_key(*name)
                && self.loops_up_to(&Atom::Name((*name).clone())).is_empty()
        };
        let candidates = Vec::from_iter(self.integers.iter().filter(is_candidate));
        let rows = candidates.iter().filter_map(|&name| {
            let row = self.row_length(&Atom::Name(name.clone()))?;
            let is_plain =
                |other: String| !candidates.contains(&&other) && !self.is_setting(&other);
            let is_named = row.atoms().len() == row.names().count() && row.names().all(is_plain);
            (is_named && row.number().is_none()).then(|| (name.clone(), row))
        });
        self.pitches = rows.collect();
    }

    /// The least value of a pitch with which no access runs from one row into the next.
    fn row_length(&self, pitch: &Atom) -> Option<Poly> {
        let accesses =
            self.accesses().into_iter().filter(|it| it.offset.coefficient(pitch).varies());
        let rows = accesses.map(|access| {
            let (rows, within) = access.offset.divide(&pitch.clone().into());
            let moving = within.only(|atoms, _| atoms.iter().any(Atom::varies));
            let end = self.bound(&(&moving + &access.width), &access.facts)?;
            let end = end.only(|atoms, sign| sign > 0 && !atoms.is_empty());
            Some(end.apply(Operation::Ceil, &rows.least_coefficient().into()))
        });
        rows.flatten().max_by_key(|row| self.value(row))
    }

    /// Whether it is the distance between the rows of a launch with several axes.
    pub(super) fn is_pitch(&self, name: &str) -> bool {
        let atom = Atom::Name(name.into());
        self.trace.accesses.iter().any(|access| {
            let steps: Vec<Poly> =
                (0..3).map(|axis| access.offset.coefficient(&Atom::GlobalId(axis))).collect();
            steps.iter().any(|step| step.has(&atom) && step.complexity() == 1)
                && steps.iter().any(|step| step.number().is_some_and(|step| step > 0))
                && !names::has_part(name, "channel channels")
        })
    }
}
