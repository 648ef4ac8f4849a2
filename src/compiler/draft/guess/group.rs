//! What a kernel demands of its work-group.

use super::Guess;
use super::parameters::LARGEST_GROUP;
use crate::compiler::draft::layout::Form;
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::trace::{Access, Subscript, Usage};
use crate::compiler::front::types::AddressSpace;

impl Guess<'_> {
    /// The local size on each axis where the source fixes it, and a symbol elsewhere.
    pub(super) fn needed_local_sizes(&self) -> [Poly; 3] {
        let mut sizes = self.givens.local_sizes.clone();
        for (axis, size) in sizes.iter_mut().enumerate() {
            // A kernel that asks for the size adapts to it, unless a macro says what it is.
            let adapts = self.trace.asked.contains(&Atom::LocalSize(axis));
            let is_plain = |size: &Poly| {
                let is_macro =
                    |atom: &Atom| matches!(atom, Atom::Name(name) if self.is_setting(name));
                size.atoms().iter().all(is_macro) && (1..=LARGEST_GROUP).contains(&self.value(size))
            };
            let from_arrays = self.trace.subscripts.iter().filter_map(|at| self.room(at, axis));
            let from_arrays = from_arrays.filter(|size| !adapts || size.number().is_none());
            // As in `get_group_id(0) * 16 + get_local_id(0)`. A transpose crosses the axes.
            let from_indices = |inner: usize| {
                let polys = self.trace.accesses.iter().flat_map(Access::polys);
                polys.filter_map(move |poly| {
                    let within = poly.coefficient(&Atom::LocalId(inner));
                    let tile = poly
                        .coefficient(&Atom::Group(axis))
                        .exactly(&within)
                        .filter(|_| !adapts)?;
                    // A group may move along a diagonal, and so by rows too.
                    let is_row =
                        |atom: &Atom| matches!(atom, Atom::Name(name) if !self.is_macro(name));
                    Some(tile.only(|atoms, _| !atoms.iter().any(is_row)))
                })
            };
            let found = from_indices(axis).chain(from_arrays).filter(is_plain);
            let found = found.min_by_key(|size| self.value(size));
            // As in `y[first + get_local_id(0) + 64 * turn]`, where a group takes several turns.
            let from_turns = self.accesses().into_iter().filter(|it| it.writes()).find_map(|it| {
                let within = it.offset.coefficient(&Atom::LocalId(axis));
                let tile = it.offset.coefficient(&Atom::Group(axis)).exactly(&within)?;
                let steps =
                    it.loops.iter().filter_map(|turn| it.offset.coefficient(turn).exactly(&within));
                steps.filter(is_plain).find(|step| {
                    let [step_value, tile_value] = [step, &tile].map(|it| self.value(it));
                    !adapts
                        && is_plain(&tile)
                        && *step != tile
                        && step_value > 1
                        && tile_value % step_value == 0
                })
            });
            // As in `tile[row * 16 + get_local_id(0)]`, where the tile is an argument.
            let from_rows = self
                .trace
                .accesses
                .iter()
                .filter(|it| !adapts && self.formals[it.argument].1.space == AddressSpace::Local)
                .flat_map(|it| {
                    let within = it.offset.coefficient(&Atom::LocalId(axis));
                    let rows = it.offset.factors().filter(|atom| atom.varies());
                    rows.filter_map(move |row| it.offset.coefficient(row).exactly(&within))
                });
            let from_rows = from_rows.filter(|row| is_plain(row) && self.value(row) > 4);
            let found = from_turns.or(found).or(from_rows.min_by_key(|row| self.value(row)));
            let required = self.trace.required_group.get(axis).filter(|size| is_plain(size));
            if let Some(needed) =
                required.cloned().or(found).or_else(|| from_indices(axis ^ 1).find(is_plain))
            {
                *size = needed;
            }
        }
        sizes
    }

    /// How many work-items on an axis a local array has room for, if each has a place in it.
    fn room(&self, at: &Subscript, axis: usize) -> Option<Poly> {
        let id = Atom::LocalId(axis);
        let (step, rest) = at.index.divide(&id.clone().into());
        if !at.is_local || step.is(0) || at.facts.iter().any(|fact| fact.has(&id)) {
            return None;
        }
        if let Some(other) = rest.factors().find(|atom| matches!(atom, Atom::LocalId(_))) {
            // A tile in one dimension, as in `tile[y * 16 + x]`.
            return rest.coefficient(other).exactly(&step).or_else(|| at.dimension.exactly(&step));
        }
        let beyond = self.trace.bounds(&rest, &at.facts).into_iter().next()?;
        let room = (&at.dimension - &beyond).evenly().exactly(&step)?;
        // One spare column keeps the rows in different banks.
        let is_padded = room.number().is_some_and(|it| it > 3 && (it - 1).count_ones() == 1);
        Some(if is_padded { &room - &1.into() } else { room })
    }

    /// Whether the kernel can tell how its work-items are grouped, so that no driver may choose.
    pub(super) fn needs_group(&self) -> bool {
        let sees = |access: &Access| {
            let roots = access.polys().flat_map(|poly| self.trace.roots(poly));
            roots.chain(access.sources.clone()).any(|atom| is_of_group(&atom))
        };
        self.trace.cooperates || self.trace.accesses.iter().any(sees)
    }

    /// A buffer whose content is bound to change with the local size.
    pub(super) fn result_by_group(&self) -> Option<&str> {
        let is_by_group = |access: &&Access| {
            let shows_group = !self.trace.cooperates && access.sources.iter().any(is_of_group);
            access.usage == Usage::Write && (self.is_one_a_group(access) || shows_group)
        };
        self.accesses()
            .into_iter()
            .find(is_by_group)
            .map(|access| &*self.formals[access.argument].0)
    }

    fn is_one_a_group(&self, access: &Access) -> bool {
        let roots = self.trace.roots(&access.offset);
        self.axes.iter().enumerate().any(|(index, axis)| {
            !axis.counts_groups
                && roots.contains(&Atom::Group(index))
                && !roots.contains(&Atom::LocalId(index))
        })
    }

    /// Whether each group leaves one number in a buffer, as the first pass of a reduction does.
    pub(super) fn holds_parts(&self, place: usize) -> bool {
        let mut uses = self.uses(place).peekable();
        self.trace.cooperates
            && self.formals[place].1.form == Form::Scalar
            && uses.peek().is_some()
            && uses.all(|access| access.usage == Usage::Write && self.is_one_a_group(access))
    }

    /// For each local array that limits the group: the elements that it needs, and those it has.
    pub(super) fn array_limits(&self) -> Vec<(Poly, Poly)> {
        let is_own =
            |name: String| self.axes.iter().any(|axis| axis.local.names().any(|it| it == name));
        let limits = self.trace.subscripts.iter().filter(|at| at.is_local).filter_map(|at| {
            let needs = self.bound(&(&at.index + &1.into()), &at.facts)?;
            let is_plain = |poly: &Poly| poly.names().all(|name| self.is_setting(&name));
            let is_named =
                |poly: &Poly| poly.atoms().len() == poly.names().count() && is_plain(poly);
            (needs.names().any(is_own)
                && !at.dimension.covers(&needs.evenly())
                && is_named(&needs)
                && is_named(&at.dimension))
            .then(|| (needs, at.dimension.clone()))
        });
        limits.collect()
    }
}

fn is_of_group(atom: &Atom) -> bool {
    matches!(atom, Atom::LocalId(_) | Atom::Group(_) | Atom::LocalSize(_) | Atom::Groups(_))
}
