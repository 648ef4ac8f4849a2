//! Writes a spec from calls.

use super::spec::Spec;
use crate::error::Result;
use crate::spec::element::ElementType;
use crate::spec::expr::Value;
use crate::spec::plan::Role;
use crate::spec::scalar::Scalar;
use crate::text::toml::{self, inline_table};
use std::collections::BTreeMap;
use toml_edit::{Array, DocumentMut, Item, Table, value};

const SOURCE: &str = "kernel.cl";

/// Makes a [`Spec`] with no TOML. It has the common keys, and each `&str` that stands for a number is an
/// expression. For any other key, use [`Spec::from_text`].
///
/// ```
/// use cltune::{ElementType, Role, SpecBuilder};
///
/// let source = "kernel void halve(global float *x, uint n) {
///     if (get_global_id(0) < n) x[get_global_id(0)] /= 2;
/// }";
/// let spec = SpecBuilder::new("halve", source)
///     .size("n", 1 << 20)
///     .parameter("LOCAL", [64, 128, 256])
///     .buffer("x", ElementType::F32, "n", Role::InOut)
///     .computed("count", ElementType::U32, "n")
///     .launch("halve", &["round_up(n, LOCAL)"], &["LOCAL"], &["x", "count"])
///     .build()?;
/// # Ok::<(), cltune::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SpecBuilder {
    source: String,
    document: DocumentMut,
    constraints: Array,
    /// Each launch, with the names of its arguments.
    launches: Vec<(Table, Vec<String>)>,
    /// The arguments that a spec spells out in its launches.
    inline: BTreeMap<String, toml::Value>,
}

impl SpecBuilder {
    /// `name` is the one by which the store knows the kernel.
    pub fn new(name: &str, source: &str) -> SpecBuilder {
        let document = Table::from_iter([("name", name), ("source", SOURCE)]).into();
        let (constraints, launches, inline) = Default::default();
        SpecBuilder { source: source.into(), document, constraints, launches, inline }
    }

    /// A size of the problem, with its default.
    pub fn size(self, name: &str, default: u64) -> Self {
        self.set("sizes", name, toml::number(default))
    }

    /// A macro, with the values to try. The baseline has the first that the constraints allow.
    pub fn parameter<T: Into<Value>>(
        self,
        name: &str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        self.set("parameters", name, values.into_iter().map(|it| it.into().to_toml()).collect())
    }

    /// An expression that a config must meet.
    pub fn constraint(mut self, expression: &str) -> Self {
        self.constraints.push(expression);
        self
    }

    /// A buffer of `len` elements. An input is random, unless [`Spec::input`] gives it.
    pub fn buffer(self, name: &str, element: ElementType, len: &str, role: Role) -> Self {
        let entry = [("type", element.name()), ("len", len), ("role", role.name())];
        self.set("args", name, inline_table(entry.map(|(key, text)| (key, text.into()))))
    }

    /// A scalar that your program may replace when it runs the winner.
    pub fn scalar(self, name: &str, scalar: impl Into<Scalar>) -> Self {
        let scalar = scalar.into();
        self.set(
            "args",
            name,
            inline_table([
                ("type", scalar.element().name().into()),
                ("value", toml::number(scalar)),
            ]),
        )
    }

    /// An argument that follows from the sizes and the parameters.
    pub fn computed(mut self, name: &str, element: ElementType, expression: &str) -> Self {
        self.inline.insert(name.into(), inline_table([(element.name(), expression.into())]));
        self
    }

    /// An argument of so many bytes of local memory.
    pub fn local_memory(mut self, name: &str, bytes: &str) -> Self {
        self.inline.insert(name.into(), inline_table([("local", bytes.into())]));
        self
    }

    /// The next launch, with the names of its arguments. If `local` is empty, the driver chooses.
    pub fn launch(mut self, kernel: &str, global: &[&str], local: &[&str], args: &[&str]) -> Self {
        let mut launch = Table::from_iter([("kernel", kernel)]);
        let sizes =
            [("global", global), ("local", local)].into_iter().filter(|it| !it.1.is_empty());
        launch.extend(sizes.map(|(key, axes)| (key, Array::from_iter(axes.iter().copied()))));
        self.launches.push((launch, args.iter().map(|&name| name.into()).collect()));
        self
    }

    /// The spec.
    ///
    /// # Errors
    /// If it is not valid. The message shows the fault in the TOML that the calls stand for.
    pub fn build<'a>(mut self) -> Result<Spec<'a>> {
        let launches = self.launches.into_iter().map(|(mut launch, args)| {
            let args =
                args.iter().map(|name| self.inline.get(name).cloned().unwrap_or(name.into()));
            launch["args"] = value(Array::from_iter(args));
            launch
        });
        self.document["launch"] = Item::ArrayOfTables(launches.collect());
        self.document["constraints"] = value(self.constraints);
        Spec::from_text(&self.document.to_string(), &[(SOURCE, &self.source)])
    }

    fn set(mut self, table: &str, key: &str, entry: toml::Value) -> Self {
        self.document.entry(table).or_insert(Item::Table(Table::new()))[key] = value(entry);
        self
    }
}
