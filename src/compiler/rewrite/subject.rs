//! The kernel that a spec launches, read as one of its configs builds it.
//!
//! An integer macro stays a name where it can, so that its parameter is tuned along with the rewrites.
//! Every other parameter is held at one value.

use super::kernel::{Given, Kernel, MOST_ITEMS};
use super::names::Names;
use super::simplify::{self, Launched};
use super::{Refusal, Request};
use crate::compiler::front::tree::{Expr, Unit};
use crate::compiler::front::{self, Environment};
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::spec::macros::{self, Origin};
use crate::spec::plan::{Arg, Plan};
use crate::spec::scope::Scope;
use crate::spec::{Action, ArgSpec, Formula, KernelLaunch, Spec};
use crate::text::c::is_word;
use crate::text::diagnostic::Diagnostic;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Subject<'a> {
    pub launch: OwnLaunch<'a>,
    pub unit: Unit,
    pub kernel: Kernel,
    /// What the device's compiler defines, of all that the source asks for.
    pub premises: BTreeMap<String, Option<i64>>,
    /// The config whose launch the rewritten kernel stands for.
    pub config: Config,
    /// Its global size.
    pub items: Vec<u64>,
    pub given: Given,
    /// The parameters that may have other values than in that config.
    pub free: BTreeSet<usize>,
    /// Expressions that must hold for the kernel to mean what it was read as.
    pub conditions: Vec<String>,
}

/// The one launch of a spec.
#[derive(Clone, Copy)]
pub(super) struct OwnLaunch<'a> {
    /// Among the spec's launches and fills.
    pub place: usize,
    launch: &'a KernelLaunch,
}

impl Subject<'_> {
    /// The global offsets that the kernel has a parameter for.
    pub fn offsets(&self) -> impl Iterator<Item = &Formula> {
        let axes = self.kernel.axes.iter().zip(&self.launch.offset);
        axes.filter_map(|(axis, first)| axis.offset.and(Some(first)))
    }
}

impl std::ops::Deref for OwnLaunch<'_> {
    type Target = KernelLaunch;

    fn deref(&self) -> &KernelLaunch {
        self.launch
    }
}

impl From<Diagnostic> for Refusal {
    fn from(fault: Diagnostic) -> Refusal {
        Refusal::InSpec(fault.message)
    }
}

fn own_launch(spec: &Spec) -> Result<OwnLaunch<'_>, Refusal> {
    let mut launches = spec.launches.iter().enumerate().filter_map(|(place, it)| {
        let Action::Kernel(launch) = &it.action else { return None };
        let is_single = it.when.is_none() && it.repeat.is_none();
        Some(is_single.then_some(OwnLaunch { place, launch }))
    });
    match (launches.next(), launches.next()) {
        (Some(Some(launch)), None) => Ok(launch),
        _ => Err(Refusal::InSpec(
            "only a spec with one launch, and no `when` or `repeat`, is rewritten".into(),
        )),
    }
}

pub(super) fn read<'a>(
    request: &Request<'a>,
    scope: &mut Scope<'_>,
) -> Result<Subject<'a>, Refusal> {
    // The user's own launch sizes are the plainest, so they come first.
    let (spec, baseline) = (request.spec, scope.baseline()?);
    if let Some(unchecked) = spec.unchecked_warning() {
        return Err(Refusal::InSpec(format!(
            "{unchecked}, so a fault in a rewrite could go unseen"
        )));
    }
    let compiled = &compiled_parameters(spec) | &held_parameters(spec, own_launch(spec)?);
    let own_launch = Config::new(spec.parameters.iter().enumerate().filter_map(|(place, it)| {
        let from = if compiled.contains(&place) { request.own_best } else { &baseline };
        Some((it.name.clone(), from.get(&it.name)?.clone()))
    }));
    if own_launch != *request.own_best
        && scope.allows(&own_launch)
        && let Ok(subject) = read_as(request, scope, &own_launch, true)
    {
        return Ok(subject);
    }
    read_as(request, scope, request.own_best, true)
}

/// The parameters on which a macro depends.
fn behind(spec: &Spec, origin: &Origin) -> Vec<usize> {
    match origin {
        Origin::Type(_) => Vec::new(),
        Origin::Parameter(slot) => vec![slot - spec.names.parameters.start],
        Origin::Define(formula) => formula.parameters.clone(),
    }
}

fn compiled_parameters(spec: &Spec) -> BTreeSet<usize> {
    spec.macros.iter().filter(|it| it.is_named).flat_map(|it| behind(spec, &it.origin)).collect()
}

/// Those in the build options, and in the launch's own macros.
fn held_parameters(spec: &Spec, launch: OwnLaunch<'_>) -> BTreeSet<usize> {
    let in_macros = launch.defines.iter().flat_map(|(_, formula)| &formula.parameters);
    spec.in_options.iter().chain(in_macros).copied().collect()
}

fn read_as<'a>(
    request: &Request<'a>,
    scope: &mut Scope<'_>,
    config: &Config,
    keeps_symbols: bool,
) -> Result<Subject<'a>, Refusal> {
    let (spec, launch, plan) = (request.spec, own_launch(request.spec)?, scope.plan(config)?);
    let mut values = macro_values(scope, &plan)?;
    let mut environment = Environment { options: plan.options().into(), ..Environment::default() };
    environment.driver.clone_from(request.driver_macros);
    let of_launch = &plan.programs[0];
    environment
        .defines
        .extend(of_launch.iter().map(|(name, it)| (name.clone(), macros::tokens(it))));
    for ((entry, tokens), (_, symbol)) in plan.macros().zip(&values) {
        match symbol.filter(|_| keeps_symbols) {
            _ if of_launch.iter().any(|(name, _)| *name == entry.name) => {}
            Some(value) => drop(environment.symbols.insert(entry.name.clone(), value)),
            None => environment.defines.push((entry.name.clone(), tokens)),
        }
    }
    let (unit, premises) =
        front::read(&spec.bundle.source, &environment).map_err(Refusal::InSource)?;
    let unknown = premises.driver.keys().filter(|name| !request.driver_macros.contains_key(*name));
    if let unknown @ [_, ..] = &unknown.cloned().collect::<Vec<_>>()[..] {
        return Err(Refusal::NeedsMacros(unknown.to_vec()));
    }
    let (kernel, items) = simplified(spec, launch, &plan, &unit)?;
    // A reduction is proved for one config.
    if kernel.communicates.is_some() && !environment.symbols.is_empty() {
        return read_as(request, scope, config, false);
    }

    let (mut free, mut conditions) =
        (&compiled_parameters(spec) - &held_parameters(spec, launch), Vec::new());
    for (_, formula) in &launch.defines {
        conditions.push(format!("({}\n) == {}", formula.text, literal(&scope.eval(formula)?)));
    }
    for (first, items) in launch.offset.iter().zip(&launch.global) {
        conditions.push(format!("({}\n) + ({}\n) <= {MOST_ITEMS}", first.text, items.text));
    }
    for (entry, (value, _)) in
        spec.macros.iter().zip(values.drain(..)).filter(|(it, _)| it.is_named)
    {
        let name = &entry.name;
        if !environment.symbols.contains_key(name) || premises.fixed_symbols.contains(name) {
            behind(spec, &entry.origin).iter().for_each(|place| _ = free.remove(place));
            conditions.push(format!("{name} == {}", literal(&value)));
        } else if matches!(entry.origin, Origin::Define(_)) {
            conditions.push(format!("abs({name}) < 2**31"));
        }
    }
    let axes = kernel.axes.iter().zip(&launch.local).zip(&launch.global);
    for ((axis, local), global) in axes.filter(|_| kernel.knows_groups) {
        let Some(size) = axis.group else { continue };
        local.parameters.iter().for_each(|place| _ = free.remove(place));
        conditions
            .push(format!("({}\n) == {size} and ({}\n) % {size} == 0", local.text, global.text));
    }
    let (premises, config) = (premises.driver, config.clone());
    let mut given = scalars(&kernel, &plan, &items);
    given.extend(environment.symbols.into_iter().map(|(name, value)| (name, value.into())));
    Ok(Subject { launch, unit, kernel, premises, config, items, given, free, conditions })
}

fn scalars(kernel: &Kernel, plan: &Plan, items: &[u64]) -> Given {
    let args = kernel.parameters.iter().zip(plan.launches().flat_map(|it| it.args()));
    let own = args.filter_map(|(&id, arg)| match arg {
        Arg::Scalar { value, .. } => Some((id, value.to_f64() as i64)),
        _ => None,
    });
    let sizes = kernel.axes.iter().zip(items).map(|(axis, &size)| (axis.items, size as i64));
    let firsts = plan.launches().flat_map(|it| it.offset().unwrap_or(&[0; 3]));
    let offsets =
        kernel.axes.iter().zip(firsts).filter_map(|(axis, &it)| Some((axis.offset?, it as i64)));
    own.chain(sizes)
        .chain(offsets)
        .map(|(id, value)| (kernel.variable(id).name.clone(), value))
        .collect()
}

/// Each macro's value, and that again if the macro is an `int` in every config.
fn macro_values(scope: &mut Scope<'_>, plan: &Plan) -> Result<Vec<(Value, Option<i32>)>, Refusal> {
    let spec = scope.spec;
    let as_int = |value: &Value| match value {
        Value::Int(number) => i32::try_from(*number).ok().filter(|it| *it != i32::MIN),
        _ => None,
    };
    let mut values = Vec::new();
    for (entry, _) in plan.macros() {
        let (value, others) = match &entry.origin {
            Origin::Type(place) => {
                (spec.types[*place].value_in(scope.problem).1.clone(), Vec::new())
            }
            Origin::Parameter(slot) => {
                (scope.slot(*slot).clone(), scope.values(slot - spec.names.parameters.start)?)
            }
            Origin::Define(formula) => (scope.eval(formula)?, Vec::new()),
        };
        let symbol = as_int(&value)
            .filter(|_| entry.is_named && others.iter().all(|it| as_int(it).is_some()));
        values.push((value, symbol));
    }
    Ok(values)
}

fn simplified(
    spec: &Spec,
    launch: OwnLaunch<'_>,
    plan: &Plan,
    unit: &Unit,
) -> Result<(Kernel, Vec<u64>), Refusal> {
    let function = unit.functions.iter().find(|it| it.is_kernel && *it.name == *launch.name);
    let Some((function, planned)) = function.zip(plan.launches().next()) else {
        return Err(Refusal::InSpec(format!(
            "the definition of `{}` could not be read",
            launch.name
        )));
    };
    let group = |axis: usize| planned.local().map(|local| local[axis] as u64);
    let buffer = |(arg, _): &(ArgSpec, _)| {
        if let ArgSpec::Buffer(place) = arg { Some(*place) } else { None }
    };
    let launched = Launched {
        groups: (0..planned.global().len()).map(group).collect(),
        offsets: launch.offset.iter().map(|first| first.text != "0").collect(),
        buffers: launch.args.iter().map(buffer).collect(),
        nulls: launch.args.iter().map(|(arg, _)| matches!(arg, ArgSpec::Null)).collect(),
        assumes_finite: ["-cl-fast-relaxed-math", "-cl-finite-math-only"]
            .iter()
            .any(|it| plan.options().contains(it)),
    };
    let in_options = plan
        .options()
        .split(|it| !is_word(it))
        .flat_map(|word| [word, word.trim_start_matches('D')]);
    let bodies = unit.functions.iter().flat_map(simplify::expressions_in);
    let taken = (spec.macros.iter().map(|it| it.name.as_str()).chain(in_options))
        .chain(bodies.flat_map(Expr::nodes).filter_map(Expr::function))
        .chain([&*launch.name]);
    let kernel =
        simplify::kernel(unit, function, &launched, Names::avoiding(taken.map(String::from)));
    let mut kernel = kernel.map_err(Refusal::InSource)?;
    // A recorded spec has a size for each integer that kept its value, and names the others.
    let named = kernel.parameters.iter().zip(&launch.args);
    let named = named.filter(|(_, (arg, _))| matches!(arg, ArgSpec::Scalar(_)));
    kernel.changing = named.filter(|_| spec.recorded.is_some()).map(|(id, _)| *id).collect();
    Ok((kernel, planned.global().iter().map(|&it| it as u64).collect()))
}

/// A value as an expression.
pub fn literal(value: &Value) -> String {
    match value {
        Value::Str(text) => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        other => other.to_string(),
    }
}
