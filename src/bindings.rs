//! What the Python module needs beyond the public interface. It is no part of the library's promise.
//!
//! Results cross over as JSON.

use crate::api::Data;
use crate::cli::sweep::summary;
use crate::compiler::front::Environment;
use crate::compiler::front::types::AddressSpace;
use crate::compiler::signature::Signature;
use crate::error::{ErrorKind, Result};
use crate::search::domain::Domain;
use crate::search::space::Space;
use crate::spec::number_type::NumberType;
use crate::spec::scope::Scope;
use crate::worker::{Workers, os};
use crate::{
    Arg, Cancel, Choice, Config, ElementType, Outputs, Problem, Profile, Progress, Role, Spec,
    Sweep, Trial, Tuner, Winner,
};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::sync::Arc;

/// Runs the command line of a script, and gives its exit status.
pub fn command(arguments: Vec<OsString>) -> u8 {
    let script = arguments.first().and_then(|path| std::path::absolute(path).ok());
    script.into_iter().for_each(|path| drop(os::host::SCRIPT.set(path)));
    crate::cli::status_of(arguments)
}

/// Every device, in the order of their indices.
pub fn devices() -> Result<String> {
    let all = Workers { cancel: Cancel::default() }.devices()?;
    Ok(Value::from_iter(all.iter().map(|it| json!(it.device))).to_string())
}

fn number_type(name: &str) -> Result<NumberType> {
    NumberType::parse(name)
        .ok_or_else(|| ErrorKind::Argument.error(format!("unknown type `{name}`")))
}

/// Sets a type by its spelling.
pub fn with_type(problem: Problem, name: &str, spelling: &str) -> Result<Problem> {
    number_type(spelling).map(|it| problem.vector(name, it.element, it.lanes))
}

/// `Spec::input` or `Spec::answer`, for numbers of the type that is spelt.
pub fn add_data<'a>(
    spec: &mut Spec<'a>,
    name: &str,
    is_answer: bool,
    element: &str,
    bytes: &'a [u8],
) -> Result<()> {
    let all = if is_answer { &mut spec.changes.answers } else { &mut spec.changes.inputs };
    all.insert(name.into(), Data { element: number_type(element)?.element, bytes });
    Ok(())
}

/// A buffer's bytes, and the type of its numbers.
pub fn read(outputs: &mut Outputs<'_>, name: &str) -> Result<(Vec<u8>, &'static str)> {
    Ok((outputs.bytes(name)?, outputs.type_name(name)?))
}

/// The names of the buffers that a check may read.
pub fn buffer_names(outputs: &Outputs<'_>) -> Vec<String> {
    outputs.names()
}

/// Runs the baseline once, and gives what it has left in these buffers.
pub fn run_once(tuner: &Tuner<'_>, spec: &Spec<'_>, names: &[String]) -> Result<Vec<Vec<u8>>> {
    tuner.run_once(spec, |outputs| names.iter().map(|name| outputs.bytes(name)).collect())
}

fn written<'a>(spec: &'a Spec<'_>) -> Result<&'a Arc<crate::spec::Spec>> {
    spec.written()?
        .ok_or_else(|| ErrorKind::Argument.error("a source has no spec until it is swept"))
}

fn read_configs(json: &str) -> Result<Vec<Config>> {
    serde_json::from_str(json)
        .map_err(|why| ErrorKind::Argument.error(format!("cannot read the configs: {why}")))
}

/// Makes the tuner try a list of configs, however little its budget allows.
pub fn require(tuner: &mut Tuner<'_>, configs: &str) -> Result<()> {
    read_configs(configs).map(|configs| tuner.settings.required = configs)
}

/// The valid configs of a spec that asks nothing of a device.
pub fn count(spec: &Spec<'_>) -> Result<u64> {
    Ok(Space::new(Scope::new(written(spec)?, &Problem::new(), None)?)?.size().configs)
}

/// Which of a list of configs meet such a spec's constraints.
pub fn allows(spec: &Spec<'_>, configs: &str) -> Result<Vec<bool>> {
    let (configs, problem) = (read_configs(configs)?, Problem::new());
    let mut scope = Scope::new(written(spec)?, &problem, None)?;
    Ok(configs.iter().map(|config| scope.allows(config)).collect())
}

/// The places of the arguments that a kernel cannot write through, with these macros above its source.
pub fn read_only(
    spec: &Spec<'_>,
    kernel: &str,
    defines: Vec<(String, String)>,
) -> Result<Vec<usize>> {
    let spec = written(spec)?;
    let environment =
        Environment { options: spec.options.clone(), defines, ..Environment::default() };
    let parameters = Signature::read(&spec.bundle.source, &environment, kernel, 3).parameters;
    let all = parameters.iter().map(|(_, layout)| layout).enumerate();
    Ok(all
        .filter(|(_, it)| it.is_const || it.space == AddressSpace::Constant)
        .map(|(place, _)| place)
        .collect())
}

/// The fields of `cltune sweep --json`, and what Python shows beside them.
pub fn sweep_json(sweep: &Sweep) -> String {
    let result = &sweep.result;
    let raced = result.race().into_iter().flat_map(|race| &race.lineup.finalists);
    let rewritten = result.second_stage().into_iter().flat_map(|it| &it.trials);
    json!({
        "result": summary::json(result),
        "summary": summary::text(result),
        "winner": sweep.winner().ok().as_ref().map(winner),
        "trials": Value::from_iter(sweep.trials().iter().map(trial)),
        "rewritten_trials": Value::from_iter(rewritten.map(trial)),
        "finalists": Value::from_iter(raced.map(|it| json!({ "config": it.config, "samples_ns": it.samples_ns }))),
        "notes": sweep.notes(),
    })
    .to_string()
}

/// Its fields, by their names.
pub fn progress_json(progress: &Progress) -> String {
    json!({
        "tried": progress.tried,
        "planned": progress.planned,
        "best_ns": progress.best.map(|it| it.as_nanos() as u64),
        "is_rewritten": progress.is_rewritten,
        "trial": progress.trial.as_ref().map(trial),
    })
    .to_string()
}

fn trial(trial: &Trial) -> Value {
    json!({
        "config": trial.config,
        "outcome": trial.outcome(),
        "time_ns": trial.estimate_ns(),
        "samples_ns": trial.result.as_ref().map_or(&[][..], |it| &it.samples_ns),
        "detail": trial.failure().map(|(_, detail)| detail),
    })
}

/// A list of them.
pub fn winners_json(profile: &Profile) -> String {
    Value::from_iter(profile.winners().map(|it| winner(&it))).to_string()
}

fn winner(own: &Winner) -> Value {
    json!({
        "device": own.device().name(),
        "problem": own.problem(),
        "config": own.config(),
        "evidence": own.evidence(),
        "rewritten": own.rewritten().as_ref().map(winner),
    })
}

/// The config in use, and the arguments that a program may set.
pub fn choice_json(choice: &Choice) -> String {
    let plan = choice.plan();
    let buffers = plan.buffers().iter().filter(|it| it.role() != Role::Scratch).map(|it| {
        let element = Some(it.element()).filter(|it| *it != ElementType::U8);
        (it.name(), json!({ "type": element, "bytes": it.bytes() }))
    });
    let scalars = plan.launches().flat_map(|it| it.args()).filter_map(|arg| match arg {
        Arg::Composite(whole) => Some((whole.name()?.to_owned(), Value::Null)),
        _ => None,
    });
    let numbers = plan.scalars().map(|(name, value)| (name.to_string(), json!(value.element())));
    json!({
        "config": choice.config(),
        "reason": choice.reason(),
        "buffers": Value::from_iter(buffers),
        "scalars": Value::from_iter(scalars.chain(numbers)),
    })
    .to_string()
}

/// As `cltune export` writes it.
pub fn profile_json(profile: &Profile) -> Result<String> {
    profile
        .to_json()
        .map_err(|why| ErrorKind::Profile.error(format!("cannot write the profile: {why}")))
}
