//! The global size: what each axis runs over, and whether it may be rounded up.

use super::{Guess, names};
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::draft::trace::{Access, Meaning, larger};

/// The widest border that is taken for one that the host leaves out with a global offset.
const LARGEST_OFFSET: i64 = 16;
const GROUPS: i64 = 256;

#[derive(Default, PartialEq)]
pub(super) struct Axis {
    /// The elements that it runs over.
    pub extent: Poly,
    /// How many of them one work-item takes, or one group if it `counts_groups`.
    pub share: Poly,
    pub counts_groups: bool,
    /// The kernel has a bounds check, so spare work-items do no harm.
    pub is_checked: bool,
    pub local: Poly,
    /// The draft's own name for the local size, where the source leaves that open.
    pub parameter: Option<String>,
    /// The draft's own name for the turns of a loop that strides over the whole launch.
    pub turns: Option<String>,
    /// The local size may be 0.
    pub may_be_left: bool,
}

/// A bounds check.
struct Guard {
    extent: Poly,
    share: Poly,
    is_strided: bool,
}

impl Axis {
    pub fn own_parameters(&self) -> impl Iterator<Item = &String> {
        self.parameter.iter().chain(&self.turns)
    }

    /// The work-items that have work, or the groups if it `counts_groups`.
    pub fn count(&self) -> Poly {
        let division = if self.is_checked { Operation::Ceil } else { Operation::Floor };
        self.extent.apply(division, &self.share)
    }

    pub fn global(&self) -> Poly {
        match (self.counts_groups, self.is_checked, self.may_be_left) {
            (true, ..) => &self.count() * &self.local,
            (_, false, _) => self.count(),
            (_, _, false) => self.count().apply(Operation::RoundUp, &self.local),
            _ => {
                self.count().apply(Operation::RoundUp, &self.local.apply(Operation::Max, &1.into()))
            }
        }
    }

    fn groups(&self) -> Poly {
        match (self.counts_groups, self.is_checked) {
            (true, _) => self.count(),
            (_, true) => self.count().apply(Operation::Ceil, &self.local),
            _ => self.count().apply(Operation::Floor, &self.local),
        }
    }
}

impl Guess<'_> {
    /// The first IDs with which no work-item reaches before the start of a buffer, if 0 will not do.
    pub(super) fn needed_offsets(&self) -> Option<[Poly; 3]> {
        let is_early =
            |offsets: &[i64; 3]| self.accesses().iter().any(|it| self.is_before_start(it, offsets));
        if !self.may_have_offset() || !(self.guesses.offset || is_early(&[0; 3])) {
            return None;
        }
        let on_each =
            |first: i64| [0, 1, 2].map(|axis| if axis < self.trace.dimensions { first } else { 0 });
        let mut offsets = (1..=LARGEST_OFFSET).map(on_each).find(|offsets| !is_early(offsets))?;
        for axis in (0..3).filter(|_| !self.guesses.offset) {
            let mut without = offsets;
            without[axis] = 0;
            // Within a grid, a step to the left of the first column would land in the row above.
            let steps_back = self.accesses().iter().any(|it| axis == 0 && it.offset.constant() < 0);
            if !is_early(&without) && !steps_back {
                offsets = without;
            }
        }
        Some(offsets.map(Poly::from))
    }

    pub(super) fn may_have_offset(&self) -> bool {
        !self.needs_group() && self.trace.asked.contains(&Atom::GlobalId(0))
    }

    /// With these added to the global IDs.
    pub(super) fn is_before_start(&self, access: &Access, offsets: &[i64; 3]) -> bool {
        let shifted = |poly: &Poly| {
            poly.replace(&|atom| match *atom {
                Atom::GlobalId(axis) => Some(&Poly::from(atom.clone()) + &offsets[axis].into()),
                _ => None,
            })
        };
        let facts = Vec::from_iter(access.facts.iter().map(shifted));
        let before = self.least_bound(&(&Poly::default() - &shifted(&access.offset)), &facts);
        access.coordinates.is_empty() && before.is_some_and(|before| self.value(&before) > 0)
    }

    pub(super) fn find_axes(&mut self) {
        let local_sizes = self.givens.local_sizes.clone();
        let required = self.trace.required_group.iter().rposition(|size| !size.is(1));
        let dimensions = self.trace.dimensions.max(required.map_or(1, |axis| axis + 1));
        let is_free = |axis: usize| local_sizes[axis].has(&Atom::LocalSize(axis));
        let may_be_left = (0..dimensions).all(is_free) && !self.needs_group();
        for (index, local) in local_sizes.iter().enumerate().take(dimensions) {
            let mut axis = self.axis(index, local, dimensions);
            axis.local = local.clone();
            if self.trace.dimensions == 0 && is_free(index) {
                axis.local = 1.into();
            } else if is_free(index) {
                let wanted = if dimensions == 1 {
                    "LOCAL"
                } else {
                    ["LOCAL_X", "LOCAL_Y", "LOCAL_Z"][index]
                };
                let name = self.fresh(wanted, true);
                axis =
                    Axis { local: Poly::name(&name), parameter: Some(name), may_be_left, ..axis };
            }
            axis.counts_groups &= !may_be_left;
            self.axes.push(axis);
        }
    }

    /// Puts the spec's names for the launch's sizes.
    pub(super) fn resolved(&self, poly: &Poly) -> Poly {
        let of = |atom: &Atom| match *atom {
            Atom::LocalSize(axis) => self.axes.get(axis).map(|axis| axis.local.clone()),
            Atom::GlobalSize(axis) => self.axes.get(axis).map(Axis::global),
            Atom::Groups(axis) => self.axes.get(axis).map(Axis::groups),
            _ => None,
        };
        // The number of groups is a quotient of a quotient.
        poly.replace(&of).relaxed().relaxed()
    }

    fn axis(&mut self, index: usize, local: &Poly, dimensions: usize) -> Axis {
        let accesses = self.accesses();
        let polys = || accesses.iter().flat_map(|access| access.polys());
        let is_rooted = |atom: Atom| polys().any(|poly| self.trace.roots(poly).contains(&atom));
        let has_items = is_rooted(Atom::GlobalId(index))
            || (self.trace.is_partial && self.trace.asked.contains(&Atom::GlobalId(index)))
            || polys().any(|poly| {
                local.number().is_none()
                    && !poly.coefficient(&Atom::Group(index)).divide(local).0.is(0)
            });
        if !has_items && !is_rooted(Atom::Group(index)) {
            return Axis {
                extent: 1.into(),
                share: 1.into(),
                counts_groups: true,
                ..Axis::default()
            };
        }
        let unit = if has_items { local.clone() } else { 1.into() };
        let guard = |access: &Access| {
            access.facts.iter().find_map(|fact| self.guard(fact, access, index, &unit))
        };
        let is_own = |access: &Access| {
            let roots = self.trace.roots(&access.offset);
            roots.contains(&Atom::GlobalId(index))
                || (roots.contains(&Atom::Group(index))
                    && (!has_items || roots.contains(&Atom::LocalId(index))))
        };
        // Where a group works together, what it writes as a whole needs no check.
        let needs_check =
            |access: &Access| is_own(access) || (access.writes() && !self.trace.cooperates);
        let mut needy = accesses.iter().filter(|access| needs_check(access));
        let is_all_checked = needy.all(|access| guard(access).is_some());
        let writes = accesses.iter().filter(|access| access.writes() && needs_check(access));
        let of_writes: Option<Vec<Guard>> = writes.map(|access| guard(access)).collect();
        let of_writes = of_writes
            .and_then(|all| {
                all.into_iter().reduce(|a, b| Guard { extent: larger(a.extent, b.extent), ..a })
            })
            .filter(|guard| is_all_checked || guard.extent.number().is_none());
        let of_others = accesses.iter().filter_map(|access| guard(access)).find_map(|guard| {
            let is_size = |atom: &Atom| matches!(atom, Atom::Name(name) if self.is_large(name));
            let extent = match is_all_checked {
                true => guard.extent,
                false => guard.extent.only(|atoms, sign| sign > 0 && atoms.iter().any(is_size)),
            };
            (self.value(&extent) > 1).then_some(Guard { extent, ..guard })
        });
        let Some(Guard { extent, mut share, is_strided }) = of_writes.or(of_others) else {
            // Groups that share out the work themselves may be of any number.
            let is_shared_out =
                !has_items && self.trace.asked.contains(&Atom::Groups(index)) && dimensions == 1;
            let (extent, share) = match is_shared_out {
                true => (self.invent("groups", Some(GROUPS)), 1.into()),
                false => self.unchecked(index, &unit, dimensions),
            };
            let extent = if self.guesses.is_halved {
                extent.apply(Operation::Floor, &2.into())
            } else {
                extent
            };
            return Axis { extent, share, counts_groups: !has_items, ..Axis::default() };
        };
        // A kernel that takes the global size for the size of its data must be given just that.
        let reads_size = self.trace.asked.contains(&Atom::GlobalSize(index)) && share.is(1);
        let is_checked = is_all_checked && (is_strided || !reads_size);
        let turns = (is_strided && is_checked)
            .then(|| self.fresh(["TURNS", "TURNS_Y", "TURNS_Z"][index], true));
        share = turns.iter().fold(share, |share, turns| &share * &Poly::name(turns));
        Axis { extent, share, counts_groups: !has_items, is_checked, turns, ..Axis::default() }
    }

    /// Reads a fact as `share * id + ... < extent`. A group's ID counts `unit` at a time.
    fn guard(&self, fact: &Poly, access: &Access, axis: usize, unit: &Poly) -> Option<Guard> {
        let is_of_axis = |atom: &Atom| match *atom {
            // A transpose crosses the axes within its square tile.
            Atom::LocalId(own) if fact.has(&Atom::Group(axis)) => {
                own == axis || self.givens.local_sizes[own] == self.givens.local_sizes[axis]
            }
            Atom::GlobalId(own) | Atom::Group(own) | Atom::LocalId(own) => own == axis,
            _ => !atom.varies() || matches!(self.trace.meaning(atom), Some(Meaning::Turn)),
        };
        let moving = fact.only(|atoms, _| !atoms.iter().all(is_of_problem));
        let mut share = &fact.coefficient(&Atom::GlobalId(axis))
            + &fact.coefficient(&Atom::Group(axis)).exactly(unit)?;
        if share.is(0) || !moving.is_positive() || !moving.factors().all(is_of_axis) {
            return None;
        }
        let passes = fact.coefficient(&Atom::GlobalSize(axis));
        let passes = self.trace.bounds(&passes, &access.facts).into_iter().find(|passes| {
            passes.factors().all(is_of_problem) && passes.names().all(|name| self.is_setting(&name))
        });
        share = &share + &passes.clone().unwrap_or_default();
        // What is taken off a size is a border or the rest of a work-item's share.
        let mut extent = &(&moving - fact) + &1.into();
        if extent.number().is_none() {
            let is_border = |atoms: &[Atom]| {
                atoms.iter().all(|atom| matches!(atom, Atom::Name(name) if self.is_setting(name)))
            };
            let inner = extent.only(|atoms, sign| sign > 0 || !is_border(atoms));
            extent = if inner.is(0) { extent } else { inner };
        }
        let is_usable = share.factors().all(is_of_problem)
            && share.names().all(|name| self.is_setting(&name) || !names::is_size(&name))
            && self.value(&share) > 0
            && self.value(&extent) > 0;
        is_usable.then_some(Guard { extent, share, is_strided: passes.is_none() })
    }

    /// The extent and the share of an axis that has no bounds check.
    fn unchecked(&mut self, axis: usize, unit: &Poly, dimensions: usize) -> (Poly, Poly) {
        if let Some((side, share)) = self.side_along(axis, unit) {
            return (self.image_side(side), share);
        }
        let accesses = self.accesses();
        let steps: Vec<(&Access, Poly, Poly)> = accesses
            .iter()
            .filter_map(|&access| self.step(access, axis, unit).map(|(a, b)| (access, a, b)))
            .collect();
        let share = steps.first().map_or(1.into(), |(_, _, share)| share.clone());
        // In `y * width + x`, `x` runs to `width`.
        let guess = &*self;
        let rows = steps.iter().flat_map(|(access, step, _)| {
            let others = access.offset.factors().filter(|atom| atom.varies());
            others.filter_map(move |atom| {
                let row = access.offset.coefficient(atom).exactly(step)?;
                let is_row = match row.number() {
                    Some(length) => {
                        length >= 16 && matches!(*atom, Atom::GlobalId(other) if other != axis)
                    }
                    None => row.is_positive() && row.factors().all(is_of_problem),
                };
                // A row of vectors is a size divided by their width.
                let is_divided = matches!(Vec::from_iter(row.factors())[..], [Atom::Apply(Operation::Floor, it)] if !guess.has_setting(&it[0]));
                let is_sized = (is_divided || !guess.has_setting(&row)) && (atom.is_id() || guess.value(&row) > 16);
                (is_row && is_sized).then_some(row)
            })
        });
        if let Some(row) = rows.min_by_key(|row| (row.complexity(), self.value(row))) {
            return (row, share);
        }

        let id = Atom::GlobalId(axis).into();
        let columns = self.trace.variables.iter().find_map(|variable| match &variable.meaning {
            Meaning::Quotient(a, b) if *a == id && b.factors().all(is_of_problem) => {
                Some(b.clone()).filter(|b| self.value(b) > 16)
            }
            _ => None,
        });
        let is_side = |name: &String| names::has_part(name, "width height rows cols w h nx ny");
        if let Some(columns) = columns {
            // The kernel splits its ID into a row and a column.
            let is_other =
                |name: &&String| names::is_size(name) && !columns.has(&Atom::Name((*name).clone()));
            let extent = match self.integers.iter().find(is_other) {
                Some(rows) if is_side(rows) => &columns * &Poly::name(rows),
                Some(total) => Poly::name(total),
                None => &columns * &self.invent("height", None),
            };
            return (extent, share);
        }
        // A size that is also the length of a row counts the rows only if it is named like a square's.
        let is_count = |name: &&String| {
            let is_row = steps.iter().any(|(_, step, _)| step.has(&Atom::Name((*name).clone())));
            (dimensions == 1 && !is_row && names::is_size(name) && self.is_large(name))
                || ["n", "size", "order"].contains(&&*name.to_lowercase())
        };
        let macros = self.trace.macros.iter().filter(|name| self.is_size_macro(name));
        let count = self.integers.iter().chain(macros).find(is_count).map(|name| Poly::name(name));
        let extent = match (&self.spare_sizes()[..], count) {
            ([a, b, ..], _) if dimensions == 1 && is_side(a) && is_side(b) => {
                &Poly::name(a) * &Poly::name(b)
            }
            ([first, ..], _) => Poly::name(first),
            (_, Some(count)) => count,
            _ if dimensions == 1 => self.invent("n", None),
            _ if self.formals.iter().any(|(_, formal)| formal.is_image()) => self.image_side(axis),
            _ => self.invent(["width", "height", "depth"][axis], None),
        };
        (extent, share)
    }

    /// The bytes from one element of an axis to the next in an access, and the axis's share.
    fn step(&self, access: &Access, axis: usize, unit: &Poly) -> Option<(Poly, Poly)> {
        let [item, group, within] = [Atom::GlobalId, Atom::Group, Atom::LocalId]
            .map(|atom| access.offset.coefficient(&atom(axis)));
        let is_share = |share: &Poly| {
            share.factors().all(is_of_problem)
                && share.names().all(|name| self.is_setting(&name))
                && self.value(share) > 0
        };
        if item.is(0) {
            let share = group.exactly(&(&within * unit)).filter(is_share);
            return share
                .map(|share| (within, share))
                .or((!group.is(0)).then(|| (group, 1.into())));
        }
        let passes = access.offset.coefficient(&Atom::GlobalSize(axis)).exactly(&item);
        let passes = passes.and_then(|passes| self.trace.bounds(&passes, &access.facts).pop());
        if let Some(share) = passes
            .map(|passes| &passes + &1.into())
            .filter(|share| share.number().is_none() && is_share(share))
        {
            return Some((item, share));
        }
        let macros = item.names().filter(|name| self.is_setting(name));
        let share = macros.fold(1.into(), |share: Poly, name| &share * &Poly::name(&name));
        Some(
            item.exactly(&share)
                .filter(|_| is_share(&share))
                .map_or((item, 1.into()), |step| (step, share)),
        )
    }

    /// Arguments that are named like sizes, and that nothing is known to run to.
    pub(super) fn spare_sizes(&self) -> Vec<String> {
        let is_vague = |atom| matches!(self.trace.meaning(atom), Some(Meaning::Unknown));
        let polys = self.trace.accesses.iter().flat_map(Access::polys);
        let used: Vec<Atom> = polys
            .filter(|poly| !poly.factors().any(is_vague))
            .chain(self.axes.iter().map(|axis| &axis.extent))
            .flat_map(Poly::atoms)
            .collect();
        let is_spare = |name: &&String| {
            names::is_size(name)
                && self.is_large(name)
                && !used.contains(&Atom::Name((*name).clone()))
        };
        self.integers.iter().filter(is_spare).cloned().collect()
    }
}

/// Whether an atom is known before the launch is.
fn is_of_problem(atom: &Atom) -> bool {
    Poly::from(atom.clone()).atoms().iter().all(|atom| matches!(atom, Atom::Name(_)))
}
