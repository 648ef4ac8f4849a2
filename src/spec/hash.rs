//! The hash of all that decides what runs and whether it is right.
//!
//! Stored results are found by it, so it must give the same value in every release: a new key may
//! add to it only when a spec uses that key. It leaves out what merely chooses among configs or
//! problems (value lists, constraints, the baseline, defaults), and names, comments and layout.

use super::digest::Digest;
use super::macros::Origin;
use super::{Action, ArgSpec, Formula, Init, LaunchSpec, Spec, TypeRef};

pub(super) fn of(spec: &Spec) -> String {
    let names = &spec.names;
    let mut facts: Vec<Vec<String>> = Vec::new();
    facts.extend(spec.sizes.iter().map(|size| fact(["size", &size.name])));
    for entry in &spec.macros {
        let kind = match entry.origin {
            Origin::Type(_) => "type",
            Origin::Parameter(_) => "parameter",
            Origin::Define(_) => "define",
        };
        facts.push(fact([kind, &entry.name]));
    }
    for (index, formula) in names.derived.iter().enumerate() {
        facts.push(fact(["derived", &names.all[names.derived_slot(index)], &formula.text]));
    }
    for scalar in &spec.scalars {
        facts.push(fact([
            "scalar",
            &scalar.name,
            element(spec, scalar.element),
            &scalar.value.text,
        ]));
    }
    for buffer in &spec.buffers {
        let tolerance =
            |bound: Option<f64>| bound.map(|bound| bound.to_bits().to_string()).unwrap_or_default();
        let mut entry = fact([
            "buffer",
            &buffer.name,
            element(spec, buffer.element),
            &buffer.len.text,
            buffer.role.name(),
        ]);
        entry.extend([tolerance(buffer.rtol), tolerance(buffer.atol)]);
        entry.extend(match &buffer.expect {
            None => fact([""]),
            Some(Init::File(file)) if !file.is_raw => fact([&spec.bundle.data[&file.path]]),
            Some(other) => content(spec, other),
        });
        entry.extend(content(spec, &buffer.init));
        facts.push(entry);
        for (key, is_on) in [("allow_nan", buffer.allow_nan), ("any_order", buffer.any_order)] {
            facts.extend(is_on.then(|| fact([key, &buffer.name])));
        }
        facts.extend(buffer.total.map(|total| fact(["total", &buffer.name, total.name()])));
    }
    // The order of a table's keys decides nothing. That of the launches does.
    facts.sort();
    facts.extend(spec.launches.iter().map(|entry| launch(spec, "launch", entry)));
    facts.extend(spec.reference.iter().map(|entry| launch(spec, "reference", entry)));

    let mut digest = Digest::default();
    digest.bytes(spec.bundle.source.as_bytes()).text(&spec.options);
    for fields in facts {
        digest.text(fields.len());
        for field in fields {
            digest.bytes(field.as_bytes());
        }
    }
    digest.hex()
}

fn fact<const N: usize>(fields: [&str; N]) -> Vec<String> {
    fields.map(String::from).into()
}

fn content(spec: &Spec, init: &Init) -> Vec<String> {
    match init {
        Init::Random => fact(["random"]),
        Init::Zeros => fact(["zeros"]),
        Init::Uniform(bounds, None) => fact(["uniform", &bounds[0].text, &bounds[1].text]),
        Init::Uniform(bounds, Some(seed)) => {
            fact(["seeded", &bounds[0].text, &bounds[1].text, &seed.to_string()])
        }
        Init::Expr(formula) => fact(["expr", &formula.text]),
        Init::File(file) => {
            fact([if file.is_raw { "raw" } else { "file" }, &spec.bundle.data[&file.path]])
        }
    }
}

fn element(spec: &Spec, element: TypeRef) -> &str {
    match element {
        TypeRef::Fixed(element) => element.name(),
        TypeRef::Chosen(index) => &spec.types[index].name,
    }
}

fn launch(spec: &Spec, section: &str, launch: &LaunchSpec) -> Vec<String> {
    let optional = |formula: &Option<Formula>| {
        formula.as_ref().map(|formula| formula.text.clone()).unwrap_or_default()
    };
    let mut fields = vec![section.into(), optional(&launch.when), optional(&launch.repeat)];
    match &launch.action {
        Action::Fill { buffer, value } => {
            fields.extend(fact(["fill", &spec.buffers[*buffer].name, &value.text]))
        }
        Action::Kernel { name, global, local, args } => {
            fields.extend(fact(["kernel", name]));
            fields.extend(global.iter().flat_map(|extent| fact(["global", &extent.text])));
            fields.extend(local.iter().flat_map(|extent| fact(["local", &extent.text])));
            fields.extend(args.iter().flat_map(|(arg, _)| match arg {
                ArgSpec::Buffer(index) => fact(["arg", &spec.buffers[*index].name]),
                ArgSpec::Scalar(index) => fact(["arg", &spec.scalars[*index].name]),
                ArgSpec::Computed(kind, value) => fact([element(spec, *kind), &value.text]),
                ArgSpec::Local(bytes) => fact(["bytes", &bytes.text]),
            }));
        }
    }
    fields
}
