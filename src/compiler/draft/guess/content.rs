//! What each buffer holds at the start.

use super::{Guess, names};
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::trace::{Access, Meaning, Usage};
use crate::text::toml::{self, inline_table};

/// A prime above any length, so that `i * SHUFFLE % len` takes each value once.
const SHUFFLE: i64 = 2_654_435_761;
const ROW_LENGTH: i64 = 8;
/// Where the integers of `init = "random"` end.
const RANDOM_RANGE: i64 = 100;

#[derive(Clone, PartialEq)]
pub(super) enum Init {
    Zeros,
    Expr(String),
    Uniform([f64; 2]),
    /// Uniform, from 0 up to this limit.
    Below(Poly),
}

impl Init {
    pub fn to_toml(&self) -> toml::Value {
        let bounds = match self {
            Init::Zeros => return "zeros".into(),
            Init::Expr(text) => return inline_table([("expr", text.into())]),
            Init::Uniform(bounds) => bounds.map(toml::number),
            Init::Below(limit) => {
                [0.into(), limit.number().map_or_else(|| toml::string(limit), Into::into)]
            }
        };
        inline_table([("uniform", toml::Value::from_iter(bounds))])
    }
}

impl Guess<'_> {
    /// Finds the buffers whose values are indices, and so settles the lengths that depend on them.
    pub(super) fn find_indices(&mut self) {
        for place in self.buffers.keys().copied().collect::<Vec<_>>() {
            let indices = self.indices(place);
            self.buffers.entry(place).and_modify(|buffer| buffer.indices = indices);
        }
        for place in self.scratch.keys().copied().collect::<Vec<_>>() {
            self.set_range(place, &RANDOM_RANGE.into());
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
            fact.factors().filter(|atom| is_data(atom)).count() == 2
                && fact.factors().any(|atom| self.is_turn(atom))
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
            self.doubt(format!(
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

    /// The floats or the integers of a buffer or an image, and why, where the default would not do.
    pub(super) fn content(&self, place: usize, is_float: bool) -> Option<(Init, &'static str)> {
        let (range, name) = (Atom::Range(place), &self.formals[place].0);
        let is_tally = self.uses(place).any(|access| access.usage == Usage::Tally);
        let indices = self.buffers.get(&place).and_then(|buffer| buffer.indices.clone());
        let avoids_zero = "it reaches a divisor or a logarithm, so it avoids 0";
        Some(match self.guesses.ranges.get(&(name.clone(), is_float)) {
            Some(&range) => (Init::Uniform(range), "other values failed on the device"),
            _ if !is_float && self.guesses.counting.contains(name) => {
                (Init::Expr("i".into()), "with values that repeat, the result varies")
            }
            _ if !is_float && indices.is_some() && !is_tally => return indices,
            _ if is_tally => (Init::Zeros, "the kernel adds to it"),
            _ if is_float && self.trace.above_one.contains(&range) => {
                (Init::Uniform([1.0, 2.0]), "it reaches `acosh`")
            }
            _ if !self.trace.nonzero.contains(&range) => return None,
            _ if is_float => (Init::Uniform([0.25, 0.75]), avoids_zero),
            _ => (Init::Uniform([1.0, 100.0]), avoids_zero),
        })
    }
}
