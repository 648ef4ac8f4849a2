//! Turns what a trace shows into a spec.

mod arguments;
mod buffers;
mod content;
mod group;
mod images;
mod integers;
mod launch;
mod macros;
mod names;
mod parameters;
mod sizes;
mod structs;
mod variants;

use super::layout::{Form, Layout};
use super::poly::{Atom, Operation, Poly};
use super::program::{Overridable, Program};
use super::spelling::{part_name, spelt};
use super::trace::{Access, Givens, Trace};
use super::{Draft, Guesses, Source, Trial};
use crate::compiler::front::tree::Function;
use crate::compiler::front::types::AddressSpace;
use crate::text::toml::Line;
use buffers::Buffer;
use launch::Axis;
use std::collections::{BTreeMap, BTreeSet};

/// Stands for every size while bounds are compared, before the defaults are chosen.
const TYPICAL_SIZE: i64 = 1024;
/// For a macro that sets the local size, and that nothing defines.
const USUAL_TILE: i64 = 16;

struct Guess<'a> {
    source: &'a Source,
    program: &'a Program,
    guesses: &'a Guesses,
    formals: &'a [(String, Layout)],
    givens: Givens,
    trace: Trace,
    /// The integers that the host passes, as expressions spell them.
    integers: Vec<String>,
    /// Whether an integer is as large as the problem, where its use shows that.
    scales: BTreeMap<String, bool>,
    /// The sizes that the kernel does not name, each with its default if that is small.
    invented: Vec<(String, Option<i64>)>,
    /// The distances between rows that follow from other sizes.
    pitches: BTreeMap<String, Poly>,
    axes: Vec<Axis>,
    /// By the place of their argument, as are the images.
    buffers: BTreeMap<usize, Buffer>,
    images: BTreeMap<usize, images::Image>,
    /// The bytes of each `local` argument.
    scratch: BTreeMap<usize, Poly>,
    /// Each with what it must be a multiple of.
    multiples: BTreeSet<(Poly, Poly)>,
    /// The default of each size, and the baseline of each parameter.
    values: BTreeMap<String, i64>,
    /// The parameters that have several values.
    swept: BTreeMap<String, BTreeSet<i64>>,
    /// What is passed for an integer that counts vectors whose width is swept.
    passed: BTreeMap<String, Poly>,
    draft: Draft,
}

pub(super) fn draft(source: &Source, kernel: &str, guesses: &Guesses) -> Result<Draft, String> {
    let mut guess = Guess::new(source, &source.program, kernel, guesses)?;
    guess.check_token_parameters()?;
    let sizes = guess.choose_sizes();
    guess.write_parameters();
    guess.write_sizes(sizes);
    guess.write_arguments();
    if !guesses.changes.is_empty() && guesses.trial == Trial::Passed {
        let changes = guesses.changes.join("; ");
        guess
            .draft
            .notes
            .push(format!("the first guesses failed on the device, and it ran with {changes}"));
    }
    Ok(guess.draft)
}

impl<'a> Guess<'a> {
    /// Works out the launch and the buffers.
    fn new(
        source: &'a Source,
        program: &'a Program,
        kernel: &str,
        guesses: &'a Guesses,
    ) -> Result<Self, String> {
        let is_it = |function: &Function| function.is_kernel && function.name == kernel;
        let function =
            program.unit.functions.iter().position(is_it).ok_or("it is not in the source")?;
        if let Err(why) = &program.unit.functions[function].body {
            return Err(format!("its arguments cannot be read: {why}"));
        }
        let formals = &program.formals[function][..];
        let integers = formals.iter().enumerate().filter(|(_, (_, formal))| !formal.is_pointer);
        let integers = integers.flat_map(|(place, (name, formal))| {
            let parts = formal.integer_parts().into_iter();
            let parts = parts.map(move |part| part_name(formals, place, part));
            parts.chain(formal.is_countable().then(|| spelt(name)))
        });
        let integers: Vec<String> = integers.collect();
        let is_taken = |name: &&String| {
            integers.contains(name)
                || program.overridable.contains_key(*name)
                || spelt(name) != **name
        };
        if let Some(name) = program.findings.undefined_types.iter().find(is_taken) {
            return Err(format!("`{name}` stands where a type must, and nothing defines it"));
        }
        let local_sizes = [0, 1, 2].map(|axis| Atom::LocalSize(axis).into());
        let options = source.build.options();
        let mut guess = Guess {
            source,
            program,
            guesses,
            formals,
            givens: Givens {
                local_sizes,
                undefined: source.undefined.clone(),
                ..Givens::default()
            },
            trace: Trace::default(),
            integers,
            scales: BTreeMap::new(),
            invented: Vec::new(),
            pitches: BTreeMap::new(),
            axes: Vec::new(),
            buffers: BTreeMap::new(),
            images: BTreeMap::new(),
            scratch: BTreeMap::new(),
            multiples: BTreeSet::new(),
            values: BTreeMap::new(),
            swept: BTreeMap::new(),
            passed: BTreeMap::new(),
            draft: Draft { kernel: kernel.into(), rewrites: true, options, ..Draft::default() },
        };
        guess.name_image_sides();
        guess.follow(function);
        guess.refuse_the_impossible()?;
        guess.find_axes();
        guess.find_images();
        guess.find_pitches();
        guess.find_buffers()?;
        for (_, error) in &program.findings.errors {
            guess.edit(format!(
                "the source reaches `#error {error}`: give the -D options that your program does"
            ));
        }
        if guess.trace.is_partial {
            // It is no gap, since a sweep shows a `len` that is too short or a `role` that is wrong.
            let check = "part of the kernel could not be followed, so check every `len` and `role`";
            let list = if guesses.trial == Trial::None {
                &mut guess.draft.edits
            } else {
                &mut guess.draft.notes
            };
            list.push(check.into());
        }
        Ok(guess)
    }

    /// Traces the kernel, and again whenever a trace shows more of how it is launched.
    fn follow(&mut self, function: usize) {
        let program = self.program;
        let trace = |givens: &Givens| Trace::of(program, function, givens);
        self.trace = trace(&self.givens);
        self.givens.settings = self.buffers_of_settings();
        self.givens.local_sizes = self.needed_local_sizes();
        let undefined = self.givens.local_sizes.iter().flat_map(Poly::names);
        let undefined = undefined.filter(|name| self.source.undefined.contains(name));
        self.values.extend(undefined.map(|name| (name, USUAL_TILE)));
        self.trace = trace(&self.givens);
        self.integers.extend(self.trace.settings.clone());
        self.scales = self.find_scales();
        if let Some(offsets) = self.needed_offsets() {
            self.givens.offsets = offsets;
            self.trace = trace(&self.givens);
        }
    }

    fn refuse_the_impossible(&self) -> Result<(), String> {
        let opaque = self.formals.iter().find_map(|(name, formal)| match &formal.form {
            Form::Opaque(what) => Some((name, what.as_str())),
            _ => None,
        });
        // A block cannot be read, so its call shows only in the text.
        let enqueues = self.trace.enqueues
            || (self.trace.is_partial && self.source.words.contains("enqueue_kernel"));
        Err(match opaque {
            Some((name, "pipe")) => {
                format!("`{name}` is a pipe, and cltune does not support pipes")
            }
            Some((_, "queue_t")) | None if enqueues || opaque.is_some() => {
                "it enqueues kernels itself, and cltune does not support device-side enqueue".into()
            }
            Some((name, what)) => {
                format!("`{name}` has the type {what}, whose content is not known")
            }
            None if self.trace.follows_stored_pointer => {
                "it follows pointers that are stored in a \
                buffer, and cltune does not support shared virtual memory"
                    .into()
            }
            None => return Ok(()),
        })
    }

    fn edit(&mut self, what: impl Into<String>) {
        let what = what.into();
        self.draft.gaps.push(what.clone());
        self.draft.edits.push(what);
    }

    /// An edit that a trial would settle.
    fn doubt(&mut self, what: String) {
        if self.guesses.trial == Trial::None {
            self.edit(what);
        }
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
            && !self.source.given.parameters.contains_key(name)
            && !self.shapes_a_struct(name)
            && self.macro_default(name).is_none_or(|default| default > 16)
            && self.trace.macros.contains(name)
            && self
                .trace
                .accesses
                .iter()
                .flat_map(Access::polys)
                .any(|it| self.trace.roots(it).contains(&atom))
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
            || self.source.build.defines.contains_key(&name)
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
                let pitch = self.pitches.get(name).map(|row| self.value(row));
                let known = self.values.get(name).copied().or_else(|| self.macro_default(name));
                pitch.or(known).unwrap_or_else(|| match self.is_large(name) {
                    true => TYPICAL_SIZE,
                    false => self.small_value(name),
                })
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
