//! `[args]` and the launch.

use super::Guess;
use crate::compiler::draft::Trial;
use crate::compiler::draft::layout::{COMPONENTS, Form, Layout};
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::spelling::{part_name, spelt};
use crate::compiler::draft::trace::Usage;
use crate::spec::Total;
use crate::text::toml::{self, Line, inline_table};

/// Neither 0 nor 1, which would hide a mistake, and in the domain of most functions.
const FLOAT: f64 = 0.5;
const TOTAL: &str = "If your program only takes the \"sum\", \"min\" or \"max\" of these elements, use \
    the next line instead. Rewriting may then choose the local size and the number of passes";

impl Guess<'_> {
    pub(super) fn write_arguments(&mut self) {
        let mut passed = Vec::new();
        for (place, (name, formal)) in self.formals.iter().enumerate() {
            if !self.scratch.contains_key(&place) {
                self.write_struct(formal);
            }
            passed.push(match self.scratch.get(&place) {
                Some(bytes) => inline_table([("local", scaled(bytes, formal).into())]),
                None if formal.is_pointer => self.write_buffer(place),
                None if formal.is_image() => self.write_image(place),
                None if formal.form == Form::Sampler => self.write_sampler(name),
                None => self.write_value(place),
            });
        }
        let why = match (
            self.axes.iter().all(|a| a.is_checked),
            self.axes.iter().any(|a| a.counts_groups),
        ) {
            _ if self.trace.dimensions == 0 => "guess: one work-item does all the work",
            (_, true) => "guess: a whole group works on each part",
            (true, _) => {
                "guess: the work-items run to the kernel's bounds check, which stops spare ones"
            }
            _ => {
                "guess: one work-item for each element. With no bounds check, there must be no more"
            }
        };
        let global =
            toml::Value::from_iter(self.axes.iter().map(|axis| toml::string(axis.global())));
        let local = toml::Value::from_iter(self.axes.iter().map(|axis| toml::string(&axis.local)));
        let needs_local =
            self.trace.dimensions > 0 && self.axes.iter().any(|a| a.parameter.is_none());
        let why_local = match self.trace.required_group.is_empty() {
            _ if !needs_local => "",
            true => "guess: the kernel's indices or local arrays are made for this group",
            false => "as `reqd_work_group_size` demands",
        };
        let why_args =
            if self.scratch.is_empty() { "" } else { "guess: the bytes of local memory" };
        self.draft.launch = vec![
            Line::pair("kernel", &self.draft.kernel),
            Line::pair("global", global).above(why),
            Line::pair("local", local).above(why_local),
        ];
        let offsets = &self.givens.offsets[..self.axes.len()];
        self.draft.launch.extend(offsets.iter().any(|first| !first.is(0)).then(|| {
            let why =
                "guess: with no offset, the first work-items would reach before a buffer's start";
            Line::pair("offset", toml::Value::from_iter(offsets.iter().map(Poly::constant)))
                .above(why)
        }));
        self.draft.launch.push(Line::pair("args", toml::Value::from_iter(passed)).above(why_args));
        self.draft.unsettled.is_unchecked =
            self.axes.iter().any(|axis| !axis.is_checked && !axis.extent.is(1));
        self.draft.unsettled.may_have_offset = self.may_have_offset();
    }

    fn write_buffer(&mut self, place: usize) -> toml::Value {
        let ((name, formal), buffer) = (&self.formals[place], &self.buffers[&place]);
        let mut why = vec![match (buffer.is_bounded, self.uses(place).next().is_some()) {
            (true, _) => "guess: `len` is as far as the kernel reaches".to_owned(),
            (_, false) => "guess: the kernel does not use it".into(),
            _ if self.guesses.trial == Trial::Passed => "guess: `len` was enough in a trial".into(),
            _ => "EDIT: `len` is a placeholder".into(),
        }];
        if formal.is_flat() && formal.lanes() > 1 {
            why.push(format!("a vector takes {} elements", formal.lanes()));
        }
        let mut keys = vec![
            ("type", formal.unit_type().into()),
            ("len", toml::string(&buffer.len)),
            ("role", buffer.role.into()),
        ];
        let is_any_order = buffer.is_any_order && buffer.role != "in";
        if buffer.role != "out" {
            let (init, reasons) = self.init(place);
            keys.extend(init.map(|init| ("init", init)));
            why.extend(reasons.into_iter().map(String::from));
        }
        if is_any_order {
            keys.push(("any_order", true.into()));
            why.push("atomics decide its order".into());
        }
        self.draft.args.push(Line::pair(name, inline_table(keys.clone())).above(why.join("; ")));
        if self.holds_parts(place) && !is_any_order {
            keys.push(("total", self.total().name().into()));
            let offer = Line::verbatim(format!("# {}", Line::pair(name, inline_table(keys)).text));
            self.draft.args.push(offer.above(TOTAL));
        }
        self.note_unsettled(place);
        name.into()
    }

    /// A buffer's `init` unless the default will do, and the reasons for it.
    fn init(&self, place: usize) -> (Option<toml::Value>, Vec<&'static str>) {
        let formal = &self.formals[place].1;
        let settings = "the kernel takes it for settings, such as the size of its data";
        let setting = |part: &str| {
            let name = part_name(self.formals, place, part);
            self.trace.settings.contains(&name).then(|| self.integer(&name))
        };
        if formal.form == Form::Scalar && self.givens.settings.contains(&place) {
            let each = (0..self.value(&self.buffers[&place].len)).rev();
            let each = each.filter_map(|index| Some((index, setting(&index.to_string())?)));
            let text = each.fold(String::new(), |rest, (index, value)| match &*rest {
                "" => value.to_string(),
                _ => format!("{value} if i == {index} else {rest}"),
            });
            if !text.is_empty() {
                return (Some(inline_table([("expr", text.into())])), vec![settings]);
            }
        }
        let (mut fields, mut reasons) = (Vec::new(), Vec::new());
        for (path, number) in formal.numbers("") {
            let is_float = number.element.is_float();
            // A narrow field beside a wide one could not hold its indices.
            let holds = is_float || number.element.size() >= formal.element.size().min(4);
            let content = match setting(&path) {
                Some(value) => Some((inline_table([("expr", toml::string(value))]), settings)),
                None => self
                    .content(place, is_float)
                    .filter(|_| holds)
                    .map(|(init, why)| (init.to_toml(), why)),
            };
            let Some((init, why)) = content else { continue };
            reasons.extend((!reasons.contains(&why)).then_some(why));
            fields.push((path, init));
        }
        let init = match formal.as_struct() {
            Some(_) if !fields.is_empty() => {
                let fields = fields.iter().map(|(path, init)| (path.as_str(), init.clone()));
                Some(inline_table([("fields", inline_table(fields))]))
            }
            _ => fields.pop().map(|(_, init)| init),
        };
        (init, reasons)
    }

    fn note_unsettled(&mut self, place: usize) {
        let ((name, formal), role) = (&self.formals[place], self.buffers[&place].role);
        let (is_used, is_read_only) = (self.uses(place).next().is_some(), self.is_read_only(place));
        let (accesses, range) = (&self.trace.accesses, Atom::Range(place));
        let mut polys = accesses.iter().flat_map(|access| access.polys());
        let steers = polys.any(|poly| self.trace.roots(poly).contains(&range));
        let has_atomics =
            accesses.iter().any(|it| [Usage::Tally, Usage::Atomic].contains(&it.usage));
        let (open, only_if) =
            (&mut self.draft.unsettled, |holds: bool| holds.then(|| name.clone()));
        let is_data = role != "out" && !self.givens.settings.contains(&place);
        if is_used || self.trace.is_partial {
            open.buffers.push(name.clone());
            open.writable.extend(only_if(role == "out" || (role == "in" && !is_read_only)));
            open.unordered.extend(only_if(role != "in" && has_atomics));
            open.indices.extend(only_if(is_data && steers && !formal.element.is_float()));
            open.tested.extend(only_if(is_data && (steers || self.trace.is_partial)));
            for is_float in [true, false] {
                let has = formal.numbers("").iter().any(|it| it.1.element.is_float() == is_float);
                open.inputs.extend(only_if(is_data && has).map(|name| (name, is_float)));
            }
        }
    }

    /// What the user most likely makes of the parts that the groups leave.
    pub(super) fn total(&self) -> Total {
        self.trace.join.unwrap_or(Total::Sum)
    }

    /// What is passed for one of the integers.
    fn integer(&self, name: &str) -> Poly {
        match self.values.contains_key(name) || self.pitches.contains_key(name) {
            true => self.passed.get(name).cloned().unwrap_or_else(|| Poly::name(name)),
            false => self.small_value(name).min(100).into(),
        }
    }

    /// A scalar, a vector or a struct. One that holds a size has no name, so that nothing replaces it.
    fn write_value(&mut self, place: usize) -> toml::Value {
        let (name, formal) = &self.formals[place];
        let part = |part: &str| part_name(self.formals, place, part);
        let float = self.guesses.floats.get(name).copied().unwrap_or(FLOAT);
        let mut has_size = false;
        let mut integer = |name: &str| {
            let value = self.integer(name);
            has_size |= value.number().is_none();
            value.number().map_or_else(|| toml::string(value), Into::into)
        };
        let value = match &formal.form {
            Form::Struct(_) => {
                let numbers = formal.numbers("");
                inline_table(numbers.iter().map(|(path, number)| match number.element.is_float() {
                    true => (path.as_str(), float.into()),
                    false => (path.as_str(), integer(&part(path))),
                }))
            }
            _ if formal.element.is_float() => float.into(),
            &Form::Vector(lanes @ ..=4) => toml::Value::from_iter(
                COMPONENTS[..lanes as usize].iter().map(|lane| integer(&part(lane))),
            ),
            _ => integer(&spelt(name)),
        };
        let has_float = formal.numbers("").iter().any(|(_, number)| number.element.is_float());
        self.draft.unsettled.floats.extend(has_float.then(|| name.into()));
        if has_size {
            return inline_table([(&*formal.item_type(), value)]);
        }
        let keys = [("type", formal.item_type().into()), ("value", value)];
        self.draft.args.push(Line::pair(name, inline_table(keys)).above("guess: any value"));
        name.into()
    }
}

/// Bytes that follow the element type, where `--type` may change that.
fn scaled(bytes: &Poly, formal: &Layout) -> String {
    match formal.chosen_by.as_ref().zip(bytes.exactly(&formal.unit_bytes().into())) {
        Some(((name, _), count)) => format!("{} * sizeof({name})", count.bracketed()),
        None => bytes.to_string(),
    }
}
