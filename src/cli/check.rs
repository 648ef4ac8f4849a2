//! `cltune check`

use super::choice::KernelChoice;
use super::console::Console;
use super::options::ProblemOptions;
use super::output::result::block;
use super::output::{self, units};
use super::steering::TrialOptions;
use super::{Common, Found};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::spec_file;
use crate::formats::subject::device_json;
use crate::formats::t1::Translation;
use crate::search::domain::Domain;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::sweep::{Checked, Settings, Tuner};
use crate::worker::Cancel;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// Check a spec and count its valid configs, without running anything
///
/// Where there is a device, the baseline is also built, and each launch is checked against its
/// kernel's signature. Only the draft of a .cl file is run, as by `init`. The configs of a T1 file are counted even if it cannot be swept.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The path of a spec, a .cl file or a T1 file, or a kernel's name
    #[arg(value_name = "SPEC")]
    kernel: PathBuf,
    #[command(flatten)]
    choice: KernelChoice,
    /// The device to build on: an index, an ID, gpu, cpu, or part of a name [default: the first]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    #[command(flatten)]
    problem: ProblemOptions,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let (timeouts, cancel) = Default::default();
    let trial = TrialOptions { devices: args.device.as_slice(), timeouts, cancel };
    let outcome = args
        .choice
        .spec_to_run(&args.kernel, common, &trial)
        .and_then(|spec| check(&spec, args, common));
    if let Err(why) = &outcome
        && matches!(why.kind(), ErrorKind::Spec | ErrorKind::Build)
        && spec_file::is_t1(&args.kernel)
        && let Ok(Translation { space: Some(space), .. }) = Translation::of(&args.kernel)
    {
        count(&space, why, common)?;
    }
    outcome
}

/// Prints the space of a T1 file that cannot be swept, if it has one.
fn count(spec: &Arc<Spec>, why: &Error, common: &Common) -> Result<()> {
    let problem = Problem::new();
    let Ok(space) = Scope::new(spec, &problem, None).and_then(Space::new) else { return Ok(()) };
    if common.json {
        output::print_json(&space_json(&space, Some(why)))?;
    } else {
        output::print(block(&title(&space), &[("space", lists(&space))]))?;
    }
    Ok(())
}

fn check(spec: &Arc<Spec>, args: &Args, common: &Common) -> Result<Found> {
    let [problem] = &args.problem.set().for_one(spec)?[..] else {
        return Err(ErrorKind::Argument.error("`check` takes one problem at a time"));
    };
    let console = Console::new(false, &|_| Ok(()));
    let tuner = Tuner::new(Settings::default(), &console, Cancel::default());
    let Checked { space, baseline, device, doubts, rewriting } =
        tuner.check(spec, args.device.clone(), problem)?;
    if common.json {
        let mut json = space_json(&space, None);
        json["baseline"] = json!(baseline);
        json["built_on"] = json!(device.as_ref().map(device_json));
        json["cannot_rewrite"] = json!(rewriting.and_then(Result::err));
        output::print_json(&json)?;
        return Ok(Found::Everything);
    }
    let mut rows = vec![("space", lists(&space)), ("baseline", output::config(spec, &baseline))];
    let fit = match doubts {
        0 => "and the launches fit its kernels".into(),
        _ => format!("but {} may not fit", units::count(doubts as u64, "argument")),
    };
    rows.extend(device.map(|device| ("source", format!("builds on {}, {fit}", device.name))));
    let in_words = |why| format!("not possible: {why}");
    rows.extend(rewriting.map(|it| ("rewrite", it.map_or_else(in_words, |()| "possible".into()))));
    output::print(block(&title(&space), &rows))?;
    Ok(Found::Everything)
}

fn space_json(space: &Space<'_>, why_not: Option<&Error>) -> serde_json::Value {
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
        "cannot_rewrite": null,
        "cannot_sweep": why_not.map(ToString::to_string),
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
