//! `cltune check`

use super::options::ProblemOptions;
use super::output::{self, result::block, units};
use super::{Common, Found, Outcome, select};
use crate::model::error::ErrorKind;
use crate::model::scope::Scope;
use crate::tuner::bench::Stop;
use crate::tuner::device_bench::DeviceBench;
use crate::tuner::inspect::inspect;
use crate::tuner::search::Domain;
use crate::tuner::space::Space;
use crate::tuner::worker::Limits;
use serde_json::json;
use std::path::PathBuf;

/// Check a spec and count its valid configs, without running anything
///
/// Where there is a device, the baseline is also built, and each launch is checked against its
/// kernel's signature.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A spec's path, or a kernel's name
    #[arg(value_name = "SPEC")]
    kernel: PathBuf,
    /// The device to build on: an index, an ID, gpu, cpu, or part of a name [default: the first]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    #[command(flatten)]
    problem: ProblemOptions,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let spec = select::spec(&args.kernel, common)?;
    let [problem] = &args.problem.for_one(&spec)?[..] else {
        return Err(ErrorKind::Argument.error("`check` takes one problem at a time").into());
    };
    let attached = match select::attached(args.device.as_slice()) {
        Err(Stop::Failed(why)) if args.device.is_none() && spec.names.facts.is_empty() => {
            output::say("warning", format_args!("the source is not checked: {why}"));
            None
        }
        found => found?.into_iter().next(),
    };
    let mut space = Space::new(Scope::new(
        &spec,
        problem,
        attached.as_ref().map(|attached| &attached.device),
    )?)?;
    let inspection = inspect(&mut space)?;
    inspection.warnings.iter().for_each(|warning| output::say("warning", warning));
    if let Some(attached) = &attached {
        let mut bench = DeviceBench::new(spec.clone(), attached, Limits::default(), || {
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

    let size = space.size();
    let parameters = spec.parameters.iter().map(|parameter| &parameter.name).zip(space.values());
    if common.json {
        output::print_json(&json!({
            "kernel": spec.name,
            "size": problem.sizes,
            "types": problem.types,
            "parameters": parameters.collect::<std::collections::BTreeMap<_, _>>(),
            "baseline": inspection.baseline,
            "valid_configs": size.configs,
            "valid_configs_estimated": size.is_estimate,
            "built_on": attached.map(|attached| output::result::device_json(&attached.device)),
        }))?;
        return Ok(Found::Everything);
    }
    let about = if size.is_estimate { "about " } else { "" };
    let lists: Vec<String> =
        parameters.map(|(name, values)| format!("{name} = {}", abridged(values))).collect();
    let mut rows = vec![
        ("space", lists.join("\n")),
        ("baseline", output::config(&spec, &inspection.baseline)),
    ];
    rows.extend(attached.map(|attached| {
        ("source", format!("builds on {}, and the launches fit its kernels", attached.device.name))
    }));
    output::print(block(
        &format!("{} {problem}: {about}{}", spec.name, units::count(size.configs, "valid config")),
        &rows,
    ))?;
    Ok(Found::Everything)
}

fn abridged(values: &[crate::model::expr::Value]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<String> = values.iter().take(SHOWN).map(ToString::to_string).collect();
    shown.join(", ")
        + &if values.len() > SHOWN {
            format!(", ... ({} values)", values.len())
        } else {
            String::new()
        }
}
