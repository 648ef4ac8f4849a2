//! What is swept, what is held, and the constraints between them.

use super::{Guess, names};
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::draft::program::Overridable;
use crate::spec::element::ElementType;
use crate::text::toml::{self, Line, Value};
use std::collections::BTreeSet;

/// By the number of axes, and then by axis.
const LOCAL_SIZES: [&[&[i64]]; 3] = [
    &[&[8, 16, 32, 64, 128, 256, 512, 1024]],
    &[&[4, 8, 16, 32, 64, 128, 256], &[1, 2, 4, 8, 16, 32]],
    &[&[4, 8, 16, 32, 64], &[1, 2, 4, 8], &[1, 2, 4]],
];
/// On each axis, by the number of axes, where the driver may not choose.
const USUAL_LOCAL_SIZE: [i64; 3] = [256, 16, 4];
const LARGEST_GROUP: i64 = 1024;
const TURNS: [i64; 5] = [1, 4, 16, 64, 256];

impl Guess<'_> {
    pub(super) fn write_parameters(&mut self) {
        // An application owns its buffers, so no config may change their length or content.
        let fixed = self.buffers.values().flat_map(|buffer| [&buffer.len, &buffer.range]);
        let mut held: BTreeSet<String> = fixed.flat_map(Poly::names).collect();
        let locals: Vec<String> = self.axes.iter().flat_map(|axis| axis.local.names()).collect();
        let by_length =
            self.buffers.iter().find(|(_, b)| b.len.names().any(|n| locals.contains(&n)));
        let by_length = by_length.map(|(&place, _)| &*self.formals[place].0);
        if let Some(buffer) = self.result_by_group().or(by_length).filter(|_| !locals.is_empty()) {
            let is_it = |&place: &usize| self.formals[place].0 == buffer && self.holds_parts(place);
            let remedy = match self.buffers.keys().any(is_it) {
                true => format!(
                    "If you only want the total of its elements, give it `total = \"{}\"` in the spec",
                    self.total().name()
                ),
                false => format!(
                    "To sweep it, make `{buffer}` \"scratch\" and add a launch that finishes the result"
                ),
            };
            self.draft.notes.push(format!(
                "`{buffer}` changes with the local size, so that is not swept. {remedy}"
            ));
            held.extend(locals);
        }
        self.write_local_sizes(&held);
        self.write_macros(&held);
        self.write_multiples();
        self.write_types();
        if self.trace.dimensions == 0 {
            let note = "the kernel never asks for its ID, so it runs as a single work-item";
            self.draft.notes.push(note.into());
        }
    }

    fn add_parameter(&mut self, name: &str, values: &[i64], baseline: i64, why: &str) {
        self.values.insert(name.into(), baseline);
        self.draft
            .parameters
            .push(Line::pair(name, Value::from_iter(values.iter().copied())).above(why));
        let why = "guess: what your program runs today; speed-ups are measured against it";
        self.draft.baseline.push(Line::pair(name, baseline).above(why));
    }

    fn write_local_sizes(&mut self, held: &BTreeSet<String>) {
        let (dimensions, limits) = (self.axes.len(), self.array_limits());
        let may_be_left = self.axes.iter().any(|axis| axis.may_be_left);
        let own: Vec<(usize, String)> = (0..dimensions)
            .filter_map(|axis| Some((axis, self.axes[axis].parameter.clone()?)))
            .collect();
        let mut usual = if may_be_left { 0 } else { USUAL_LOCAL_SIZE[dimensions - 1] };
        loop {
            self.values.extend(own.iter().map(|(_, name)| (name.clone(), usual)));
            if usual <= 1 || limits.iter().all(|(needs, has)| self.value(needs) <= self.value(has))
            {
                break;
            }
            usual /= 2;
        }
        for (axis, name) in &own {
            if held.contains(name) {
                let why = "guess: the local size that your program uses";
                self.draft.derived.push(Line::pair(name, usual).above(why));
                continue;
            }
            let mut values =
                BTreeSet::from_iter(LOCAL_SIZES[dimensions - 1][*axis].iter().copied());
            values.insert(usual);
            let why = match may_be_left {
                true => "the local size; 0 leaves it to the driver",
                false => {
                    "guess: the kernel sees its group, but gives one result for any local size"
                }
            };
            self.add_parameter(name, &Vec::from_iter(values), usual, why);
        }
        for pair in own.windows(2).filter(|_| may_be_left) {
            let rule = format!("({} == 0) == ({} == 0)", pair[0].1, pair[1].1);
            self.constrain(rule, "the driver chooses on every axis or on none");
        }
        let group = self.axes.iter().fold(1.into(), |all: Poly, axis| &all * &axis.local);
        if dimensions > 1 && group.names().any(|name| !held.contains(&name)) {
            self.constrain(format!("{group} <= {LARGEST_GROUP}"), "few devices have larger groups");
        }
        for (needs, has) in &limits {
            if !limits.iter().any(|(more, same)| {
                same == has && more != needs && self.value(more) > self.value(needs)
            }) {
                self.constrain(
                    format!("{needs} <= {has}"),
                    "a local array must hold the group's data",
                );
            }
        }
        for name in self.axes.iter().filter_map(|axis| axis.turns.clone()).collect::<Vec<_>>() {
            let why = "the turns that a work-item makes of the loop that strides over the launch";
            match held.contains(&name) {
                true => self
                    .draft
                    .derived
                    .push(Line::pair(&name, TURNS[2]).above(format!("guess: {why}"))),
                false => self.add_parameter(&name, &TURNS, 1, why),
            }
        }
    }

    fn write_macros(&mut self, held: &BTreeSet<String>) {
        let (macros, overridable) = (&self.program.findings, &self.program.overridable);
        let integers = overridable.keys().filter(|name| self.macro_default(name).is_some());
        let is_used = |name: &String| {
            self.trace.macros.contains(name)
                || macros.structural.contains_key(name)
                || macros.unrolling.contains(name)
        };
        let is_sound = self.draft.edits.is_empty();
        let integers: Vec<&String> = integers.chain(&self.source.undefined).collect();
        let choices: Vec<_> = integers
            .into_iter()
            .filter(|name| {
                !self.is_size_macro(name)
                    && (is_used(name) || self.source.undefined.contains(*name))
            })
            .map(|name| (name, self.choices(name).filter(|_| is_sound && !held.contains(name))))
            .collect();
        for (name, choices) in choices {
            let default = self.baseline_of(name);
            if self.source.undefined.contains(name)
                && self.trace.macros.contains(name)
                && choices.is_none()
            {
                self.edit(format!(
                    "nothing defines `{name}`: give it the value that your program does"
                ));
            }
            match choices {
                Some((values, why)) => {
                    self.add_parameter(name, &Vec::from_iter(values), default, why)
                }
                None if held.contains(name) => {
                    let why =
                        "not swept, since the length or the content of a buffer depends on it";
                    self.draft.defines.push(Line::pair(name, default).above(why));
                }
                None => {
                    let why = "guess: not swept, since it may change the result or the launch";
                    self.add_parameter(name, &[default], default, why);
                }
            }
        }
        for (name, default) in overridable {
            if let Overridable::Tokens(tokens) = default {
                let line = Line::pair(name, Value::from_iter([tokens]));
                let why = format!("also overridable: {}", line.text);
                self.draft.parameters.push(Line::comment(why));
            }
        }
        for name in macros.flags.iter().filter(|name| !self.is_macro(name)).collect::<Vec<_>>() {
            let why = format!("guess: `{name}`, which an `#ifdef` asks for, is not defined");
            self.draft.defines.push(Line::comment(why));
        }
    }

    /// Untuned, a work-item's share is one element, unless the source gives a default.
    fn baseline_of(&self, name: &str) -> i64 {
        let is_share = self
            .axes
            .iter()
            .any(|axis| !axis.counts_groups && axis.share.has(&Atom::Name(name.into())));
        if is_share && self.source.undefined.contains(name) {
            1
        } else {
            self.value(&Poly::name(name))
        }
    }

    /// The values to try for a macro that should leave the result as it is, and why it should.
    fn choices(&self, name: &str) -> Option<(BTreeSet<i64>, &'static str)> {
        let (atom, macros) = (Atom::Name(name.into()), &self.program.findings);
        let default = self.baseline_of(name);
        let is_in_result = self.accesses().iter().any(|access| access.sources.contains(&atom));
        let around =
            [default / 4, default / 2, default.saturating_mul(2), default.saturating_mul(4)];
        let (values, why): (Vec<i64>, _) = match macros.structural.get(name) {
            _ if self.axes.iter().any(|axis| axis.local == Poly::name(name)) => {
                let values = if self.axes.len() == 1 { LOCAL_SIZES[0][0] } else { &[4, 8, 16, 32] };
                (values.into(), "guess: it sets the local size")
            }
            _ if self.axes.iter().any(|axis| axis.share.has(&atom) || axis.local.has(&atom)) => (
                vec![1, 2, 4, 8, 16, 32],
                "guess: it sets a work-item's share, and `global` follows it",
            ),
            _ if macros.unrolling.contains(name) => (vec![1, 2, 4, 8], "it unrolls a loop"),
            _ if is_in_result => return None,
            Some(numbers) if !self.trace.macros.contains(name) => {
                let switch = if default <= 1 { vec![0, 1] } else { Vec::new() };
                let values = numbers.iter().copied().take(8).chain(switch).collect();
                (
                    values,
                    "guess: it chooses between ways to one result; a sweep rejects any other result",
                )
            }
            _ if names::is_tuning(name) && self.trace.macros.contains(name) => (
                around.into_iter().filter(|value| *value > 0).collect(),
                "guess: by its name, it only cuts up the work",
            ),
            _ => return None,
        };
        // Another branch of the source may need another launch.
        let is_safe = |value: &i64| {
            *value == default
                || !macros.structural.contains_key(name)
                || self.is_same_with(name, *value)
        };
        let values: BTreeSet<i64> = values.into_iter().chain([default]).filter(is_safe).collect();
        (values.len() > 1).then_some((values, why))
    }

    fn write_multiples(&mut self) {
        let mut rules = Vec::new();
        for axis in self.axes.iter().filter(|axis| !axis.is_checked) {
            rules.push((axis.extent.clone(), axis.share.clone(), false));
            if !axis.counts_groups {
                rules.push((axis.count(), axis.local.clone(), axis.may_be_left));
            }
        }
        rules.extend(
            self.multiples.iter().map(|(whole, part)| (whole.clone(), part.clone(), false)),
        );
        // A loop to `n / TILE` drops the rest.
        let facts = self.trace.accesses.iter().flat_map(|access| &access.facts);
        let locals = self.axes.iter().map(|axis| &axis.local);
        for atom in facts.chain(locals).flat_map(Poly::factors) {
            if let Atom::Apply(Operation::Floor, operands) = atom {
                let [whole, part] = [&operands[0], &operands[1]].map(|poly| self.resolved(poly));
                let is_known =
                    |name: String| self.values.contains_key(&name) || self.is_macro(&name);
                let is_plain =
                    whole.is_one_term() && whole.complexity() <= 1 && whole.names().all(is_known);
                if is_plain && self.has_setting(&part) && part.names().all(is_known) {
                    rules.push((whole, part, false));
                }
            }
        }
        for (whole, part, may_be_zero) in rules {
            if whole.exactly(&part).is_none() {
                let unless = if may_be_zero { format!("{part} == 0 or ") } else { String::new() };
                let rule = format!("{unless}{} % {} == 0", whole.bracketed(), part.bracketed());
                self.constrain(rule, "no bounds check was found that would allow a remainder");
            }
        }
    }

    fn write_types(&mut self) {
        for (name, default) in &self.program.overridable {
            let Overridable::Type(default) = default else { continue };
            let other = match default {
                ElementType::F32 => Some(ElementType::F64),
                ElementType::F64 => Some(ElementType::F32),
                _ => None,
            };
            let allowed = Value::from_iter([*default].into_iter().chain(other).map(toml::string));
            let why = "the source's default comes first; --type picks another";
            self.draft.types.push(Line::pair(name, allowed).above(why));
        }
        for name in &self.program.findings.undefined_types {
            if !self.source.words.contains(name) {
                self.edit(format!("the type `{name}` is pasted together from macros that nothing defines: give each \
    a default under `#ifndef` in the source, and draft again"));
            }
            self.draft
                .notes
                .push(format!("nothing defines the type `{name}`, so it is taken for float"));
            self.draft.gaps.push(format!("nothing defines the type `{name}`"));
            let why = "guess: your program defines this type when it builds the kernel";
            self.draft.types.push(Line::pair(name, Value::from_iter(["f32", "f64"])).above(why));
        }
    }
}
