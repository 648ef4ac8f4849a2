//! Reads `[args]`.

use super::Reader;
use super::names::{SAME_DATA, Sees};
use super::node::{Entry, Node, Read, Table};
use crate::spec::element::ElementType;
use crate::spec::expr::Value;
use crate::spec::plan::Role;
use crate::spec::{BufferSpec, DataFile, Init, ScalarSpec, Total, TypeRef};
use crate::text::diagnostic::Diagnostic;
use crate::text::suggest;
use std::ops::Range;

const MOST_ARGS: usize = 128;
const KEYS: [&str; 11] = [
    "type",
    "len",
    "value",
    "role",
    "init",
    "rtol",
    "atol",
    "expect",
    "allow_nan",
    "any_order",
    "total",
];
const ROLES: [(&str, Role); 4] =
    [("in", Role::In), ("out", Role::Out), ("inout", Role::InOut), ("scratch", Role::Scratch)];

#[derive(Default)]
pub(super) struct Args {
    pub buffers: Vec<BufferSpec>,
    pub scalars: Vec<ScalarSpec>,
}

impl Reader<'_> {
    pub(super) fn args(&mut self, table: &Table<'_>) -> Read<Args> {
        if let Some(excess) = table.entries.get(MOST_ARGS) {
            return Err(
                excess.fault(format!("this spec is beyond the limit of {MOST_ARGS} arguments"))
            );
        }
        let mut args = Args::default();
        for entry in &table.entries {
            let fields = entry.node.table()?;
            fields.allow_only(&KEYS)?;
            let element = fields.require("type", "\"f32\"")?;
            let element = self.type_ref(element.string()?, element.span())?;
            match (fields.get("len"), fields.get("value")) {
                (Some(len), None) => args.buffers.push(self.buffer(entry, element, len, &fields)?),
                (None, Some(value)) => {
                    fields.allow_only(&["type", "value"])?;
                    let value = self.formula(value, Sees::Config)?;
                    args.scalars.push(ScalarSpec {
                        name: entry.identifier()?.into(),
                        element,
                        value,
                    });
                }
                _ => {
                    let fault =
                        entry.fault(format!("`{}` needs either `len` or `value`", entry.key));
                    return Err(fault.hint("a buffer has a `len`, and a scalar has a `value`"));
                }
            }
        }
        if !args.buffers.iter().any(|buffer| buffer.role.is_output()) {
            let fault = Diagnostic::new(
                table.span.clone(),
                "no buffer is an output, so no result could be checked",
            );
            return Err(fault.hint("give a buffer in [args] the role \"out\" or \"inout\""));
        }
        Ok(args)
    }

    pub fn type_ref(&self, text: &str, span: Range<usize>) -> Read<TypeRef> {
        let chosen = &self.names.all[self.names.types.clone()];
        let found = chosen.iter().position(|name| name == text).map(TypeRef::Chosen);
        found.or_else(|| ElementType::parse(text).map(TypeRef::Fixed)).ok_or_else(|| {
            let base = text.trim_end_matches(|c: char| c.is_ascii_digit());
            let hint = match ElementType::parse(base) {
                Some(element) => {
                    format!("for a vector type, use `{element}` and count its components in `len`")
                }
                None => suggest::hint(
                    text,
                    chosen
                        .iter()
                        .map(String::as_str)
                        .chain(ElementType::names().map(|name| -> &str { name })),
                ),
            };
            Diagnostic::new(span, format!("unknown type `{text}`")).hint(hint)
        })
    }

    fn buffer(
        &mut self,
        entry: &Entry<'_>,
        element: TypeRef,
        len: Node<'_>,
        fields: &Table<'_>,
    ) -> Read<BufferSpec> {
        let role = role(fields.require("role", "\"in\", \"out\", \"inout\" or \"scratch\"")?)?;
        let len_sees = match role {
            Role::Scratch => Sees::Config,
            _ => Sees::Problem(
                "the application owns this buffer; only a \"scratch\" buffer's length may vary by config",
            ),
        };
        let mut buffer = BufferSpec {
            name: entry.identifier()?.into(),
            element,
            len: self.formula(len, len_sees)?,
            role,
            init: Init::Random,
            rtol: fields.get("rtol").map(tolerance).transpose()?,
            atol: fields.get("atol").map(tolerance).transpose()?,
            expect: fields.get("expect").map(|node| self.expect(node)).transpose()?,
            allow_nan: output_switch(fields, "allow_nan", role)?,
            any_order: output_switch(fields, "any_order", role)?,
            total: output_key(fields, "total", role)?.map(total).transpose()?,
        };
        match fields.get("init") {
            Some(node) if role.is_input() => buffer.init = self.init(node)?,
            Some(node) => {
                let fault = node
                    .fault(format!("`init` has no effect: `{}` is undefined on entry", entry.key));
                self.warnings
                    .push(fault.hint("make it \"inout\", or clear it with a `fill` launch"));
            }
            None => {}
        }
        if let Some(node) = fields.get("expect").filter(|_| !role.is_output()) {
            return Err(node.fault("only an \"out\" or \"inout\" buffer has an expected result"));
        }
        if let Some(node) = fields.get("total").filter(|_| buffer.any_order) {
            let fault = node.fault("a total is the same in any order");
            return Err(fault.hint("leave out `any_order`"));
        }
        Ok(buffer)
    }

    fn init(&mut self, node: Node<'_>) -> Read<Init> {
        match node.as_str() {
            Some("random") => Ok(Init::Random),
            Some("zeros") => Ok(Init::Zeros),
            _ => self.content(node, || {
                node.fault("unknown kind of `init`").hint(
                    "write \"random\", \"zeros\", { uniform = [lo, hi] }, { expr = \"i % 7\" }, \
                     { file = \"x.npy\" } or { raw = \"x.bin\" }",
                )
            }),
        }
    }

    fn expect(&mut self, node: Node<'_>) -> Read<Init> {
        if node.as_str().is_some() {
            return self.data_file(node, false);
        }
        let content = self.content(node, || {
            node.fault("unknown kind of `expect`")
                .hint("write \"x.npy\", { expr = \"2 * i\" } or { raw = \"x.bin\" }")
        })?;
        match content {
            Init::Uniform(_, None) => {
                Err(node.fault("no kernel can match random values that have no `seed`"))
            }
            _ => Ok(content),
        }
    }

    /// The forms that `init` and `expect` share.
    fn content(&mut self, node: Node<'_>, unknown: impl Fn() -> Diagnostic) -> Read<Init> {
        let table = node.table().map_err(|_| unknown())?;
        table.allow_only(&["uniform", "seed", "expr", "file", "raw"])?;
        let forms: Vec<_> = table.entries.iter().filter(|entry| entry.key != "seed").collect();
        let [entry] = forms[..] else { return Err(unknown()) };
        let seed = table.get("seed").map(|seed| match entry.key {
            "uniform" => seed.literal()?.as_int().ok_or_else(|| seed.mismatch("an integer")),
            _ => Err(seed.fault("only `uniform` takes a seed")),
        });
        let seed = seed.transpose()?;
        match (entry.key, &entry.node.items()[..]) {
            ("expr", _) => Ok(Init::Expr(Box::new(self.formula(entry.node, Sees::Element)?))),
            ("file" | "raw", _) => self.data_file(entry.node, entry.key == "raw"),
            (_, &[low, high]) => {
                let sees = Sees::Problem(SAME_DATA);
                let bounds = [self.formula(low, sees)?, self.formula(high, sees)?];
                Ok(Init::Uniform(Box::new(bounds), seed))
            }
            _ => Err(entry.node.fault("`uniform` takes two bounds, such as [0, 1]")),
        }
    }

    fn data_file(&mut self, node: Node<'_>, is_raw: bool) -> Read<Init> {
        let path = node.string()?;
        self.data.insert(
            path.into(),
            self.origin.data_hash(path).map_err(|message| node.fault(message))?,
        );
        Ok(Init::File(DataFile { path: path.into(), is_raw }))
    }
}

fn role(node: Node<'_>) -> Read<Role> {
    let text = node.string()?;
    let spelt = text.to_ascii_lowercase().replace("put", "").replace(['_', '-'], "");
    let found = ROLES.iter().find(|(name, _)| *name == spelt).map(|(_, role)| *role);
    found.ok_or_else(|| {
        node.fault(format!("unknown role `{text}`"))
            .hint(suggest::hint(text, ROLES.map(|(name, _)| name)))
    })
}

/// A key that says how an output is compared.
fn output_key<'a>(fields: &Table<'a>, key: &str, role: Role) -> Read<Option<Node<'a>>> {
    match fields.get(key) {
        Some(node) if !role.is_output() => Err(node.fault(format!(
            "only an \"out\" or \"inout\" buffer is compared, and can have `{key}`"
        ))),
        node => Ok(node),
    }
}

fn output_switch(fields: &Table<'_>, key: &str, role: Role) -> Read<bool> {
    let Some(node) = output_key(fields, key, role)? else { return Ok(false) };
    match node.literal() {
        Ok(Value::Bool(is_on)) => Ok(is_on),
        _ => Err(node.mismatch("true or false")),
    }
}

fn total(node: Node<'_>) -> Read<Total> {
    let mut totals = [Total::Sum, Total::Min, Total::Max].into_iter();
    let found = totals.find(|total| node.as_str() == Some(total.name()));
    found.ok_or_else(|| node.fault("`total` is \"sum\", \"min\" or \"max\""))
}

fn tolerance(node: Node<'_>) -> Read<f64> {
    let number = node.literal()?.as_float().filter(|number| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| node.fault("a tolerance is a number, 0 or more"))
}
