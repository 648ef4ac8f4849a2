//! The macros that a build may set: which are swept, which are held, and which are types.

use super::parameters::LOCAL_SIZES;
use super::{Guess, names};
use crate::compiler::draft::Trial;
use crate::compiler::draft::build::{count, fits_a_table};
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::program::Overridable;
use crate::spec::element::ElementType;
use crate::spec::number_type::NumberType;
use crate::text::toml::{self, Line, Value};
use std::collections::BTreeSet;

const GIVEN: &str = "as -D gives it";

impl Guess<'_> {
    pub(super) fn write_macros(&mut self, held: &BTreeSet<String>) {
        let (findings, given) = (&self.program.findings, &self.source.given);
        let integers =
            self.program.overridable.keys().filter(|name| self.macro_default(name).is_some());
        let integers: BTreeSet<&String> = integers.chain(&self.source.undefined).collect();
        let is_sound = self.draft.edits.is_empty();
        let integers =
            Vec::from_iter(integers.into_iter().filter(|name| !self.is_size_macro(name)));
        let baselines =
            Vec::from_iter(integers.iter().map(|&name| (name.clone(), self.baseline_of(name))));
        self.values.extend(baselines);
        let mut rescaled = None;
        for name in integers {
            let (default, is_undefined) = (self.values[name], self.source.undefined.contains(name));
            let is_needed = self.trace.macros.contains(name) || self.shapes_a_struct(name);
            let is_used =
                is_needed || self.is_structural(name) || findings.unrolling.contains(name);
            let is_held = held.contains(name) || self.shapes_a_struct(name);
            let choices = match given.counts(name) {
                Some(asked) => Some((asked, "")).filter(|_| is_used),
                None => self.choices(name).filter(|_| is_used && is_sound && !is_held),
            };
            let choices = choices.and_then(|(values, why)| {
                let values = self.safe_values(name, values, &mut rescaled);
                (values.len() > 1 || why.is_empty()).then_some((values, why))
            });
            if is_undefined && is_needed && choices.is_none() {
                self.edit(format!(
                    "nothing defines `{name}`: give your program's value with `-D {name}=VALUE`"
                ));
            }
            let is_held =
                is_held || self.buffers.values().any(|it| it.len.has(&Atom::Name(name.clone())));
            let fixed = |why| Line::pair(name, default).above(why);
            match choices {
                Some((values, why)) => {
                    self.add_parameter(name, &Vec::from_iter(values), default, why)
                }
                None if is_held => self.draft.defines.push(fixed(
                    "not swept, since the length or the content of a buffer depends on it",
                )),
                None if self.source.build.defines.contains_key(name) && !is_undefined => {
                    self.draft.defines.push(fixed(GIVEN))
                }
                None if is_used || is_undefined => {
                    let why = "guess: not swept, since it may change the result or the launch; --param sweeps it";
                    self.add_parameter(name, &[default], default, why);
                }
                None => {}
            }
        }
        rescaled.into_iter().for_each(|name| self.rescale(&name));
        self.write_other_macros();
    }

    /// Those that are not integers, or that the source never reaches.
    fn write_other_macros(&mut self) {
        let (overridable, given) = (&self.program.overridable, &self.source.given);
        for (name, tokens) in
            self.source.build.defines.iter().filter(|(name, _)| fits_a_table(name))
        {
            let is_own = self.axes.iter().any(|axis| axis.own_parameters().any(|own| own == name));
            match given.parameters.get(name).filter(|_| given.counts(name).is_none()) {
                Some(values) => {
                    self.draft
                        .parameters
                        .push(Line::pair(name, Value::from_iter(values)).above("as --param asks"));
                    self.draft.baseline.push(Line::pair(name, tokens));
                }
                None if overridable.contains_key(name) || is_own => {}
                None => {
                    let why = if self.guesses.macros.contains_key(name) {
                        "guess: it builds with this"
                    } else {
                        GIVEN
                    };
                    self.draft.defines.push(Line::pair(name, expression(tokens)).above(why));
                }
            }
        }
        for (name, default) in overridable {
            if let Overridable::Tokens(tokens) = default {
                let line = Line::pair(name, Value::from_iter([tokens]));
                self.draft
                    .parameters
                    .push(Line::comment(format!("also overridable: {}", line.text)));
            }
        }
        let findings = &self.program.findings;
        for name in findings.flags.iter().filter(|name| !self.is_macro(name)).collect::<Vec<_>>() {
            let why = format!("guess: `{name}`, which an `#ifdef` asks for, is not defined");
            self.draft.defines.push(Line::comment(why));
        }
        let is_unset = |name: &&String| {
            self.macro_default(name) == Some(0) && !given.defines.contains_key(*name)
        };
        let flags = findings.flags.iter().chain(findings.structural.keys().filter(is_unset));
        self.draft.unsettled.flags = flags.cloned().collect();
        self.draft.unsettled.missing = findings.unknown_functions.iter().cloned().collect();
    }

    pub(super) fn is_structural(&self, name: &str) -> bool {
        self.program.findings.structural.contains_key(name)
    }

    /// Untuned, a work-item's share is one element, unless the source gives a default.
    fn baseline_of(&self, name: &str) -> i64 {
        let atom = Atom::Name(name.into());
        let is_share = self.axes.iter().any(|axis| !axis.counts_groups && axis.share.has(&atom));
        match is_share && self.source.undefined.contains(name) && !self.values.contains_key(name) {
            true => 1,
            false => self.value(&Poly::name(name)),
        }
    }

    /// The values to try for a macro that should leave the result as it is, and why it should.
    fn choices(&self, name: &str) -> Option<(Vec<i64>, &'static str)> {
        let (atom, findings) = (Atom::Name(name.into()), &self.program.findings);
        let (default, numbers) = (self.values[name], findings.structural.get(name));
        let is_in_result = self.accesses().iter().any(|access| access.sources.contains(&atom));
        let is_in_length = self.buffers.keys().any(|&place| self.changes_length(name, place));
        let around =
            [default / 4, default / 2, default.saturating_mul(2), default.saturating_mul(4)];
        let around = around.into_iter().filter(|value| *value > 0);
        // A width that the host passes is as often the number of channels.
        let is_open = names::is_tuning(name) || !self.source.given.defines.contains_key(name);
        let is_value = self.trace.macros.contains(name);
        let widths =
            if is_open && numbers.is_some() { self.vector_widths(name) } else { Vec::new() };
        Some(match numbers {
            _ if self.axes.iter().any(|axis| axis.local == Poly::name(name)) => {
                let values = if self.axes.len() == 1 { LOCAL_SIZES[0][0] } else { &[4, 8, 16, 32] };
                (values.into(), "guess: it sets the local size")
            }
            _ if self.axes.iter().any(|axis| axis.share.has(&atom) || axis.local.has(&atom)) => (
                if default > 16 { around.collect() } else { vec![1, 2, 4, 8, 16, 32] },
                "guess: it sets a work-item's share, and `global` follows it",
            ),
            // As a loop's end too, it may be a number of iterations.
            _ if findings.unrolling.contains(name) && (!is_value || names::is_tuning(name)) => {
                (vec![1, 2, 4, 8], "it unrolls a loop")
            }
            Some(_) if !widths.is_empty() => {
                (widths, "guess: it sets the width of vectors, and `global` follows it")
            }
            _ if is_in_result => return None,
            // Another `#if` may choose what to compute, in a way that no test data shows.
            Some(numbers) if names::is_tuning(name) => {
                let switch = if default <= 1 && !is_value { vec![0, 1] } else { Vec::new() };
                (
                    numbers
                        .iter()
                        .copied()
                        .take(8)
                        .chain(switch)
                        .filter(|it| !is_value || *it > 0)
                        .collect(),
                    "guess: by its name, it chooses between ways to one result",
                )
            }
            _ if names::is_tuning(name) && is_value && !is_in_length => {
                (around.collect(), "guess: by its name, it only cuts up the work")
            }
            _ => return None,
        })
    }

    pub(super) fn write_types(&mut self) {
        let program = self.program;
        for (name, default) in &program.overridable {
            let &Overridable::Type(default) = default else { continue };
            let is_guessed = self.guesses.macros.contains_key(name);
            match self.source.given.defines.contains_key(name) {
                _ if self.source.given.parameters.contains_key(name) => {}
                true => self
                    .draft
                    .types
                    .push(Line::pair(name, Value::from_iter([default.to_string()])).above(GIVEN)),
                false if is_guessed => self.write_undefined_type(name, default),
                false => self.write_type(
                    name,
                    default,
                    "the source's default comes first; --type picks another",
                ),
            }
        }
        for name in &program.findings.undefined_types {
            if !self.source.words.contains(name) {
                self.edit(format!(
                    "the type `{name}` is pasted together from macros that nothing defines: give \
                     them with -D"
                ));
            }
            self.write_undefined_type(name, ElementType::F32.into());
        }
    }

    fn write_undefined_type(&mut self, name: &str, guess: NumberType) {
        let words =
            format!("nothing defines the type `{name}`, so it is taken for {}", guess.c_name());
        let words = format!("{words}; give your program's with `-D {name}=TYPE`");
        self.draft.gaps.extend((self.guesses.trial != Trial::Passed).then(|| words.clone()));
        self.draft.notes.push(words);
        self.draft.unsettled.types.push(name.into());
        self.write_type(
            name,
            guess,
            "guess: your program defines this type when it builds the kernel",
        );
    }

    fn write_type(&mut self, name: &str, default: NumberType, why: &str) {
        let other = match default.element {
            _ if self.program.fixed_types.contains(name) => None,
            ElementType::F32 => Some(ElementType::F64),
            ElementType::F64 => Some(ElementType::F32),
            _ => None,
        };
        let allowed =
            [default].into_iter().chain(other.map(|element| NumberType { element, ..default }));
        self.draft
            .types
            .push(Line::pair(name, Value::from_iter(allowed.map(toml::string))).above(why));
    }
}

/// An entry of `[defines]` that gives the source these very tokens.
fn expression(tokens: &str) -> Value {
    match count(tokens) {
        Some(number) => i64::from(number).into(),
        None => format!("'{}'", tokens.replace('\\', "\\\\").replace('\'', "\\'")).into(),
    }
}
