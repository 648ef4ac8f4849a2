//! One winner as a kernel that a person can read, under a comment that says how to launch it.

use crate::compiler::rewrite::tidy_source;
use crate::error::Result;
use crate::profile::winner::{Rewritten, Winner};
use crate::spec::device::Device;
use crate::spec::expr::Residual;
use crate::spec::macros::Origin;
use crate::spec::plan::{Arg, Launch, Plan, Role, Step};
use crate::spec::scope::Scope;
use crate::spec::{Action, ArgSpec, Formula, KernelLaunch, Spec};
use crate::wording::{self, rewrites, units, verdict};
use std::fmt::Display;
use std::sync::Arc;

/// It tells an earlier export, which may be replaced, from the user's own source.
pub(super) const MARK: &str = "Written by `cltune export --format source`.";
/// The macro that picks one of a plan's programs.
const PROGRAM: &str = "CLTUNE_PROGRAM";
/// With the slashes, a line is then 100 columns.
const WIDTH: usize = 97;

/// The rewritten kernel that stands beside `own`, or else the user's source with its macros.
pub(crate) fn write(own_spec: &Arc<Spec>, device: &Device, own: &Winner) -> Result<String> {
    let rewritten = own.rewritten.as_deref();
    let (spec, winner) = rewritten.map_or((own_spec, own), |it| (&it.spec, &*it.winner));
    let mut scope = Scope::new(spec, &winner.problem, Some(device))?;
    let plan = scope.plan(&winner.config).map_err(|fault| spec.show(&fault))?;

    let title = wording::title(&spec.name, &winner.problem, device);
    let mut parts = vec![
        vec![MARK.into()],
        paragraph(&format!("{title}, driver {}: {}.", winner.driver, gain(own_spec, own))),
    ];
    if let Some(Rewritten { changes, .. }) = rewritten {
        let order = rewrites::order_of_sums(changes).into();
        parts.push(list("What was changed:", &[&changes.rewrites[..], &[order]].concat()));
    }
    parts.push(list("It assumes:", &assumptions(&mut scope, winner, rewritten)));
    parts.push(arguments(&mut scope, &plan));
    parts.push(steps(&mut scope, &plan));
    parts.retain(|lines| !lines.is_empty());
    let comment: String = parts.join(&String::new()).iter().map(|line| commented(line)).collect();
    let kernel = if rewritten.is_some() { tidy_source(&plan) } else { own_source(&plan) };
    Ok(format!("{comment}\n{}\n", kernel.trim_matches('\n')))
}

fn gain(spec: &Spec, own: &Winner) -> String {
    let rewritten = own.rewritten.as_deref();
    let evidence = &rewritten.map_or(own, |it| &it.winner).evidence;
    let mut text = format!("it takes {}", units::time(evidence.time_ns));
    if let Some(speedup) = evidence.speedup.filter(|speedup| *speedup > 1.0) {
        text += &format!(", and is {} as fast as the baseline", units::times(speedup));
    }
    text.extend(rewritten.map(|it| format!("; {}", rewrites::gain(spec, it))));
    text
}

fn assumptions(
    scope: &mut Scope<'_>,
    winner: &Winner,
    rewritten: Option<&Rewritten>,
) -> Vec<String> {
    let mut all = match rewritten {
        Some(rewritten) => rewritten.changes.assumptions.clone(),
        None => vec!["no buffer that is written overlaps another".into()],
    };
    all.extend(
        scope.spec.unchecked_warning().map(|it| format!("that it does not matter that {it}")),
    );
    let coverage = &winner.coverage;
    if has_sizes_in_macros(scope) {
        all.push(format!("its macros are for {}", wording::sizes(&winner.problem)));
    } else if !coverage.sizes.is_empty() {
        all.push(format!("the sizes that were checked: {}", coverage.describe_sizes()));
    }
    let scalars = verdict::scalars(scope.spec, coverage);
    all.extend(scalars.map(|scalars| format!("the scalars that were checked: {scalars}")));
    all
}

/// The loader would build another program at another size, so the winner's range is not this text's.
fn has_sizes_in_macros(scope: &mut Scope<'_>) -> bool {
    scope.spec.macros.iter().any(|entry| match &entry.origin {
        Origin::Define(formula) if formula.reads_sizes => {
            !matches!(scope.in_terms_of_sizes(formula), Residual::Known(_))
        }
        _ => false,
    })
}

fn arguments(scope: &mut Scope<'_>, plan: &Plan) -> Vec<String> {
    let spec = scope.spec;
    let mut lines = vec!["Arguments:".to_string()];
    let buffers = plan.buffers().iter().zip(&spec.buffers).enumerate();
    for (_, (buffer, stated)) in buffers.filter(|(index, _)| uses_buffer(plan, *index)) {
        let role = match buffer.role() {
            Role::In => "read",
            Role::Out => "written",
            Role::InOut => "read and written",
            Role::Scratch => "scratch, which needs no content",
        };
        let (name, size) = (buffer.name(), spec.layout(stated.element, scope.problem).bytes);
        let number_type = spec.number_type(stated.element, scope.problem);
        let element = number_type.map_or_else(|| spec.type_name(stated.element), |it| it.c_name());
        let len = number(scope, &stated.shape[0], buffer.bytes() / size);
        lines.push(match buffer.image() {
            Some(image) => format!("  {name}, {image}: {role}"),
            None => format!("  {element} {name}[{len}]: {role}"),
        });
    }
    for scalar in &spec.scalars {
        lines.extend(plan.scalar(&scalar.name).map(|value| {
            let element = value.element().c_name();
            format!("  {element} {} = {value}", scalar.name)
        }));
    }
    lines
}

/// A rewritten spec has the scratch buffers of all its configs.
fn uses_buffer(plan: &Plan, index: usize) -> bool {
    plan.steps().iter().any(|step| match step {
        Step::Fill { buffer, .. } => *buffer == index,
        Step::Launch(launch) => launch.args().contains(&Arg::Buffer(index)),
    })
}

fn steps(scope: &mut Scope<'_>, plan: &Plan) -> Vec<String> {
    let options = plan.options().trim();
    let build = if options.is_empty() { "no options".into() } else { format!("`{options}`") };
    let order = if plan.steps().len() > 1 { ", each after the one before" } else { "" };
    let mut lines = vec![format!("Build it with {build}, and enqueue{order}:")];
    for step in plan.steps() {
        match step {
            Step::Fill { buffer, value } => {
                lines.push(format!("  a fill of {} with {value}", plan.buffers()[*buffer].name()));
            }
            Step::Launch(launch) => lines.extend(launch_lines(scope, plan, launch)),
        }
    }
    lines
}

fn launch_lines(scope: &mut Scope<'_>, plan: &Plan, launch: &Launch) -> Vec<String> {
    let Action::Kernel(KernelLaunch { global, local, offset, args, .. }) =
        &scope.spec.launches[launch.origin].action
    else {
        return Vec::new();
    };
    let call = launch.args().iter().map(|arg| match arg {
        Arg::Buffer(index) => plan.buffers()[*index].name().into(),
        Arg::Scalar { name: Some(name), .. } => name.to_string(),
        Arg::Scalar { value, .. } => format!("({}){value}", value.element().c_name()),
        Arg::Local(bytes) => format!("{bytes} bytes of local memory"),
        Arg::Composite(whole) => whole.name().map(String::from).unwrap_or_else(|| {
            format!(
                "{{{}}}",
                Vec::from_iter(whole.numbers.iter().map(|it| it.value.to_string())).join(", ")
            )
        }),
        Arg::Sampler(sampler) => sampler.to_string(),
        Arg::Null => "NULL".into(),
    });
    let mut lines = vec![format!("  {}({})", launch.kernel(), Vec::from_iter(call).join(", "))];
    for (index, (arg, (stated, _))) in launch.args().iter().zip(args).enumerate() {
        let (here, formula) = match (arg, stated) {
            (Arg::Scalar { value, .. }, ArgSpec::Computed(_, formula)) => {
                (value.to_string(), formula)
            }
            (Arg::Local(bytes), ArgSpec::Local(formula)) => (bytes.to_string(), formula),
            _ => continue,
        };
        let general = number(scope, formula, &here);
        lines.extend(
            (general != here).then(|| format!("    argument {index:<2} {here}, from {general}")),
        );
    }
    let mut extents = |formulas: &[Formula], values: &[usize]| {
        let here =
            format!("{{{}}}", Vec::from_iter(values.iter().map(usize::to_string)).join(", "));
        let each = formulas.iter().zip(values).map(|(it, value)| number(scope, it, value));
        match format!("{{{}}}", Vec::from_iter(each).join(", ")) {
            general if general == here => here,
            general => format!("{here}, from {general}"),
        }
    };
    lines.push(format!("    global size {}", extents(global, launch.global())));
    let local = launch.local().map(|values| extents(local, values));
    lines.push(format!("    local size  {}", local.as_deref().unwrap_or("NULL")));
    lines.extend(
        launch.offset().map(|values| format!("    offset      {}", extents(offset, values))),
    );
    if plan.programs.len() > 1 {
        lines.push(format!("    from a build with -D{PROGRAM}={}", launch.program));
    }
    lines
}

/// In terms of the sizes, if it depends on them.
fn number(scope: &mut Scope<'_>, formula: &Formula, value: impl Display) -> String {
    match scope.in_terms_of_sizes(formula) {
        Residual::Known(_) => value.to_string(),
        Residual::Open(text, _) => text,
        Residual::Unspeakable if formula.reads_sizes => format!("{value} at this size"),
        Residual::Unspeakable => value.to_string(),
    }
}

/// Its `#line`s would send a compiler's messages to files that the reader does not have.
fn own_source(plan: &Plan) -> String {
    let chosen = |(place, prelude)| format!("#if {PROGRAM} == {place}\n{prelude}#endif\n");
    let source = match plan.programs.len() {
        1 => plan.source(),
        _ => plan.preludes().enumerate().map(chosen).collect::<String>() + &plan.spec.bundle.source,
    };
    source.split_inclusive('\n').filter(|line| !line.starts_with("#line ")).collect()
}

fn paragraph(text: &str) -> Vec<String> {
    textwrap::wrap(text, WIDTH).into_iter().map(String::from).collect()
}

fn list(heading: &str, items: &[String]) -> Vec<String> {
    let options = textwrap::Options::new(WIDTH).initial_indent("  - ").subsequent_indent("    ");
    let lines = items.iter().flat_map(|item| textwrap::wrap(item, &options)).map(String::from);
    (!items.is_empty()).then(|| heading.into()).into_iter().chain(lines).collect()
}

/// In ASCII, which every compiler takes. A name must not end the comment, or join the next line to it.
fn commented(line: &str) -> String {
    let line = line.replace('µ', "u").replace(|c: char| !matches!(c, ' '..='~'), "?");
    let line = line.trim_end();
    let end = if line.ends_with('\\') || line.ends_with("??/") { "." } else { "" };
    format!("//{}{line}{end}\n", if line.is_empty() { "" } else { " " })
}
