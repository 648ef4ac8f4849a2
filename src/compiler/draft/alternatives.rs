//! What to guess instead, when a draft has failed on a device.

use super::Draft;
use std::collections::{BTreeMap, BTreeSet};

/// Tried for a type that nothing defines, after `float`.
const TYPES: [&str; 8] = ["float4", "int", "uint", "float2", "uchar", "int4", "uchar4", "float8"];
/// The most names, of each kind, that are changed one at a time.
const MOST_SINGLES: usize = 6;

/// How a draft has failed. A later one has got further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    DoesNotBuild,
    DoesNotLaunch,
    TakesTooLong,
    /// It crashes, or writes where it may not.
    OutOfBounds,
    WritesNothing,
    NotANumber,
    DiffersFromItself,
}

/// What is known of how a draft runs.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Trial {
    /// Each doubt about it is an edit.
    #[default]
    None,
    /// It has run well, or is about to be tried.
    Passed,
    /// The failure says more than the doubts could.
    Failed,
}

/// What a draft takes in the place of its first guesses.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Guesses {
    pub trial: Trial,
    /// The default problem has less work, by this power of two.
    pub shrinkage: u32,
    /// Each of those below, in words.
    pub(super) changes: Vec<String>,
    pub(super) standard: Option<&'static str>,
    pub(super) macros: BTreeMap<String, String>,
    /// `None` makes it as large as the problem's sizes.
    pub(super) integers: BTreeMap<String, Option<i64>>,
    pub(super) floats: BTreeMap<String, f64>,
    /// Buffers by their names, each with the factor for its length.
    pub(super) longer: BTreeMap<String, i64>,
    /// Buffers by their names and whether it is for their floats, each with the range of its values.
    pub(super) ranges: BTreeMap<(String, bool), [f64; 2]>,
    /// Buffers whose integers are their own indices.
    pub(super) counting: BTreeSet<String>,
    pub(super) inout: BTreeSet<String>,
    pub(super) any_order: BTreeSet<String>,
    /// On each axis that leaves it open.
    pub(super) local_size: Option<i64>,
    pub(super) offset: bool,
    /// An axis with no bounds check runs over half of its size.
    pub(super) is_halved: bool,
}

/// The parts of a draft that its source does not settle, by their names.
#[derive(Default)]
pub(super) struct Unsettled {
    pub types: Vec<String>,
    /// The functions that nothing defines.
    pub missing: Vec<String>,
    /// The macros that an `#ifdef` or an `#if` asks for, and that nothing defines.
    pub flags: Vec<String>,
    /// The integers that are not extents of the launch, each with whether it is large.
    pub integers: Vec<(String, bool)>,
    /// Those with which a loop would make no turn if they were 0.
    pub loop_ends: Vec<String>,
    pub floats: Vec<String>,
    pub buffers: Vec<String>,
    pub unbounded: Vec<String>,
    /// Buffers that are read, each with whether it is for their floats.
    pub inputs: Vec<(String, bool)>,
    /// Those of the inputs whose integers decide which elements the kernel reaches.
    pub indices: Vec<String>,
    /// Those whose numbers, of any kind, do.
    pub tested: Vec<String>,
    /// Buffers that are not `inout`, and could be.
    pub writable: Vec<String>,
    /// The outputs of a kernel that uses atomics.
    pub unordered: Vec<String>,
    pub has_open_group: bool,
    pub may_have_offset: bool,
    /// Some axis has no bounds check.
    pub is_unchecked: bool,
}

/// Collects changes of one set of guesses.
struct Alternatives<'a> {
    from: &'a Guesses,
    open: &'a Unsettled,
    found: Vec<Guesses>,
}

impl Guesses {
    /// The first guesses, for a draft that is about to be tried.
    pub fn tried() -> Guesses {
        Guesses { trial: Trial::Passed, ..Guesses::default() }
    }
}

impl Draft {
    /// Changes of the guesses that this draft was made with, the likeliest first.
    pub(crate) fn alternatives(&self, from: &Guesses, fault: Fault) -> Vec<Guesses> {
        let mut all = Alternatives { from, open: &self.unsettled, found: Vec::new() };
        match fault {
            Fault::DoesNotBuild => all.builds(),
            Fault::DoesNotLaunch => {
                all.local_sizes();
                all.small_integers();
            }
            Fault::TakesTooLong => {
                all.integer_data([1.0, 100.0]);
                all.integer_data([0.0, 2.0]);
                all.small_integers();
            }
            Fault::OutOfBounds => {
                all.lengths(&self.unsettled.unbounded, 4);
                all.lengths(&self.unsettled.buffers, 2);
                all.roles();
                all.integer_data([0.0, 2.0]);
                all.small_integers();
                all.offset();
                all.lengths(&self.unsettled.buffers, 16);
                all.local_sizes();
                all.each_integer();
            }
            Fault::WritesNothing => {
                all.each_integer();
                all.integer_data([0.0, 2.0]);
                all.float_data();
                all.floats();
            }
            Fault::NotANumber => {
                all.roles();
                all.lengths(&self.unsettled.buffers, 4);
                all.float_data();
                all.small_integers();
                all.offset();
                all.floats();
                all.local_sizes();
                all.each_float_buffer();
                all.each_integer();
            }
            Fault::DiffersFromItself => {
                all.lengths(&self.unsettled.unbounded, 4);
                all.orders();
                all.distinct_indices();
                all.local_sizes();
                all.halved();
                all.each_integer();
            }
        }
        all.found
    }
}

pub(super) fn listed<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("`{name}`"))).join(", ")
}

impl Alternatives<'_> {
    fn add(&mut self, words: String, change: impl FnOnce(&mut Guesses)) {
        let mut guesses = self.from.clone();
        change(&mut guesses);
        let is_known = |other: &Guesses| {
            Guesses { changes: other.changes.clone(), ..guesses.clone() } == *other
        };
        if !is_known(self.from) && !self.found.iter().any(is_known) {
            guesses.changes.push(words);
            self.found.push(guesses);
        }
    }

    fn builds(&mut self) {
        let open = self.open;
        for flag in open.flags.iter().take(MOST_SINGLES) {
            self.define(std::slice::from_ref(flag), "1");
        }
        TYPES.iter().for_each(|ty| self.define(&open.types, ty));
        for version in ["CL2.0", "CL3.0"] {
            self.add(format!("`-cl-std={version}`"), |it| it.standard = Some(version));
        }
        for name in open.types.iter().take(MOST_SINGLES) {
            TYPES[..2].iter().for_each(|ty| self.define(std::slice::from_ref(name), ty));
        }
    }

    fn define(&mut self, names: &[String], tokens: &str) {
        self.add(format!("{} defined as {tokens}", listed(names)), |it| {
            it.macros.extend(names.iter().map(|name| (name.clone(), tokens.into())))
        });
    }

    fn local_sizes(&mut self) {
        for size in [64, 16, 4].into_iter().filter(|_| self.open.has_open_group) {
            self.add(format!("a local size of {size}"), |it| it.local_size = Some(size));
        }
    }

    fn offset(&mut self) {
        let may = self.open.may_have_offset;
        self.add("a global offset".into(), |it| it.offset |= may);
    }

    fn halved(&mut self) {
        let may = self.open.is_unchecked;
        self.add("half as many work-items on each axis".into(), |it| it.is_halved |= may);
    }

    fn lengths(&mut self, names: &[String], factor: i64) {
        self.add(format!("more room in {}", listed(names)), |it| {
            let longer = |name: &String| (name.clone(), factor * it.longer.get(name).unwrap_or(&1));
            let longer = Vec::from_iter(names.iter().map(longer));
            it.longer.extend(longer)
        });
    }

    fn roles(&mut self) {
        let names = &self.open.writable;
        self.add(format!("{} as \"inout\"", listed(names)), |it| it.inout.extend(names.clone()));
    }

    fn orders(&mut self) {
        let names = &self.open.unordered;
        for some in names.chunks(1).take(MOST_SINGLES).chain([&names[..]]) {
            let words = format!("{} in any order", listed(some));
            self.add(words, |it| it.any_order.extend(some.iter().cloned()));
        }
    }

    fn distinct_indices(&mut self) {
        let names = &self.open.indices;
        let words = format!("no value twice in {}", listed(names));
        self.add(words, |it| it.counting.extend(names.clone()));
    }

    fn data(&mut self, names: &[&String], is_float: bool, range: [f64; 2]) {
        let words =
            format!("values in [{}, {}) for {}", range[0], range[1], listed(names.iter().copied()));
        self.add(words, |it| {
            it.ranges.extend(names.iter().map(|&name| ((name.clone(), is_float), range)))
        });
    }

    fn integer_data(&mut self, range: [f64; 2]) {
        let inputs = self.open.inputs.iter().filter(|(_, is_float)| !is_float);
        self.data(&Vec::from_iter(&self.open.indices), false, range);
        self.data(&Vec::from_iter(inputs.map(|(name, _)| name)), false, range);
    }

    fn float_data(&mut self) {
        let inputs = Vec::from_iter(self.open.inputs.iter().filter(|it| it.1).map(|it| &it.0));
        for range in [[0.25, 0.75], [1.0, 2.0], [-1.0, 1.0], [100.0, 200.0]] {
            self.data(&inputs, true, range);
        }
    }

    /// For inputs of which one must be the larger, as in `sqrt(a - b)`.
    fn each_float_buffer(&mut self) {
        for (name, _) in self.open.inputs.iter().filter(|it| it.1).take(MOST_SINGLES) {
            self.data(&[name], true, [4.0, 5.0]);
        }
    }

    fn floats(&mut self) {
        let names = &self.open.floats;
        let singles = names.chunks(1).take(MOST_SINGLES).map(|one| (one, 4.0));
        for (some, value) in [(&names[..], 0.001), (&names[..], 100.0)].into_iter().chain(singles) {
            self.add(format!("{value} for {}", listed(some)), |it| {
                it.floats.extend(some.iter().map(|name| (name.clone(), value)))
            });
        }
    }

    fn integers(&mut self, names: &[&String], value: Option<i64>) {
        let words = value.map_or("the problem's size".into(), |value| value.to_string());
        self.add(format!("{words} for {}", listed(names.iter().copied())), |it| {
            it.integers.extend(names.iter().map(|&name| (name.clone(), value)))
        });
    }

    fn small_integers(&mut self) {
        let of = |is_large| {
            Vec::from_iter(self.open.integers.iter().filter(|it| it.1 == is_large).map(|it| &it.0))
        };
        let (small, large) = (of(false), of(true));
        self.integers(&small, Some(1));
        self.integers(&large, Some(16));
        let others = small.into_iter().filter(|name| !self.open.loop_ends.contains(name));
        self.integers(&Vec::from_iter(others), Some(0));
    }

    fn each_integer(&mut self) {
        let singles = Vec::from_iter(self.open.integers.iter().take(MOST_SINGLES));
        for (name, is_large) in &singles {
            self.integers(&[name], is_large.then_some(16));
        }
        self.small_integers();
        let small = self.open.integers.iter().filter(|it| !it.1).map(|it| &it.0);
        self.integers(&Vec::from_iter(small), None);
        for (name, _) in &singles {
            self.integers(&[name], Some(1));
        }
    }
}
