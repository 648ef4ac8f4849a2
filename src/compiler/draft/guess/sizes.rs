//! Which integers are sizes, and how large the default problem is.

use super::{Guess, names};
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::program::spelt;
use crate::compiler::front::types::AddressSpace;
use crate::text::toml::Line;
use std::collections::BTreeSet;

/// Enough to fill a GPU, and little enough for a quick sweep on a CPU.
const MOST_ITEMS: i64 = 1 << 22;
const MOST_ELEMENTS: i64 = 1 << 24;
const MOST_LOOP_TURNS: i64 = 1 << 27;
/// Counts of turns that are more intricate than this are left out, or their product would be vast.
const MOST_COMPLEXITY: usize = 6;
/// What every device has.
const CONSTANT_BYTES: i64 = 64 << 10;
const LOCAL_BYTES: i64 = 16 << 10;

impl Guess<'_> {
    pub(super) fn write_sizes(&mut self) {
        let extents: BTreeSet<String> = self.axes.iter().flat_map(|a| a.extent.names()).collect();
        let constant = self.constant_bytes();
        let macros = self.trace.macros.iter().filter(|name| self.is_size_macro(name));
        let invented = self.invented.iter().map(|(name, _)| name);
        let needed = self.needed_names();
        let integers =
            self.integers.iter().filter(|name| names::is_size(name) || needed.contains(*name));
        let sizes: Vec<String> = invented.chain(integers).chain(macros).cloned().collect();

        let mut large = Vec::new();
        for name in &sizes {
            let invented = self.invented.iter().find(|(invented, _)| invented == name);
            let given = self.macro_default(name).or(invented.and_then(|(_, default)| *default));
            let is_extent = extents.contains(name)
                && self.axes.iter().any(|axis| {
                    let atom = Atom::Name(name.clone());
                    axis.extent.only(|_, sign| sign > 0).has(&atom)
                });
            let is_large = is_extent
                || ((names::is_size(name)
                    || self.is_pitch(name)
                    || sizes.len() == 1 && extents.is_empty())
                    && !constant.has(&Atom::Name(name.clone()))
                    && !self.is_threshold(name));
            match given {
                None if is_large => large.push(name),
                _ => drop(
                    self.values.insert(name.clone(), given.unwrap_or(names::small_value(name))),
                ),
            }
        }
        let loads = self.loads();
        for power in (2..=MOST_ITEMS.ilog2()).rev() {
            for &name in &large {
                self.values.insert(name.clone(), self.capacity(name).min(1 << power));
            }
            let is_fixed = |load: &Poly| !load.names().any(|name| large.contains(&&name));
            if loads.iter().all(|(load, most)| is_fixed(load) || self.value(load) <= *most) {
                break;
            }
        }

        for name in &sizes {
            if let Some(row) = self.row_length(name, &sizes) {
                let why = "guess: rows have no padding";
                self.draft.derived.push(Line::pair(name, row.to_string()).above(why));
                continue;
            }
            let mut key = name.clone();
            if self.is_macro(name) {
                key = self.fresh(&spelt(&name.to_lowercase()), false);
                let why = "guess: a size that the source takes as a macro";
                self.draft.defines.push(Line::pair(name, &key).above(why));
            }
            let why = "guess: put your real sizes here, or give them with --size";
            self.draft.sizes.push(Line::pair(&key, self.values[name]).above(why));
        }
        self.constrain_pitches();
        if constant.names().any(|name| sizes.contains(&name)) {
            let why = "a device need have no more constant memory than this";
            self.constrain(format!("{constant} <= {CONSTANT_BYTES}"), why);
        }
    }

    /// The names that the launch, the lengths or the content of a buffer are given in.
    fn needed_names(&self) -> BTreeSet<String> {
        let lengths = self.buffers.values().map(|buffer| &buffer.len).chain(self.scratch.values());
        let axes = self.axes.iter().flat_map(|axis| [&axis.extent, &axis.share]);
        let multiples = self.multiples.iter().flat_map(|(whole, part)| [whole, part]);
        let ranges = self.buffers.values().map(|buffer| &buffer.range);
        lengths.chain(axes).chain(multiples).chain(ranges).flat_map(Poly::names).collect()
    }

    /// Whether it is the distance between the rows of a launch with several axes.
    fn is_pitch(&self, name: &str) -> bool {
        let atom = Atom::Name(name.into());
        self.trace.accesses.iter().any(|access| {
            let steps: Vec<Poly> =
                (0..3).map(|axis| access.offset.coefficient(&Atom::GlobalId(axis))).collect();
            steps.iter().any(|step| step.has(&atom) && step.complexity() == 1)
                && steps.iter().any(|step| step.number().is_some_and(|step| step > 0))
                && !names::has_part(name, "channel channels")
        })
    }

    /// For a distance between rows, the size with which it leaves no gaps in any buffer. As a size of
    /// its own it would stay behind when the others are given.
    fn row_length<'s>(&self, name: &str, sizes: &'s [String]) -> Option<&'s String> {
        let is_named_so = name.starts_with("ld") || names::has_part(name, "pitch stride");
        let atom = Atom::Name(name.into());
        let lengths = self.buffers.values().map(|buffer| &buffer.len).filter(|len| len.has(&atom));
        let closes_gaps = |row: &&String| {
            let dense =
                |len: &Poly| len.replace(&|other| (*other == atom).then(|| Poly::name(row)));
            !self.is_macro(row)
                && lengths.clone().any(|len| !len.is_one_term())
                && lengths.clone().all(|len| dense(len).is_one_term())
        };
        sizes
            .iter()
            .find(closes_gaps)
            .filter(|_| !self.is_macro(name) && (is_named_so || self.is_pitch(name)))
    }

    /// Whether only the work-items beyond it have work, as with the pivot in `if (i > k)`.
    fn is_threshold(&self, name: &str) -> bool {
        let mut writes = self.trace.accesses.iter().filter(|access| access.writes()).peekable();
        writes.peek().is_some()
            && writes.all(|access| {
                access.facts.iter().any(|fact| {
                    fact.coefficient(&Atom::Name(name.into())).is(1)
                        && (0..3).any(|axis| fact.coefficient(&Atom::GlobalId(axis)).is(-1))
                })
            })
    }

    /// Keeps the rows of a grid from overlapping where their distance is a size of its own.
    fn constrain_pitches(&mut self) {
        let mut rules = Vec::new();
        for access in self.accesses().into_iter().filter(|access| access.writes()) {
            let step = |axis| access.offset.coefficient(&Atom::GlobalId(axis));
            for (inner, outer) in [(0, 1), (1, 0)] {
                let Some((pitch, axis)) =
                    step(outer).exactly(&step(inner)).zip(self.axes.get(inner))
                else {
                    continue;
                };
                let is_own = |name: String| {
                    self.integers.contains(&name)
                        && self.values.contains_key(&name)
                        && !axis.extent.has(&Atom::Name(name))
                };
                if pitch.complexity() == 1 && pitch.names().any(is_own) && !pitch.varies() {
                    rules.push(format!("{} <= {pitch}", axis.extent));
                }
            }
        }
        rules.into_iter().for_each(|rule| self.constrain(rule, "rows must not overlap"));
    }

    fn constant_bytes(&self) -> Poly {
        self.buffers.iter().fold(Poly::default(), |sum, (&place, buffer)| {
            let formal = &self.formals[place].1;
            let bytes =
                if formal.space == AddressSpace::Constant { formal.element_bytes() } else { 0 };
            &sum + &(&buffer.len * &bytes.into())
        })
    }

    /// The largest power of two that an argument's type holds.
    fn capacity(&self, name: &str) -> i64 {
        let formal = self.formals.iter().find(|(formal, _)| spelt(formal) == name);
        formal.map_or(MOST_ITEMS, |(_, formal)| 1 << (8 * formal.element.size().min(4) - 2))
    }

    /// What grows with the sizes, each with the most that the default problem may have of it.
    fn loads(&self) -> Vec<(Poly, i64)> {
        let items = self.elements();
        let of_buffers = self.trace.accesses.iter().map(|at| (&at.loops, &at.facts));
        let of_arrays = self.trace.subscripts.iter().map(|at| (&at.loops, &at.facts));
        let work = of_buffers.chain(of_arrays).map(|(loops, facts)| {
            let turns = loops.iter().take(6).filter_map(|turn| {
                self.least_bound(&(&Poly::from(turn.clone()) + &1.into()), facts)
            });
            (
                turns
                    .filter(|turns| turns.complexity() <= MOST_COMPLEXITY)
                    .fold(items.clone(), |all, turns| &all * &turns),
                MOST_LOOP_TURNS,
            )
        });
        let lengths = self.buffers.values().map(|buffer| (buffer.len.clone(), MOST_ELEMENTS));
        let scratch = self.scratch.values().map(|bytes| (bytes.clone(), LOCAL_BYTES));
        let whole = [(items.clone(), MOST_ITEMS), (self.constant_bytes(), CONSTANT_BYTES)];
        work.chain(lengths).chain(scratch).chain(whole).collect()
    }
}
