//! Turns what a trace shows into a spec.

mod arguments;
mod buffers;
mod group;
mod launch;
mod names;
mod parameters;
mod sizes;

use super::layout::{Form, Layout};
use super::poly::{Atom, Operation, Poly};
use super::program::{Overridable, Program, spelt};
use super::trace::{Access, Trace};
use super::{Draft, Source};
use crate::compiler::front::tree::Function;
use crate::compiler::front::types::AddressSpace;
use crate::text::toml::Line;
use buffers::Buffer;
use launch::Axis;
use std::collections::{BTreeMap, BTreeSet};

/// Stands for every size while bounds are compared, before the defaults are chosen.
const TYPICAL_SIZE: i64 = 1024;

struct Guess<'a> {
    source: &'a Source,
    program: &'a Program,
    formals: &'a [(String, Layout)],
    trace: Trace,
    /// The integer arguments, as expressions spell them.
    integers: Vec<String>,
    /// The sizes that the kernel does not name, each with its default if that is small.
    invented: Vec<(String, Option<i64>)>,
    axes: Vec<Axis>,
    /// By the place of their argument.
    buffers: BTreeMap<usize, Buffer>,
    /// The bytes of each `local` argument.
    scratch: BTreeMap<usize, Poly>,
    /// Each with what it must be a multiple of.
    multiples: BTreeSet<(Poly, Poly)>,
    /// The default of each size, and the baseline of each parameter.
    values: BTreeMap<String, i64>,
    draft: Draft,
}

/// The local sizes of a kernel that is not known to need any.
fn free_sizes() -> [Poly; 3] {
    [0, 1, 2].map(|axis| Atom::LocalSize(axis).into())
}

pub(super) fn draft(source: &Source, kernel: &str) -> Result<Draft, String> {
    let mut guess = Guess::new(source, &source.program, kernel)?;
    guess.write_sizes();
    guess.write_parameters();
    guess.write_arguments();
    Ok(guess.draft)
}

impl<'a> Guess<'a> {
    /// Works out the launch and the buffers.
    fn new(source: &'a Source, program: &'a Program, kernel: &str) -> Result<Self, String> {
        let is_it = |function: &Function| function.is_kernel && function.name == kernel;
        let function =
            program.unit.functions.iter().position(is_it).ok_or("it is not in the source")?;
        if let Err(why) = &program.unit.functions[function].body {
            return Err(format!("its arguments cannot be read: {why}"));
        }
        let formals = &program.formals[function][..];
        for (name, formal) in formals {
            if let Form::Opaque(what) = &formal.form {
                return Err(format!(
                    "`{name}` has the type {what}, and a spec gives only buffers, scalars and local memory"
                ));
            }
        }
        let integers = formals.iter().filter(|(_, formal)| formal.is_countable());
        let integers = integers.flat_map(|(name, formal)| match formal.form {
            Form::Scalar => vec![spelt(name)],
            _ => vec![format!("{name}_x"), format!("{name}_y")],
        });
        let trace = |local_sizes| Trace::of(program, function, &local_sizes, &source.undefined);
        let integers: Vec<String> = integers.collect();
        let is_taken = |name: &&String| {
            integers.contains(name)
                || program.overridable.contains_key(*name)
                || spelt(name) != **name
        };
        if let Some(name) = program.findings.undefined_types.iter().find(is_taken) {
            return Err(format!("`{name}` stands where a type must, and nothing defines it"));
        }
        let mut guess = Guess {
            source,
            program,
            formals,
            trace: trace(free_sizes()),
            integers,
            invented: Vec::new(),
            axes: Vec::new(),
            buffers: BTreeMap::new(),
            scratch: BTreeMap::new(),
            multiples: BTreeSet::new(),
            values: BTreeMap::new(),
            draft: Draft { kernel: kernel.into(), rewrites: true, ..Draft::default() },
        };
        let local_sizes = guess.needed_local_sizes();
        guess.trace = trace(local_sizes.clone());
        guess.find_axes(&local_sizes);
        guess.find_buffers()?;
        for (_, error) in &program.findings.errors {
            guess.edit(format!("with no macros set, the source reaches `#error {error}`"));
        }
        if guess.trace.is_partial {
            // It is no gap, since a sweep shows a `len` that is too short or a `role` that is wrong.
            let check = "part of the kernel could not be followed, so check every `len` and `role`";
            guess.draft.edits.push(check.into());
        }
        Ok(guess)
    }

    /// Whether the launch and the buffers stay as they are when a macro has another value.
    fn is_same_with(&self, name: &str, value: i64) -> bool {
        let Ok(value) = value.try_into() else { return false };
        Program::read(&self.source.text, Some((name, value))).is_ok_and(|program| {
            Guess::new(self.source, &program, &self.draft.kernel).is_ok_and(|other| {
                (&other.axes, &other.buffers, &other.scratch, &other.draft.edits)
                    == (&self.axes, &self.buffers, &self.scratch, &Vec::new())
            })
        })
    }

    fn edit(&mut self, what: impl Into<String>) {
        let what = what.into();
        self.draft.gaps.push(what.clone());
        self.draft.edits.push(what);
    }

    fn is_macro(&self, name: &str) -> bool {
        self.program.overridable.contains_key(name) || self.source.undefined.contains(name)
    }

    fn macro_default(&self, name: &str) -> Option<i64> {
        match self.program.overridable.get(name)? {
            Overridable::Integer(value) => Some(*value),
            _ => None,
        }
    }

    /// A macro such as `WIDTH`, which is part of the problem and not of the config.
    fn is_size_macro(&self, name: &str) -> bool {
        let atom = Atom::Name(name.into());
        self.is_macro(name)
            && names::is_size(name)
            && self.macro_default(name).is_none_or(|default| default > 16)
            && self.trace.macros.contains(name)
            && !self.program.findings.structural.contains_key(name)
            && !self.trace.subscripts.iter().any(|subscript| subscript.dimension.has(&atom))
            && !self.trace.required_group.iter().any(|size| size.has(&atom))
    }

    fn is_setting(&self, name: &str) -> bool {
        let is_own = |axis: &Axis| axis.own_parameters().any(|own| own == name);
        (self.is_macro(name) && !self.is_size_macro(name)) || self.axes.iter().any(is_own)
    }

    /// A name that nothing in the spec has. A macro's must not be in the source either.
    fn fresh(&self, wanted: &str, is_macro: bool) -> String {
        let mut name = wanted.to_owned();
        while self.integers.contains(&name)
            || self.is_macro(&name)
            || self.program.findings.undefined_types.contains(&name)
            || self.invented.iter().any(|(invented, _)| *invented == name)
            || (is_macro && self.source.words.contains(&name))
        {
            name.push('_');
        }
        name
    }

    fn invent(&mut self, wanted: &str, default: Option<i64>) -> Poly {
        let name = self.fresh(wanted, false);
        self.invented.push((name.clone(), default));
        Poly::name(&name)
    }

    /// Its value in the default problem and the baseline, as far as those are chosen yet.
    fn value(&self, poly: &Poly) -> i64 {
        poly.value(&|atom| match atom {
            Atom::Name(name) => {
                let known = self.values.get(name).copied().or_else(|| self.macro_default(name));
                let is_large =
                    names::is_size(name) || self.invented.contains(&(name.clone(), None));
                known.unwrap_or_else(
                    || if is_large { TYPICAL_SIZE } else { names::small_value(name) },
                )
            }
            Atom::LocalSize(_) => 16,
            _ => TYPICAL_SIZE,
        })
    }

    /// The best upper bound, in the spec's own names: one that holds for every config and for any
    /// data, if there is one.
    fn bound(&self, poly: &Poly, facts: &[Poly]) -> Option<Poly> {
        let bounds = self.trace.bounds(poly, facts).into_iter().map(|bound| self.resolved(&bound));
        bounds.min_by_key(|bound| {
            let needs_data = bound.atoms().iter().any(|atom| matches!(atom, Atom::Range(_)));
            let is_rounded =
                bound.factors().any(|atom| matches!(atom, Atom::Apply(Operation::RoundUp, _)));
            (self.has_setting(bound), needs_data, is_rounded, self.value(bound))
        })
    }

    /// The smallest upper bound, whatever it depends on.
    fn least_bound(&self, poly: &Poly, facts: &[Poly]) -> Option<Poly> {
        let bounds = self.trace.bounds(poly, facts).into_iter().map(|bound| self.resolved(&bound));
        bounds.min_by_key(|bound| self.value(bound))
    }

    fn has_setting(&self, poly: &Poly) -> bool {
        poly.names().any(|name| self.is_setting(&name))
    }

    /// The accesses to buffers, the writes first.
    fn accesses(&self) -> Vec<&Access> {
        let is_buffer =
            |access: &&Access| self.formals[access.argument].1.space != AddressSpace::Local;
        let mut accesses: Vec<&Access> = self.trace.accesses.iter().filter(is_buffer).collect();
        accesses.sort_by_key(|access| !access.writes());
        accesses
    }

    fn constrain(&mut self, rule: String, why: &str) {
        let rule = Line::item(rule).above(why);
        if !self.draft.constraints.iter().any(|known| known.text == rule.text) {
            self.draft.constraints.push(rule);
        }
    }
}
