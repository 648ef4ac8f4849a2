//! The hash of all that decides what runs and whether it is right.
//!
//! Stored results are found by it, so it must give the same value in every release: a new key may
//! add to it only when a spec uses that key. It leaves out what merely chooses among configs or
//! problems (value lists, constraints, the baseline, defaults), and the spec's own name, comments and
//! layout. `code_hash` leaves out the source's comments and layout too.

use super::digest::Digest;
use super::macros::Origin;
use super::{Action, ArgSpec, BufferSpec, Formula, Init, LaunchSpec, Spec};

pub(super) fn of(spec: &Spec) -> String {
    digest(&spec.bundle.source, &spec.options, facts(spec))
}

/// All but the source and the options, each as a list of fields.
pub(super) fn facts(spec: &Spec) -> Vec<Vec<String>> {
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
            &spec.type_name(scalar.element),
            &scalar.value.text,
        ]));
    }
    facts.extend(spec.buffers.iter().flat_map(|entry| buffer(spec, entry)));
    for entry in &spec.structs {
        let members = entry.members.iter().map(|member| {
            let ty = member.ty.map_or("pad".into(), |ty| spec.type_name(ty));
            let offset = member.offset.map(|at| at.to_string()).unwrap_or_default();
            format!("{} {ty} {} {offset}", member.name, member.count)
        });
        facts.push(fact(["struct", &entry.name]).into_iter().chain(members).collect());
    }
    facts.extend(spec.checked_by.iter().map(|name| fact(["checked_by", name])));
    // The order of a table's keys decides nothing. That of the launches does.
    facts.sort();
    facts.extend(spec.launches.iter().map(|entry| launch(spec, "launch", entry)));
    facts.extend(spec.reference.iter().map(|entry| launch(spec, "reference", entry)));
    facts
}

pub(super) fn digest(source: &str, options: &str, facts: Vec<Vec<String>>) -> String {
    let mut digest = Digest::default();
    digest.bytes(source.as_bytes()).text(options);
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

fn texts<'a>(formulas: impl IntoIterator<Item = &'a Formula>) -> String {
    Vec::from_iter(formulas.into_iter().map(|formula| &*formula.text)).join("\n;")
}

fn buffer(spec: &Spec, buffer: &BufferSpec) -> Vec<Vec<String>> {
    let (name, check) = (&*buffer.name, &buffer.check);
    let tolerance =
        |bound: Option<f64>| bound.map(|bound| bound.to_bits().to_string()).unwrap_or_default();
    let (ty, shape) = (spec.type_name(buffer.element), texts(&buffer.shape));
    let mut entry = fact(["buffer", name, &ty, &shape, buffer.role.name()]);
    entry.extend([tolerance(check.rtol), tolerance(check.atol)]);
    entry.extend(match &buffer.expect {
        None => fact([""]),
        Some(Init::File(file)) if !file.is_raw && file.key.is_none() => {
            fact([&spec.bundle.data[&file.path]])
        }
        Some(other) => content(spec, other),
    });
    entry.extend(content(spec, &buffer.init));
    let mut facts = vec![entry];
    let switches = [
        ("allow_nan", check.allow_nan),
        ("any_order", check.any_order),
        ("unchecked", !check.is_on),
    ];
    facts.extend(switches.into_iter().filter(|it| it.1).map(|(key, _)| fact([key, name])));
    facts.extend(check.total.map(|total| fact(["total", name, total.name()])));
    facts.extend(check.columns.iter().map(|columns| fact(["columns", name, &columns.text])));
    facts.extend(check.norm.map(|norm| fact(["norm", name, norm.name()])));
    facts.extend(buffer.image.map(|it| fact(["image", name, it.kind_name(), &it.pixel_name()])));
    facts
}

fn content(spec: &Spec, init: &Init) -> Vec<String> {
    match init {
        Init::Random => fact(["random"]),
        Init::Zeros => fact(["zeros"]),
        Init::Uniform(bounds, None) => fact(["uniform", &bounds[0].text, &bounds[1].text]),
        Init::Uniform(bounds, Some(seed)) => {
            fact(["seeded", &bounds[0].text, &bounds[1].text, &seed.to_string()])
        }
        Init::Normal(shape, seed) => {
            fact(["normal", &texts(&**shape), &seed.map(|it| it.to_string()).unwrap_or_default()])
        }
        Init::Expr(formula) => fact(["expr", &formula.text]),
        Init::File(file) => {
            let kind = if file.is_raw { "raw" } else { "file" };
            fact([kind, &spec.bundle.data[&file.path]])
                .into_iter()
                .chain(file.key.clone())
                .collect()
        }
        Init::Fields(each) => {
            let each = each.iter().flat_map(|init| content(spec, init));
            fact(["fields"]).into_iter().chain(each).collect()
        }
    }
}

fn launch(spec: &Spec, section: &str, launch: &LaunchSpec) -> Vec<String> {
    let mut fields = vec![section.into(), texts(&launch.when), texts(&launch.repeat)];
    match &launch.action {
        Action::Fill { buffer, value } => {
            fields.extend(fact(["fill", &spec.buffers[*buffer].name, &value.text]))
        }
        Action::Kernel(own) => {
            fields.extend(fact(["kernel", &own.name]));
            for (key, extents) in
                [("global", &own.global), ("local", &own.local), ("offset", &own.offset)]
            {
                fields.extend(extents.iter().flat_map(|extent| fact([key, &extent.text])));
            }
            fields.extend(own.args.iter().flat_map(|(passed, _)| arg(spec, passed)));
            let mut defines = Vec::from_iter(
                own.defines.iter().map(|(name, it)| fact(["define", name, &it.text])),
            );
            defines.sort();
            fields.extend(defines.concat());
            fields.extend(own.source.iter().flat_map(|it| fact(["source", &it.to_string()])));
        }
    }
    fields
}

fn arg(spec: &Spec, passed: &ArgSpec) -> Vec<String> {
    match passed {
        ArgSpec::Buffer(index) => fact(["arg", &spec.buffers[*index].name]),
        ArgSpec::Scalar(index) => fact(["arg", &spec.scalars[*index].name]),
        ArgSpec::Computed(kind, value) => fact([&spec.type_name(*kind), &value.text]),
        ArgSpec::Composite(whole) => {
            let parts = whole.fields.iter().flatten().flat_map(|part| arg(spec, part));
            fact(["composite", &spec.type_name(whole.ty)]).into_iter().chain(parts).collect()
        }
        ArgSpec::Local(bytes) => fact(["bytes", &bytes.text]),
        ArgSpec::Sampler(it) => {
            fact(["sampler", &format!("{} {} {}", it.normalized, it.addressing, it.filter)])
        }
        ArgSpec::Null => fact(["null", ""]),
    }
}
