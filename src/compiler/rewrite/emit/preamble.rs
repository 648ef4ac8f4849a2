//! The whole source: what the generated kernels need above them, the kernels, and the user's own text.

use super::print::{Printer, as_written, record_name, with_attributes};
use super::text::Text;
use crate::compiler::front::tree::{ExprKind, Unit};
use crate::compiler::front::types::{Qualified, Type};
use crate::compiler::rewrite::kernel::{self, Kernel};
use std::collections::{BTreeMap, BTreeSet};

/// All that stands before the user's text, which an `#endif` must follow. `shapes` has each shape's
/// number and text, and `premises` what the device's compiler was found to define.
pub fn source(
    unit: &Unit,
    kernel: &Kernel,
    premises: &BTreeMap<String, Option<i64>>,
    shapes: &[(i64, String)],
) -> String {
    let (print, mut out) = (Printer { kernel, records: &unit.records }, Text::default());
    out.line("#if $SHAPE > 0");
    let broken = premises.iter().map(|(name, value)| match value {
        Some(value) => format!("!defined({name}) || {name} != {value}"),
        None => format!("defined({name})"),
    });
    if !premises.is_empty() {
        out.line(format!("#if {}", broken.collect::<Vec<_>>().join(" || ")));
        out.lines(
            "#error This kernel was rewritten for a compiler that defines other macros.\n#endif",
        );
    }
    let extensions = unit.pragmas.iter().filter_map(|(text, _)| {
        let (name, state) = text
            .trim()
            .strip_prefix("OPENCL")?
            .trim()
            .strip_prefix("EXTENSION")?
            .split_once(':')?;
        (state.trim() == "enable").then_some(name.trim())
    });
    for name in extensions.collect::<BTreeSet<_>>() {
        out.lines(&format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n#endif"));
    }
    if kernel.forbids_contraction {
        out.line("#pragma OPENCL FP_CONTRACT OFF");
    }
    for record in used_records(unit, kernel).into_iter().map(|place| &unit.records[place]) {
        let fields = record.fields.iter().map(|field| {
            // A value in braces has become assignments.
            let ty = Qualified { is_const: false, ..field.ty.clone() };
            format!(
                "    {};\n",
                with_attributes(print.declarator(&ty, &field.name), &field.attributes)
            )
        });
        let whole = format!("{} {{\n{}}}", record_name(record), fields.collect::<String>());
        out.lines(&(with_attributes(whole, &record.attributes) + ";"));
    }
    for (id, value) in &kernel.constants {
        let value = value.iter().map(|value| format!(" = {}", print.expr(value, &as_written)));
        out.line(format!("{}{};", print.declaration(*id), value.collect::<String>()));
    }
    out.line("");
    for (number, text) in shapes {
        out.lines(&format!("#if $SHAPE == {number}\n{text}#endif"));
    }
    out.line("#else");
    out.finish()
}

fn used_records(unit: &Unit, kernel: &Kernel) -> BTreeSet<usize> {
    let values =
        kernel.constants.iter().flat_map(|(_, value)| value).flat_map(|value| value.nodes());
    let of_nodes = kernel::nodes(&kernel.body).chain(values).map(|node| match &node.kind {
        ExprKind::SizeOf(ty) => ty,
        _ => &node.ty,
    });
    let mut waiting: Vec<&Type> =
        kernel.variables.iter().map(|it| &it.ty.ty).chain(of_nodes).collect();
    let mut used = BTreeSet::new();
    while let Some(ty) = waiting.pop() {
        match ty {
            Type::Pointer(pointee) => waiting.push(&pointee.ty),
            Type::Array(element, _) => waiting.push(element),
            Type::Record(place) if used.insert(*place) => {
                waiting.extend(unit.records[*place].fields.iter().map(|field| &field.ty.ty));
            }
            _ => {}
        }
    }
    used
}
