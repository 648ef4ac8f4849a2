//! What is swept, what is held, and the constraints between them.

use super::Guess;
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::draft::spelling::is_own_parameter;
use crate::text::toml::{Line, Value};
use std::collections::BTreeSet;

/// By the number of axes, and then by axis.
pub(super) const LOCAL_SIZES: [&[&[i64]]; 3] = [
    &[&[8, 16, 32, 64, 128, 256, 512, 1024]],
    &[&[4, 8, 16, 32, 64, 128, 256], &[1, 2, 4, 8, 16, 32]],
    &[&[4, 8, 16, 32, 64], &[1, 2, 4, 8], &[1, 2, 4]],
];
/// On each axis, by the number of axes, where the driver may not choose.
const USUAL_LOCAL_SIZE: [i64; 3] = [256, 16, 4];
pub(super) const LARGEST_GROUP: i64 = 1024;
pub(super) const ONE_LENGTH: &str = "a buffer has one length for all configs";
const TURNS: [i64; 5] = [1, 4, 16, 64, 256];

impl Guess<'_> {
    pub(super) fn write_parameters(&mut self) {
        // An application owns its buffers, so no config may change their content or their shape.
        let ranges = self.buffers.values().map(|buffer| &buffer.range);
        let shapes = self.images.values().flat_map(|image| &image.shape);
        let mut held: BTreeSet<String> = ranges.chain(shapes).flat_map(Poly::names).collect();
        let locals: Vec<String> = self.axes.iter().flat_map(|axis| axis.local.names()).collect();
        let outputs = self.buffers.iter().filter(|(_, buffer)| buffer.role != "in");
        let changes =
            outputs.flat_map(|(&place, buffer)| buffer.len.names().map(move |name| (place, name)));
        let changes =
            Vec::from_iter(changes.filter(|(place, name)| self.changes_length(name, *place)));
        let by_length =
            changes.iter().find(|(_, name)| locals.contains(name) && !self.is_structural(name));
        let by_length = by_length.map(|&(place, _)| &*self.formals[place].0);
        let is_asked = |name: &String| self.source.given.parameters.contains_key(name);
        held.extend(
            changes.into_iter().map(|(_, name)| name).filter(|name| !self.is_structural(name)),
        );
        if let Some(buffer) =
            self.result_by_group().or(by_length).filter(|_| !locals.iter().all(is_asked))
        {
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
        held.retain(|name| !is_asked(name));
        self.write_local_sizes(&held);
        self.write_macros(&held);
        self.fix_lengths();
        self.write_multiples();
        self.write_types();
        let is_missing = |name: &&String| {
            is_own_parameter(name) && !self.is_parameter(name) && !self.source.words.contains(*name)
        };
        let missing = self.source.given.parameters.keys().filter(is_missing);
        let notes = Vec::from_iter(missing.map(|name| {
            format!("its draft has no parameter `{name}`, so --param does not set it")
        }));
        self.draft.notes.extend(notes);
        if self.trace.dimensions == 0 {
            let note = "the kernel never asks for its ID, so it runs as a single work-item";
            self.draft.notes.push(note.into());
        }
    }

    /// The user's own list comes before `values`.
    pub(super) fn add_parameter(&mut self, name: &str, values: &[i64], baseline: i64, why: &str) {
        let asked = self.source.given.counts(name);
        let is_listed = |asked: &&Vec<i64>| self.is_macro(name) || asked.contains(&baseline);
        let baseline =
            asked.as_ref().filter(|it| !is_listed(it)).map_or(baseline, |asked| asked[0]);
        let (values, why) =
            asked.as_deref().map_or((values, why), |asked| (asked, "as --param asks"));
        if values.iter().any(|value| *value != baseline) {
            self.swept.insert(name.into(), values.iter().copied().collect());
        }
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
        self.draft.unsettled.has_open_group = !own.is_empty() && !may_be_left;
        let usual = self.guesses.local_size.unwrap_or(USUAL_LOCAL_SIZE[dimensions - 1]);
        let mut usual = if may_be_left { 0 } else { usual };
        loop {
            self.values.extend(own.iter().map(|(_, name)| (name.clone(), usual)));
            if usual <= 1
                || own.is_empty()
                || limits.iter().all(|(needs, has)| self.value(needs) <= self.value(has))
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
        if (dimensions > 1 || group.complexity() > 1)
            && group.names().any(|name| !held.contains(&name))
        {
            self.constrain(format!("{group} <= {LARGEST_GROUP}"), "few devices have larger groups");
        }
        // A limit that the source's own values break has been misread.
        let limits = Vec::from_iter(
            limits.iter().filter(|(needs, has)| self.value(needs) <= self.value(has)),
        );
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
        let locals = self.axes.iter().flat_map(|axis| [&axis.local, &axis.extent, &axis.share]);
        for atom in facts.chain(locals).flat_map(Poly::factors) {
            if let Atom::Apply(Operation::Floor, operands) = atom {
                let [whole, part] = [&operands[0], &operands[1]].map(|poly| self.resolved(poly));
                let is_known =
                    |name: String| self.values.contains_key(&name) || self.is_macro(&name);
                let is_plain = whole.is_one_term()
                    && (whole.complexity() <= 1 || self.has_setting(&whole))
                    && whole.names().all(is_known);
                if is_plain && self.has_setting(&part) && part.names().all(is_known) {
                    rules.push((whole, part, false));
                }
            }
        }
        for (whole, part, may_be_zero) in rules {
            let is_misread = !may_be_zero && self.value(&whole) % self.value(&part).max(1) != 0;
            if whole.exactly(&part).is_none()
                && !(is_misread && whole.names().all(|it| self.is_setting(&it)))
            {
                let unless = if may_be_zero { format!("{part} == 0 or ") } else { String::new() };
                let rule = format!("{unless}{} % {} == 0", whole.bracketed(), part.bracketed());
                self.constrain(rule, "nothing was found in the kernel that handles a remainder");
            }
        }
    }

    /// Gives each buffer one length for all configs, since the application owns it.
    fn fix_lengths(&mut self) {
        for place in self.buffers.keys().copied().collect::<Vec<_>>() {
            let (own, is_input) = (&self.buffers[&place].len, self.buffers[&place].role == "in");
            // Each value of such a macro has its own length, and has been compared already.
            let structural =
                own.names().filter(|name| self.is_structural(name) && self.is_parameter(name));
            let len = structural
                .fold(own.clone(), |len, name| len.with(&name, &self.values[&name].into()));
            let mut fixed = len.clone();
            for name in len.names().filter(|name| self.is_setting(name)) {
                let baseline = self.value(&Poly::name(&name));
                // The user has asked for these values, so there must be room for each.
                let asked = self.source.given.counts(&name).into_iter().flatten();
                let each = asked.chain([baseline]).map(|value| fixed.with(&name, &value.into()));
                fixed = each.max_by_key(|len| self.value(len)).unwrap_or(fixed);
            }
            let is_asked = len.names().any(|name| self.source.given.parameters.contains_key(&name));
            if len.names().any(|name| self.swept.contains_key(&name)) {
                let relation = if is_input || is_asked { "<=" } else { "==" };
                self.constrain(format!("{len} {relation} {fixed}"), ONE_LENGTH);
            }
            if self.buffers[&place].len.names().any(|name| self.is_parameter(&name)) {
                self.buffers.entry(place).and_modify(|buffer| buffer.len = fixed);
            }
        }
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.draft.parameters.iter().any(|line| line.text.starts_with(&format!("{name} =")))
    }

    /// Whether a buffer's length changes with a setting, at the default sizes.
    pub(super) fn changes_length(&self, name: &str, place: usize) -> bool {
        let at = |value: i64| self.value(&self.buffers[&place].len.with(name, &value.into()));
        let baseline = self.value(&Poly::name(name)).max(1);
        at(baseline) != at(baseline.saturating_mul(2))
    }
}
