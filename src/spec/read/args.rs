//! Reads `[args]`, and the values that launches pass.

use super::Reader;
use super::names::Sees;
use super::node::{Entry, Node, Read, Table};
use crate::spec::image::{ADDRESSING, FILTERS, Sampler};
use crate::spec::layout::{Field, path};
use crate::spec::{ArgSpec, BufferSpec, CompositeSpec, Formula, ScalarSpec, TypeRef};
use crate::text::diagnostic::Diagnostic;
use std::sync::Arc;

const MOST_ARGS: usize = 128;
/// No device takes more for all its arguments together.
const LARGEST_VALUE: usize = 32 << 10;

#[derive(Default)]
pub(super) struct Args {
    pub buffers: Vec<BufferSpec>,
    pub scalars: Vec<ScalarSpec>,
    pub named: Vec<(Arc<str>, ArgSpec)>,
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
            let arg = self.named_arg(entry, &mut args)?;
            args.named.push((entry.identifier()?.into(), arg));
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

    fn named_arg(&mut self, entry: &Entry<'_>, args: &mut Args) -> Read<ArgSpec> {
        let fields = entry.node.table()?;
        let is_declared = self.types.named("sampler", 0..0).is_ok();
        if fields.get("type").and_then(Node::as_str) == Some("sampler") && !is_declared {
            return sampler(&fields).map(ArgSpec::Sampler);
        }
        let Some(value) = fields.get("value").filter(|_| fields.get("len").is_none()) else {
            args.buffers.push(self.buffer(entry, &fields)?);
            return Ok(ArgSpec::Buffer(args.buffers.len() - 1));
        };
        fields.allow_only(&["type", "value"])?;
        let (name, ty) = (Arc::<str>::from(entry.identifier()?), self.type_in(&fields)?);
        self.value(Some(name), ty, value, Sees::Config, &mut |name, element, value| {
            args.scalars.push(ScalarSpec { name: name.into(), element, value });
            ArgSpec::Scalar(args.scalars.len() - 1)
        })
    }

    pub(super) fn type_in(&self, fields: &Table<'_>) -> Read<TypeRef> {
        let node = fields.require("type", "\"f32\"")?;
        self.types.named(node.string()?, node.span())
    }

    /// A scalar, a vector or a struct. `number` makes each of its numbers from its name, its type and
    /// its value.
    pub(super) fn value(
        &mut self,
        name: Option<Arc<str>>,
        ty: TypeRef,
        node: Node<'_>,
        sees: Sees,
        number: &mut dyn FnMut(&str, TypeRef, Formula) -> ArgSpec,
    ) -> Read<ArgSpec> {
        let own_name = name.as_deref().unwrap_or("");
        if self.types.is_scalar(ty) {
            return Ok(number(own_name, ty, self.formula(node, sees)?));
        }
        let layout = self.types.widest(ty);
        if layout.bytes > LARGEST_VALUE {
            return Err(node.fault(format!(
                "a value of {} bytes is beyond the limit of {LARGEST_VALUE}",
                layout.bytes
            )));
        }
        let given = match ty {
            TypeRef::Struct(_) => by_field(node, &layout.fields)?,
            _ => vec![Some(node)],
        };
        let mut fields = Vec::new();
        for (field, given) in layout.fields.iter().zip(given) {
            let missing = || node.fault(format!("the field `{}` has no value", field.name));
            let given = given.ok_or_else(missing)?;
            let (items, count) = (given.items(), field.offsets.len());
            if items.len() != 1 && items.len() != count {
                let fault =
                    given.fault(format!("this needs {count} values, and has {}", items.len()));
                return Err(fault.hint("a single value stands for all of them"));
            }
            let whole = path(own_name, &field.name);
            let numbers = items.into_iter().cycle().take(count).enumerate().map(|(index, item)| {
                let name = if count == 1 { whole.clone() } else { format!("{whole}[{index}]") };
                Ok(number(&name, field.ty, self.formula(item, sees)?))
            });
            fields.push(numbers.collect::<Read<_>>()?);
        }
        Ok(ArgSpec::Composite(Arc::new(CompositeSpec { name, ty, fields })))
    }
}

/// The entries of a table that has a key for some fields. The table of an inner struct has those of
/// its fields.
pub(super) fn by_field<'t>(node: Node<'t>, fields: &[Field]) -> Read<Vec<Option<Node<'t>>>> {
    let (mut found, mut waiting) = (vec![None; fields.len()], vec![(None::<String>, node)]);
    while let Some((outer, node)) = waiting.pop() {
        for entry in node.table()?.entries {
            let name = outer.as_ref().map_or(entry.key.into(), |outer| path(outer, entry.key));
            let is_inside = |field: &Field| field.name.starts_with(&format!("{name}."));
            match fields.iter().position(|field| field.name == name) {
                Some(place) => found[place] = Some(entry.node),
                None if fields.iter().any(is_inside) => waiting.push((Some(name), entry.node)),
                None => return Err(entry.unknown("field", fields.iter().map(|it| &*it.name))),
            }
        }
    }
    Ok(found)
}

fn sampler(fields: &Table<'_>) -> Read<Sampler> {
    fields.allow_only(&["type", "address", "filter", "normalized"])?;
    let address = fields.get("address");
    let addressing = address.map_or(Ok(1), |it| it.one_of("address", ADDRESSING.map(|it| it.0)))?;
    let filter =
        fields.get("filter").map_or(Ok(0), |it| it.one_of("filter", FILTERS.map(|it| it.0)))?;
    let normalized = fields.get("normalized").map_or(Ok(false), Node::boolean)?;
    match address.filter(|_| ADDRESSING[addressing].0.ends_with("repeat") && !normalized) {
        Some(node) => Err(node.fault("coordinates can repeat only with `normalized = true`")),
        None => Ok(Sampler {
            normalized,
            addressing: ADDRESSING[addressing].1,
            filter: FILTERS[filter].1,
        }),
    }
}
