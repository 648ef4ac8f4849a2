//! Which integers are sizes, and how large the default problem is.

use super::{Guess, names};
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::spelling::spelt;
use crate::compiler::draft::trace::Access;
use crate::compiler::front::types::AddressSpace;
use crate::text::toml::{self, Line};
use std::collections::BTreeSet;

/// Enough to fill a GPU, and little enough for a quick sweep on a CPU.
const MOST_ITEMS: i64 = 1 << 22;
const MOST_ELEMENTS: i64 = 1 << 24;
const MOST_LOOP_TURNS: i64 = 1 << 27;
/// A CPU has no hardware for images, and reads them far more slowly than buffers.
const MOST_PIXELS: i64 = 1 << 20;
const MOST_IMAGE_READS: i64 = 1 << 24;
/// A first trial has less work than the default, by this power of two.
const SMALL_TRIAL: u32 = 8;
/// Tiles and groups are no wider.
const SMALLEST_SIZE: i64 = 128;
/// Counts of turns that are more intricate than this are left out, or their product would be vast.
const MOST_COMPLEXITY: usize = 6;
/// What every device has.
const CONSTANT_BYTES: i64 = 64 << 10;
const LONGEST_SIDE: i64 = 2048;
const LOCAL_BYTES: i64 = 16 << 10;

pub(super) struct Size {
    name: String,
    /// Its name in `[sizes]`.
    key: String,
    small: i64,
}

impl Guess<'_> {
    pub(super) fn choose_sizes(&mut self) -> Vec<Size> {
        let extents: BTreeSet<String> = self.axes.iter().flat_map(|a| a.extent.names()).collect();
        let constant = self.constant_bytes();
        let macros = self.trace.macros.iter().filter(|name| self.is_size_macro(name));
        let invented = self.invented.iter().map(|(name, _)| name);
        let needed = self.needed_names();
        let integers = self
            .integers
            .iter()
            .filter(|name| names::is_size(name) || self.is_large(name) || needed.contains(*name));
        let sizes: Vec<String> = invented.chain(integers).chain(macros).cloned().collect();

        let mut large = Vec::new();
        for name in sizes.iter().filter(|name| !self.pitches.contains_key(*name)) {
            let invented = self.invented.iter().find(|(invented, _)| invented == name);
            let guessed = self.guesses.integers.get(name).copied();
            let given = self.macro_default(name).or(invented.and_then(|(_, default)| *default));
            let atom = Atom::Name(name.clone());
            let is_extent =
                self.axes.iter().any(|it| it.extent.only(|_, sign| sign > 0).has(&atom));
            let is_plain = guessed.is_none() && !self.scales.contains_key(name);
            let is_large = is_extent
                || guessed == Some(None)
                || ((self.is_large(name)
                    || is_plain
                        && (self.is_pitch(name) || sizes.len() == 1 && extents.is_empty()))
                    && !constant.has(&atom)
                    && !self.is_threshold(name));
            match given.or(guessed.flatten()) {
                None if is_large => large.push(name),
                given => drop(
                    self.values.insert(name.clone(), given.unwrap_or(names::small_value(name))),
                ),
            }
        }
        let open = self.integers.iter().filter(|name| {
            !self.pitches.contains_key(*name) && (!extents.contains(*name) || !large.contains(name))
        });
        let open =
            open.filter(|name| self.steers(name)).map(|name| (name.clone(), large.contains(&name)));
        self.draft.unsettled.integers = open.collect();
        self.choose(&large, SMALL_TRIAL.max(self.guesses.shrinkage));
        let small = self.values.clone();
        self.choose(&large, self.guesses.shrinkage);
        let is_end = |name: &&String| !self.loops_up_to(&Atom::Name((*name).clone())).is_empty();
        self.draft.unsettled.loop_ends = self.integers.iter().filter(is_end).cloned().collect();

        let mut chosen = Vec::new();

        for name in &sizes {
            if let Some(row) = self.pitches.get(name) {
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
            let small = small[name].max(self.values[name].min(SMALLEST_SIZE));
            chosen.push(Size { name: name.clone(), key, small });
        }
        self.constrain_pitches();
        if constant.names().any(|name| sizes.contains(&name)) {
            let why = "a device need have no more constant memory than this";
            self.constrain(format!("{constant} <= {CONSTANT_BYTES}"), why);
        }
        chosen
    }

    /// Rounds each size up to whole tiles and groups, which are known by now.
    pub(super) fn write_sizes(&mut self, sizes: Vec<Size>) {
        for Size { name, key, small } in sizes {
            let groups = self.axes.iter().filter(|axis| !axis.is_checked).map(|axis| {
                match axis.counts_groups {
                    true => (&axis.extent, axis.share.clone()),
                    false => (&axis.extent, &axis.share * &axis.local),
                }
            });
            let parts =
                groups.chain(self.multiples.iter().map(|(whole, part)| (whole, part.clone())));
            let parts = parts.filter(|(whole, _)| **whole == Poly::name(&name));
            let part = parts.map(|(_, part)| self.value(&part)).max().unwrap_or(1).max(1);
            let [default, small] = [self.values[&name], small]
                .map(|size| size.unsigned_abs().next_multiple_of(part.unsigned_abs()));
            let why = "guess: put your real sizes here, or give them with --size";
            self.draft.sizes.push(Line::pair(&key, toml::number(default)).above(why));
            self.draft.small_sizes.insert(key, small);
        }
    }

    /// Gives these sizes the largest power of two at which no load is beyond its share of the most.
    fn choose(&mut self, large: &[&String], shrinkage: u32) {
        let (memory, work) = (self.memory(shrinkage), self.work(shrinkage));
        for power in (2..=MOST_ITEMS.ilog2()).rev() {
            // Few sizes are worth tuning for below this, however much work each element is.
            let work = work.iter().filter(|_| 1 << power > SMALLEST_SIZE || large.len() > 3);
            for &name in large {
                self.values.insert(name.clone(), self.capacity(name).min(1 << power));
            }
            let grows = |name: String| large.contains(&&name) || self.pitches.contains_key(&name);
            if memory
                .iter()
                .chain(work)
                .all(|(load, most)| !load.names().any(grows) || self.value(load) <= *most)
            {
                break;
            }
        }
    }

    /// Whether an integer has a say in where the kernel reads or writes, or in what it writes.
    fn steers(&self, name: &str) -> bool {
        let atom = Atom::Name(name.into());
        let subscripts = self.trace.subscripts.iter().map(|at| &at.index);
        let mut polys = self.trace.accesses.iter().flat_map(Access::polys).chain(subscripts);
        self.trace.is_partial
            || polys.any(|poly| self.trace.roots(poly).contains(&atom))
            || self.trace.accesses.iter().any(|access| access.sources.contains(&atom))
    }

    /// The names that the launch, the lengths or the content of a buffer are given in.
    fn needed_names(&self) -> BTreeSet<String> {
        let lengths = self.buffers.values().map(|buffer| &buffer.len).chain(self.scratch.values());
        let axes = self.axes.iter().flat_map(|axis| [&axis.extent, &axis.share]);
        let multiples = self.multiples.iter().flat_map(|(whole, part)| [whole, part]);
        let ranges = self.buffers.values().map(|buffer| &buffer.range);
        let shapes = self.images.values().flat_map(|image| &image.shape);
        let others = shapes.chain(self.pitches.values()).chain(&self.givens.offsets);
        let all = lengths.chain(axes).chain(multiples).chain(ranges).chain(others);
        all.flat_map(Poly::names).chain(self.pitches.keys().cloned()).collect()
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
                        && (self.values.contains_key(&name) || self.pitches.contains_key(&name))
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
                if formal.space == AddressSpace::Constant { formal.unit_bytes() } else { 0 };
            &sum + &(&buffer.len * &bytes.into())
        })
    }

    /// The largest power of two that an argument's type holds.
    fn capacity(&self, name: &str) -> i64 {
        let formal = self.formals.iter().find(|(formal, _)| spelt(formal) == name);
        formal.map_or(MOST_ITEMS, |(_, formal)| 1 << (8 * formal.element.size().min(4) - 2))
    }

    /// The turns of loops that grow with the sizes, each with the most for the default problem.
    fn work(&self, shrinkage: u32) -> Vec<(Poly, i64)> {
        let items = self.elements();
        let most_turns = if self.images.is_empty() { MOST_LOOP_TURNS } else { MOST_IMAGE_READS };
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
                most_turns >> shrinkage,
            )
        });
        work.chain([(items.clone(), MOST_ITEMS >> shrinkage)]).collect()
    }

    /// The same for memory.
    fn memory(&self, shrinkage: u32) -> Vec<(Poly, i64)> {
        let lengths = self.buffers.iter().map(|(&place, buffer)| {
            let words = (self.formals[place].1.unit_bytes() / 4).max(1);
            (&buffer.len * &words.into(), MOST_ELEMENTS >> shrinkage)
        });
        let pixels = self.images.values().map(|image| {
            (
                image.shape.iter().fold(1.into(), |all: Poly, side| &all * side),
                MOST_PIXELS >> shrinkage,
            )
        });
        let sides = self.images.values().flat_map(|image| &image.shape);
        let sides = sides.map(|side| (side.clone(), LONGEST_SIDE));
        let scratch = self.scratch.values().map(|bytes| (bytes.clone(), LOCAL_BYTES));
        lengths
            .chain(pixels)
            .chain(sides)
            .chain(scratch)
            .chain([(self.constant_bytes(), CONSTANT_BYTES)])
            .collect()
    }
}
