//! Each buffer's role, length and content.

use super::{Guess, names};
use crate::compiler::draft::layout::Form;
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::draft::trace::{Access, Meaning, Usage, larger};
use crate::compiler::front::types::AddressSpace;

/// A prime above any length, so that `i * SHUFFLE % len` takes each value once.
const SHUFFLE: i64 = 2_654_435_761;
const ROW_LENGTH: i64 = 8;
/// Where the integers of `init = "random"` end.
const RANDOM_RANGE: i64 = 100;

#[derive(PartialEq)]
pub(super) struct Buffer {
    pub role: &'static str,
    /// In elements.
    pub len: Poly,
    /// With the reason for it.
    pub init: Option<(Init, &'static str)>,
    /// Where its values end, if they are indices.
    pub range: Poly,
    /// `len` follows from the kernel's indices.
    pub is_bounded: bool,
}

/// What a buffer holds at the start.
#[derive(Clone, PartialEq)]
pub(super) enum Init {
    Zeros,
    Expr(String),
    Uniform([f64; 2]),
    /// Uniform, from 0 up to this limit.
    Below(Poly),
}

impl Guess<'_> {
    pub(super) fn find_buffers(&mut self) -> Result<(), String> {
        let formals = self.formals.iter().enumerate();
        for (place, (name, formal)) in formals.filter(|(_, (_, formal))| formal.is_pointer) {
            if formal.space == AddressSpace::Local {
                let group =
                    self.axes.iter().fold(formal.bytes.into(), |all: Poly, a| &all * &a.local);
                let bytes = self.local_reach(place).filter(|bytes| !bytes.is(0)).unwrap_or(group);
                self.scratch.insert(place, bytes);
                continue;
            }
            let len = self.reach(place);
            if len.is_none() {
                self.edit(format!(
                    "how far the kernel reaches into `{name}` is not known: set its `len`"
                ));
            }
            let len = len.filter(|len| self.value(len) > 0);
            let lanes = Poly::from(formal.bytes / formal.element_bytes());
            let fallback = match formal.space {
                AddressSpace::Constant => &lanes * &256.into(),
                _ => &lanes * &self.elements(),
            };
            let (role, is_bounded) = (self.role(place), len.is_some());
            self.buffers.insert(
                place,
                Buffer {
                    role,
                    len: len.unwrap_or(fallback),
                    init: None,
                    range: 0.into(),
                    is_bounded,
                },
            );
            self.check_order(place);
        }
        if self.buffers.values().all(|buffer| buffer.role == "in") {
            let is_open = |place: usize| {
                !self.formals[place].1.is_const
                    && self.formals[place].1.space != AddressSpace::Constant
            };
            let last = self.buffers.iter_mut().rfind(|(place, _)| is_open(**place));
            last.ok_or("it writes to no buffer, so no result could be checked")?.1.role = "inout";
            self.edit("no write to a buffer was found: set the `role` of each");
        }
        for place in self.buffers.keys().copied().collect::<Vec<_>>() {
            let init = self.indices(place).or_else(|| self.domain(place));
            let reads = |buffer: &&mut Buffer| buffer.role != "out";
            self.buffers
                .get_mut(&place)
                .filter(reads)
                .into_iter()
                .for_each(|b| b.init = init.clone());
        }
        for place in self.scratch.keys().copied().collect::<Vec<_>>() {
            self.set_range(place, &RANDOM_RANGE.into());
        }
        Ok(())
    }

    /// All that the launch runs over.
    pub(super) fn elements(&self) -> Poly {
        self.axes.iter().fold(1.into(), |all: Poly, axis| &all * &axis.extent)
    }

    pub(super) fn uses(&self, place: usize) -> impl Iterator<Item = &Access> {
        self.trace.accesses.iter().filter(move |access| access.argument == place)
    }

    fn role(&self, place: usize) -> &'static str {
        let formal = &self.formals[place].1;
        let is_read_only = formal.is_const || formal.space == AddressSpace::Constant;
        match self.uses(place).any(Access::writes) {
            _ if is_read_only => "in",
            _ if self.trace.is_partial => "inout",
            true if self.uses(place).all(|access| access.usage == Usage::Write) => "out",
            true => "inout",
            false => "in",
        }
    }

    /// The bytes of a `local` argument up to the end of the furthest access.
    fn local_reach(&self, place: usize) -> Option<Poly> {
        let ends =
            self.uses(place).map(|at| self.least_bound(&(&at.offset + &at.width), &at.facts));
        furthest(ends.collect::<Option<_>>()?)
    }

    /// The elements of a buffer up to the end of the furthest access.
    fn reach(&mut self, place: usize) -> Option<Poly> {
        let (mut ends, mut multiples) = (Vec::<Poly>::new(), Vec::new());
        for access in self.uses(place) {
            let end = &access.offset + &access.width;
            let mut bound = self.bound(&end, &access.facts)?;
            // A loop over tiles that has no bounds check within needs whole tiles.
            let tiled = self.tiled_loops(access);
            let facts = tiled.iter().map(|(fact, _, step)| &(fact + step) - &1.into());
            let whole = self.bound(&end, &facts.chain(access.facts.clone()).collect::<Vec<_>>())?;
            if self.value(&whole) < self.value(&bound)
                && (self.has_setting(&bound) || self.trace.cooperates && whole.is_positive())
            {
                multiples
                    .extend(tiled.into_iter().map(|(_, end, step)| (end, self.resolved(&step))));
                bound = whole;
            }
            ends.push(tidy(
                bound.apply(Operation::Ceil, &self.formals[place].1.element_bytes().into()),
            ));
        }
        self.multiples.extend(multiples);
        Some(furthest(ends).unwrap_or_default())
    }

    /// The conditions of the form `step * turn < end`, each with its end and its step.
    fn tiled_loops(&self, access: &Access) -> Vec<(Poly, Poly, Poly)> {
        let of = |fact: &Poly| {
            let turn = access.loops.iter().find(|turn| fact.factors().max() == Some(turn))?;
            let (step, rest) = fact.divide(&turn.clone().into());
            let (end, named) = (&Poly::from(1) - &rest, self.resolved(&step));
            let is_named = |poly: &Poly| poly.atoms().len() == poly.names().count();
            (is_named(&end) && is_named(&named) && self.value(&named) > 1)
                .then(|| (fact.clone(), end, step))
        };
        access.facts.iter().filter_map(of).collect()
    }

    /// Notes accesses that no length can make right.
    fn check_order(&mut self, place: usize) {
        let name = &self.formals[place].0;
        let is_before_start = self.uses(place).any(|access| {
            let before = self.least_bound(&(&Poly::default() - &access.offset), &access.facts);
            before.is_some_and(|before| self.value(&before) > 0)
        });
        let is_shared = self.trace.dimensions > 0
            && self.uses(place).any(|access| {
                let mut roots = access.polys().flat_map(|poly| self.trace.roots(poly));
                access.usage == Usage::Write
                    && access.sources.contains(&Atom::Range(place))
                    && !roots.any(|atom| atom.is_id())
            });
        if is_before_start {
            self.edit(format!(
                "the first work-items seem to reach before the start of `{name}`, and a spec has no \
                 global offset: add a bounds check to the kernel"
            ));
        }
        if is_shared {
            self.edit(format!(
                "work-items seem to update the same elements of `{name}` with no atomics, so each \
                 run may give another result: fix the kernel"
            ));
        }
    }

    /// The content of a buffer whose values are used as indices.
    fn indices(&mut self, place: usize) -> Option<(Init, &'static str)> {
        let range = Atom::Range(place);
        let is_data = |atom: &Atom| matches!(self.trace.meaning(atom), Some(&Meaning::Data(of)) if of == place);
        let indexed = |poly: &Poly| self.trace.roots(poly).contains(&range);
        let lengths = self.buffers.values().map(|buffer| &buffer.len).chain(self.scratch.values());
        let sets_length = lengths.clone().any(|len| len.has(&range));
        let arrays = self.trace.subscripts.iter().filter(|at| at.index.factors().any(is_data));
        let arrays =
            arrays.map(|at| &at.dimension).filter(|size| !size.varies() && self.value(size) > 0);
        let array = arrays.min_by_key(|size| self.value(size)).cloned();
        if !sets_length && array.is_none() {
            return None;
        }
        let mut facts = self.trace.accesses.iter().flat_map(|access| &access.facts);
        let is_offsets = facts.any(|fact| {
            let is_turn = |atom| matches!(self.trace.meaning(atom), Some(Meaning::Turn));
            fact.factors().filter(|atom| is_data(atom)).count() == 2 && fact.factors().any(is_turn)
        });
        let users: Vec<&Access> =
            self.trace.accesses.iter().filter(|a| indexed(&a.offset)).collect();
        let is_update =
            |access: &&Access| access.usage == Usage::Tally || access.usage == Usage::Atomic;
        let (counts, scatters) =
            (users.iter().any(is_update), users.iter().any(|a| a.usage == Usage::Write));
        let is_unused = users.is_empty();
        let element = self.formals[place].1.element;
        let capacity = 1 << (8 * element.size().min(4) - usize::from(element.is_signed_integer()));
        let is_narrow = element.size() < 4;
        let own = Some(self.buffers[&place].len.clone());
        let own = own.filter(|len| len.atoms().len() == len.names().count() && !is_narrow);
        let limit = match (own, array) {
            (Some(len), _) if is_offsets => {
                self.set_range(place, &(&len * &ROW_LENGTH.into()));
                let init = Init::Expr(format!("{ROW_LENGTH} * i"));
                return Some((init, "its values are where rows start, so they rise"));
            }
            (Some(len), None) if scatters && !counts => {
                self.set_range(place, &len);
                let init = Init::Expr(format!("i * {SHUFFLE} % {}", len.bracketed()));
                return Some((init, "its values say where to write, so no two are the same"));
            }
            (_, Some(size)) if self.value(&size) <= capacity => size,
            _ if is_unused => RANDOM_RANGE.into(),
            _ if is_narrow => capacity.into(),
            _ => {
                let bins =
                    self.integers.iter().find(|name| names::has_part(name, "bins nbins buckets"));
                match bins.cloned().or_else(|| self.spare_sizes().into_iter().next()) {
                    Some(name) => Poly::name(&name),
                    None if counts => self.invent("bins", Some(256)),
                    None => self.elements(),
                }
            }
        };
        if scatters {
            self.edit(format!(
                "the values of `{}` say where to write, and work-items that share one will clash: \
                 use atomics, or give it an `init` without repeats",
                self.formals[place].0
            ));
        }
        self.set_range(place, &limit);
        Some((Init::Below(limit), "its values are indices, so they stay in range"))
    }

    fn set_range(&mut self, place: usize, limit: &Poly) {
        self.buffers.entry(place).and_modify(|buffer| buffer.range = limit.clone());
        let lengths = self.buffers.values_mut().map(|buffer| &mut buffer.len);
        for len in lengths.chain(self.scratch.values_mut()) {
            *len = len.replace(&|atom| (*atom == Atom::Range(place)).then(|| limit.clone()));
        }
    }

    /// The content of a buffer for which the default would not do.
    fn domain(&self, place: usize) -> Option<(Init, &'static str)> {
        let (range, formal) = (Atom::Range(place), &self.formals[place].1);
        let is_tally = self.uses(place).any(|access| access.usage == Usage::Tally);
        let (init, why) = match formal.element.is_float() {
            _ if formal.form == Form::Mixed => (Init::Zeros, "its structs are given as bytes"),
            _ if is_tally => (Init::Zeros, "the kernel adds to it"),
            true if self.trace.above_one.contains(&range) => {
                (Init::Uniform([1.0, 2.0]), "it reaches `acosh`")
            }
            _ if !self.trace.nonzero.contains(&range) => return None,
            true => {
                (Init::Uniform([0.25, 0.75]), "it reaches a divisor or a logarithm, so it avoids 0")
            }
            false => {
                (Init::Uniform([1.0, 100.0]), "it reaches a divisor or a logarithm, so it avoids 0")
            }
        };
        Some((init, why))
    }
}

fn furthest(ends: Vec<Poly>) -> Option<Poly> {
    let mut kept = Vec::<Poly>::new();
    for end in ends {
        if !kept.iter().any(|other| other.covers(&end)) {
            kept.retain(|other| !end.covers(other));
            kept.push(end);
        }
    }
    kept.into_iter().reduce(larger)
}

/// A length with its untouched border put back, as in `w * h` for `w * h - w - 1`.
fn tidy(len: Poly) -> Poly {
    let whole = len.only(|_, sign| sign > 0);
    if whole.constant() == 0 && whole.is_one_term() { whole } else { len }
}
