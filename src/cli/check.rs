//! `cltune check`

use super::options::ProblemOptions;
use super::output::result::block;
use super::output::{self, units};
use super::{Common, Found, Outcome, select};
use crate::error::{Error, ErrorKind};
use crate::formats::subject::device_json;
use crate::search::Domain;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::sweep::inspect::inspect;
use crate::trial::bench::Stop;
use crate::worker::Timeouts;
use crate::worker::bench::DeviceBench;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// Check a spec and count its valid configs, without running anything
///
/// Where there is a device, the baseline is also built, and each launch is checked against its
/// kernel's signature. The configs of a T1 file are counted even if it cannot be swept.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A spec's or a T1 file's path, or a kernel's name
    #[arg(value_name = "SPEC")]
    kernel: PathBuf,
    /// The device to build on: an index, an ID, gpu, cpu, or part of a name [default: the first]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    #[command(flatten)]
    problem: ProblemOptions,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let Some(translation) = select::t1(&args.kernel)? else {
        return check(&select::spec(&args.kernel, common)?, args, common);
    };
    let outcome = translation.spec.map_err(Stop::from).and_then(|spec| check(&spec, args, common));
    if let (Err(Stop::Failed(why)), Some(space)) = (&outcome, &translation.space)
        && matches!(why.kind(), ErrorKind::Spec | ErrorKind::Build)
    {
        count(space, why, common)?;
    }
    outcome
}

/// Prints the space of a T1 file that cannot be swept, if it has one.
fn count(spec: &Arc<Spec>, why: &Error, common: &Common) -> Result<(), Stop> {
    let problem = Problem::new();
    let Ok(space) = Scope::new(spec, &problem, None).and_then(Space::new) else { return Ok(()) };
    if common.json {
        output::print_json(&space_json(&space, Some(why)))?;
    } else {
        output::print(block(&title(&space), &[("space", lists(&space))]))?;
    }
    Ok(())
}

fn check(spec: &Arc<Spec>, args: &Args, common: &Common) -> Outcome {
    let [problem] = &args.problem.for_one(spec)?[..] else {
        return Err(ErrorKind::Argument.error("`check` takes one problem at a time").into());
    };
    let attached = match select::attached(args.device.as_slice()) {
        Err(Stop::Failed(why)) if args.device.is_none() && spec.names.facts.is_empty() => {
            output::say("warning", format_args!("the source is not checked: {why}"));
            None
        }
        found => found?.into_iter().next(),
    };
    let mut space =
        Space::new(Scope::new(spec, problem, attached.as_ref().map(|attached| &attached.device))?)?;
    let inspection = inspect(&mut space)?;
    inspection.warnings.iter().for_each(|warning| output::say("warning", warning));
    if let Some(attached) = &attached {
        let mut bench = DeviceBench::new(spec.clone(), attached, Timeouts::default(), || {
            output::say("note", "waiting for a sweep on this device")
        });
        let built = bench.inspect(problem, inspection.exemplars)?;
        built.map_err(|failure| {
            ErrorKind::Build.error(format!(
                "the baseline does not build on {}:\n{}",
                attached.device.name, failure.detail
            ))
        })?;
    }

    if common.json {
        let mut json = space_json(&space, None);
        json["baseline"] = json!(inspection.baseline);
        json["built_on"] = json!(attached.map(|attached| device_json(&attached.device)));
        output::print_json(&json)?;
        return Ok(Found::Everything);
    }
    let mut rows =
        vec![("space", lists(&space)), ("baseline", output::config(spec, &inspection.baseline))];
    rows.extend(attached.map(|attached| {
        ("source", format!("builds on {}, and the launches fit its kernels", attached.device.name))
    }));
    output::print(block(&title(&space), &rows))?;
    Ok(Found::Everything)
}

fn space_json(space: &Space<'_>, obstacle: Option<&Error>) -> serde_json::Value {
    let (Scope { spec, problem, .. }, size) = (space.scope(), space.size());
    let parameters = spec.parameters.iter().map(|parameter| &parameter.name).zip(space.values());
    json!({
        "kernel": spec.name,
        "size": problem.sizes,
        "types": problem.types,
        "parameters": parameters.collect::<BTreeMap<_, _>>(),
        "baseline": null,
        "valid_configs": size.configs,
        "valid_configs_estimated": size.is_estimate,
        "built_on": null,
        "cannot_sweep": obstacle.map(ToString::to_string),
    })
}

fn title(space: &Space<'_>) -> String {
    let (Scope { spec, problem, .. }, size) = (space.scope(), space.size());
    let about = if size.is_estimate { "about " } else { "" };
    let subject = format!("{} {problem}", spec.name);
    format!("{}: {about}{}", subject.trim_end(), units::count(size.configs, "valid config"))
}

fn lists(space: &Space<'_>) -> String {
    let parameters = space.scope().spec.parameters.iter().zip(space.values());
    let lists: Vec<String> = parameters
        .map(|(parameter, values)| format!("{} = {}", parameter.name, abridged(values)))
        .collect();
    lists.join("\n")
}

fn abridged(values: &[crate::spec::expr::Value]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<String> = values.iter().take(SHOWN).map(ToString::to_string).collect();
    shown.join(", ")
        + &if values.len() > SHOWN {
            format!(", ... ({} values)", values.len())
        } else {
            String::new()
        }
}
