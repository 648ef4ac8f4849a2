//! `[args]` and the launch.

use super::buffers::Init;
use super::{Guess, names};
use crate::compiler::draft::layout::{Form, Layout};
use crate::compiler::draft::poly::Poly;
use crate::compiler::draft::program::spelt;
use crate::spec::Total;
use crate::spec::expr::Value;
use crate::spec::scalar::Scalar;
use crate::text::toml::{self, Line, inline_table};

/// Neither 0 nor 1, which would hide a mistake, and in the domain of most functions.
const FLOAT: f64 = 0.5;
const TOTAL: &str = "If your program only takes the \"sum\", \"min\" or \"max\" of these elements, use \
    the next line instead. Rewriting may then choose the local size and the number of passes";

impl Guess<'_> {
    pub(super) fn write_arguments(&mut self) {
        let mut passed = Vec::new();
        for (place, (name, formal)) in self.formals.iter().enumerate() {
            passed.push(match self.scratch.get(&place) {
                Some(bytes) => inline_table([("local", scaled(bytes, formal).into())]),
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
            Line::pair("args", toml::Value::from_iter(passed)).above(why_args),
        ];
    }

    fn write_buffer(&mut self, place: usize) -> toml::Value {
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
        let mut keys = vec![
            ("type", element(formal).into()),
            ("len", toml::string(&buffer.len)),
            ("role", buffer.role.into()),
        ];
        keys.extend(buffer.init.iter().map(|(content, _)| ("init", init(content))));
        self.draft.args.push(Line::pair(name, inline_table(keys.clone())).above(why.join("; ")));
        if self.holds_parts(place) {
            keys.push(("total", self.total().name().into()));
            let offer = Line::verbatim(format!("# {}", Line::pair(name, inline_table(keys)).text));
            self.draft.args.push(offer.above(TOTAL));
        }
        if formal.form == Form::Mixed {
            self.edit(format!(
                "`{name}` holds structs of mixed types, which are given as bytes and compared \
                 exactly: if it is an input, put real data in a .npy file and name that in its `init`"
            ));
        }
        name.into()
    }

    /// What the user most likely makes of the parts that the groups leave.
    pub(super) fn total(&self) -> Total {
        self.trace.join.unwrap_or(Total::Sum)
    }

    fn write_scalar(&mut self, name: &str, formal: &Layout) -> toml::Value {
        let is_size = |name: &str| self.values.contains_key(name);
        let small = names::small_value(name);
        let (element, value, why) = match formal.form {
            Form::Scalar if formal.is_countable() && is_size(&spelt(name)) => {
                return inline_table([(&*element(formal), spelt(name).into())]);
            }
            Form::Scalar if formal.element.is_float() => {
                (element(formal), FLOAT.into(), "guess: any value")
            }
            Form::Scalar => (element(formal), small.min(100).into(), "guess: any value"),
            _ if formal.is_countable() => {
                let [x, y] = ["x", "y"].map(|part| format!("{name}_{part}"));
                let [x, y] =
                    [x, y].map(|part| if is_size(&part) { part } else { small.to_string() });
                (
                    "u64".into(),
                    format!("{x} + ({y} << 32)").into(),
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
                (format!("u{}", 8 * formal.bytes), toml::number(format!("{packed:#x}")), why)
            }
            _ => {
                self.edit(format!(
                    "a spec cannot pass `{name}`, which has {} bytes in several parts: make it \
                     scalars or a `constant` pointer in the kernel, and draft again",
                    formal.bytes
                ));
                (element(formal), 0.into(), "EDIT: a placeholder, which the driver will refuse")
            }
        };
        let keys = [("type", element.into()), ("value", value)];
        self.draft.args.push(Line::pair(name, inline_table(keys)).above(why));
        name.into()
    }
}

fn init(init: &Init) -> toml::Value {
    let bounds = match init {
        Init::Zeros => return "zeros".into(),
        Init::Expr(text) => return inline_table([("expr", text.into())]),
        Init::Uniform(bounds) => bounds.map(toml::number),
        Init::Below(limit) => {
            [0.into(), limit.number().map_or_else(|| toml::string(limit), Into::into)]
        }
    };
    inline_table([("uniform", toml::Value::from_iter(bounds))])
}

fn element(formal: &Layout) -> String {
    formal.chosen_by.clone().unwrap_or_else(|| formal.element.to_string())
}

/// Bytes that follow the element type, where `--type` may change that.
fn scaled(bytes: &Poly, formal: &Layout) -> String {
    match formal.chosen_by.as_ref().zip(bytes.exactly(&formal.element_bytes().into())) {
        Some((name, count)) => format!("{} * sizeof({name})", count.bracketed()),
        None => bytes.to_string(),
    }
}
