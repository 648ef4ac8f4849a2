//! `[args]` and the launch.

use super::{Guess, names};
use crate::compiler::draft::Line;
use crate::compiler::draft::poly::Poly;
use crate::compiler::draft::read::{Form, Type, spelt};
use crate::compiler::draft::write::{list, quoted};
use crate::spec::expr::Value;
use crate::spec::scalar::Scalar;

/// Neither 0 nor 1, which would hide a mistake, and in the domain of most functions.
const FLOAT: f64 = 0.5;

impl Guess<'_> {
    pub(super) fn write_arguments(&mut self) {
        let mut passed = Vec::new();
        for (place, (name, formal)) in self.formals.iter().enumerate() {
            passed.push(match self.scratch.get(&place) {
                Some(bytes) => format!("{{ local = {} }}", quoted(scaled(bytes, formal))),
                None if formal.is_pointer => self.write_buffer(place),
                None => self.write_scalar(name, formal),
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
        let global = list(self.axes.iter().map(|axis| quoted(axis.global())));
        let local = list(self.axes.iter().map(|axis| quoted(&axis.local)));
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
            Line::new(format!("kernel = {}", quoted(&self.draft.kernel)), ""),
            Line::new(format!("global = {global}"), why),
            Line::new(format!("local = {local}"), why_local),
            Line::new(format!("args = {}", list(passed)), why_args),
        ];
    }

    fn write_buffer(&mut self, place: usize) -> String {
        let ((name, formal), buffer) = (&self.formals[place], &self.buffers[&place]);
        let mut why =
            vec![
                match (buffer.is_bounded, self.trace.accesses.iter().any(|a| a.argument == place)) {
                    (true, _) => "guess: `len` is as far as the kernel reaches".to_owned(),
                    (false, true) => "EDIT: `len` is a placeholder".into(),
                    (false, false) => "guess: the kernel does not use it".into(),
                },
            ];
        let lanes = formal.bytes / formal.element_bytes();
        match formal.form {
            Form::Vector(3) => why.push("a vector of 3 takes 4 elements".into()),
            Form::Vector(_) => why.push(format!("a vector takes {lanes} elements")),
            Form::Struct | Form::Mixed => why.push(format!("a struct takes {lanes} elements")),
            _ => {}
        }
        why.extend(buffer.init.iter().map(|(_, why)| (*why).into()));
        let init =
            buffer.init.as_ref().map_or(String::new(), |(init, _)| format!(", init = {init}"));
        let (element, len, role) = (element(formal), quoted(&buffer.len), buffer.role);
        let text =
            format!("{name} = {{ type = \"{element}\", len = {len}, role = \"{role}\"{init} }}");
        self.draft.args.push(Line::new(text, why.join("; ")));
        if formal.form == Form::Mixed {
            self.edit(format!(
                "`{name}` holds structs of mixed types, which are given as bytes and compared \
                 exactly: if it is an input, put real data in a .npy file and name that in its `init`"
            ));
        }
        quoted(name)
    }

    fn write_scalar(&mut self, name: &str, formal: &Type) -> String {
        let is_size = |name: &str| self.values.contains_key(name);
        let small = names::small_value(name);
        let (element, value, why) = match formal.form {
            Form::Scalar if formal.is_countable() && is_size(&spelt(name)) => {
                return format!("{{ {} = \"{}\" }}", element(formal), spelt(name));
            }
            Form::Scalar if formal.element.is_float() => {
                (element(formal), FLOAT.to_string(), "guess: any value")
            }
            Form::Scalar => (element(formal), small.min(100).to_string(), "guess: any value"),
            _ if formal.is_countable() => {
                let [x, y] = ["x", "y"].map(|part| format!("{name}_{part}"));
                let [x, y] =
                    [x, y].map(|part| if is_size(&part) { part } else { small.to_string() });
                (
                    "u64".into(),
                    quoted(format!("{x} + ({y} << 32)")),
                    "guess: two integers, packed in one",
                )
            }
            Form::Vector(_) | Form::Struct if [2, 4, 8].contains(&formal.bytes) => {
                let one =
                    if formal.element.is_float() { Value::Float(FLOAT) } else { Value::Int(3) };
                let bits = Scalar::convert(formal.element, &one).map_or(0, |scalar| scalar.bits());
                let shifts = (0..8 * formal.bytes).step_by(8 * formal.element.size());
                let packed = shifts.fold(0, |all, shift| all | bits << shift);
                let why = "guess: the bits of all its components, packed in one integer";
                (format!("u{}", 8 * formal.bytes), format!("{packed:#x}"), why)
            }
            _ => {
                self.edit(format!(
                    "a spec cannot pass `{name}`, which has {} bytes in several parts: make it \
                     scalars or a `constant` pointer in the kernel, and draft again",
                    formal.bytes
                ));
                (element(formal), "0".into(), "EDIT: a placeholder, which the driver will refuse")
            }
        };
        self.draft
            .args
            .push(Line::new(format!("{name} = {{ type = \"{element}\", value = {value} }}"), why));
        quoted(name)
    }
}

fn element(formal: &Type) -> String {
    formal.chosen_by.clone().unwrap_or_else(|| formal.element.to_string())
}

/// Bytes that follow the element type, where `--type` may change that.
fn scaled(bytes: &Poly, formal: &Type) -> String {
    match formal.chosen_by.as_ref().zip(bytes.exactly(&formal.element_bytes().into())) {
        Some((name, count)) => format!("{} * sizeof({name})", count.bracketed()),
        None => bytes.to_string(),
    }
}
