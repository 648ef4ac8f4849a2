//! Reads a buffer or an image in `[args]`, with the keys that say how it is checked.

use super::Reader;
use super::names::Sees;
use super::node::{Entry, Node, Read, Table};
use crate::spec::element::ElementType;
use crate::spec::image::{CHANNEL_TYPES, CHANNELS, ImageFormat, KINDS};
use crate::spec::plan::Role;
use crate::spec::{BufferSpec, Check, Formula, Init, Norm, Total, TypeRef};
use crate::text::suggest;

const KEYS: [&str; 17] = [
    "type",
    "len",
    "value",
    "image",
    "shape",
    "channels",
    "role",
    "init",
    "expect",
    "check",
    "rtol",
    "atol",
    "allow_nan",
    "any_order",
    "total",
    "columns",
    "norm",
];
const ROLES: [(&str, Role); 4] =
    [("in", Role::In), ("out", Role::Out), ("inout", Role::InOut), ("scratch", Role::Scratch)];
const OWNED: Sees = Sees::Problem(
    "the application owns this buffer; only a \"scratch\" buffer's length may vary by config",
);

impl Reader<'_> {
    pub(super) fn buffer(&mut self, entry: &Entry<'_>, fields: &Table<'_>) -> Read<BufferSpec> {
        fields.allow_only(&KEYS)?;
        let image = fields.get("image").map(|kind| image_format(kind, fields)).transpose()?;
        let element = match image {
            Some(format) => TypeRef::Fixed(format.element().into()),
            None => self.type_in(fields)?,
        };
        let given = ["len", "value", "image"].map(|key| fields.get(key).is_some());
        if !matches!(given, [true, false, false] | [false, false, true]) {
            let fault = entry.fault(format!("`{}` needs either `len` or `value`", entry.key));
            return Err(fault.hint(
                "a buffer has a `len`, a scalar has a `value`, and an image has `image` and a `shape`",
            ));
        }
        let role = role(fields.require("role", "\"in\", \"out\", \"inout\" or \"scratch\"")?)?;
        let mut buffer = BufferSpec {
            name: entry.identifier()?.into(),
            element,
            shape: self.shape(fields, image, role)?,
            image,
            role,
            init: Init::Random,
            expect: fields.get("expect").map(|node| self.expect(node)).transpose()?,
            check: self.check(fields, role)?,
        };
        match fields.get("init") {
            Some(node) if role.is_input() => buffer.init = self.init(node, Some(element))?,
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
        Ok(buffer)
    }

    fn shape(
        &mut self,
        fields: &Table<'_>,
        image: Option<ImageFormat>,
        role: Role,
    ) -> Read<Vec<Formula>> {
        let Some(format) = image else {
            if let Some(node) = fields.get("shape").or(fields.get("channels")) {
                return Err(node.fault("only an image has this key").hint("add `image = \"2d\"`"));
            }
            let sees = if role == Role::Scratch { Sees::Config } else { OWNED };
            return Ok(vec![self.formula(fields.require("len", "\"n\"")?, sees)?]);
        };
        let (shape, (kind, _, count)) =
            (fields.require("shape", "[\"w\", \"h\"]")?, KINDS[format.kind]);
        if shape.items().len() != count {
            return Err(shape.fault(format!("the shape of a {kind} image has {count} extents")));
        }
        let sees = Sees::Problem("an image has one shape for all configs");
        shape.items().into_iter().map(|extent| self.formula(extent, sees)).collect()
    }

    fn check(&mut self, fields: &Table<'_>, role: Role) -> Read<Check> {
        let key = |key: &str| match fields.get(key) {
            Some(node) if !role.is_output() => Err(node.fault(format!(
                "only an \"out\" or \"inout\" buffer is compared, and can have `{key}`"
            ))),
            node => Ok(node),
        };
        let switch = |name, default| key(name)?.map_or(Ok(default), Node::boolean);
        let check = Check {
            is_on: switch("check", true)?,
            rtol: fields.get("rtol").map(tolerance).transpose()?,
            atol: fields.get("atol").map(tolerance).transpose()?,
            allow_nan: switch("allow_nan", false)?,
            any_order: switch("any_order", false)?,
            total: key("total")?.map(total).transpose()?,
            columns: key("columns")?.map(|node| self.formula(node, OWNED)).transpose()?,
            norm: key("norm")?.map(norm).transpose()?,
        };
        if let Some(node) = fields.get("total").filter(|_| check.any_order) {
            let fault = node.fault("a total is the same in any order");
            return Err(fault.hint("leave out `any_order`"));
        }
        if let Some(node) = fields.get("columns").filter(|_| check.total.is_none()) {
            return Err(node
                .fault("`columns` counts totals")
                .hint("add, for example, total = \"sum\""));
        }
        match fields.get("expect").filter(|_| !check.is_on) {
            Some(node) => Err(node.fault("with `check = false`, nothing is compared with this")),
            None => Ok(check),
        }
    }
}

fn image_format(kind: Node<'_>, fields: &Table<'_>) -> Read<ImageFormat> {
    let (channels, ty) = (fields.get("channels"), fields.require("type", "\"unorm8\"")?);
    // `float` and `uchar` are read as they are elsewhere.
    let element = ElementType::parse(ty.string()?).map(ElementType::name);
    let plain = CHANNEL_TYPES.iter().position(|it| Some(it.0) == element);
    let rgba = CHANNELS.iter().position(|it| it.0 == "rgba").unwrap_or(0);
    Ok(ImageFormat {
        kind: kind.one_of("kind of image", KINDS.map(|it| it.0))?,
        channels: channels.map_or(Ok(rgba), |it| it.one_of("channels", CHANNELS.map(|it| it.0)))?,
        channel_type: plain
            .map_or_else(|| ty.one_of("type of channel", CHANNEL_TYPES.map(|it| it.0)), Ok)?,
    })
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

fn total(node: Node<'_>) -> Read<Total> {
    let mut totals = [Total::Sum, Total::Min, Total::Max].into_iter();
    let found = totals.find(|total| node.as_str() == Some(total.name()));
    found.ok_or_else(|| node.fault("`total` is \"sum\", \"min\" or \"max\""))
}

fn norm(node: Node<'_>) -> Read<Norm> {
    let norms = [Norm::L1, Norm::L2, Norm::Max];
    Ok(norms[node.one_of("norm", norms.map(Norm::name))?])
}

fn tolerance(node: Node<'_>) -> Read<f64> {
    let number = node.literal()?.as_float().filter(|number| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| node.fault("a tolerance is a number, 0 or more"))
}
