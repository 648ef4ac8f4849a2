//! `cltune history`

use super::choice::KernelChoice;
use super::filter::FilterOptions;
use super::output::{self, units};
use super::{Common, Found};
use crate::error::Result;
use crate::formats::source_file::is_source;
use crate::formats::subject::with_subject;
use crate::query::history::{Entry, HistoryWinner, history};
use crate::wording;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// List a kernel's versions, latest first, each with its winners
///
/// Wherever a command takes a kernel's name, NAME@VERSION is one of these. VERSION is at least four of
/// its digits, latest or previous.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name, NAME@VERSION, or the path of a spec or a .cl file
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
    #[command(flatten)]
    choice: KernelChoice,
    #[command(flatten)]
    filter: FilterOptions,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let spec = args.choice.spec(&args.kernel, common)?;
    let mut entries = history(&common.read_store()?, &spec, &args.filter.filter())?;
    if !args.kernel.is_file() && args.kernel != Path::new(&spec.name) {
        // It was named as NAME@VERSION.
        entries.retain(|it| it.version.spec.code_hash() == spec.code_hash());
    }
    if common.json {
        let versions = Vec::from_iter(entries.iter().map(json));
        output::print_json(&json!({ "kernel": spec.name, "versions": versions }))?;
    } else {
        output::print(Vec::from_iter(entries.iter().map(text)).join("\n\n"))?;
    }
    if args.kernel.is_file() {
        let (file, code) = (args.kernel.display(), spec.code_hash());
        let note = match entries.iter().find(|it| it.version.spec.code_hash() == code) {
            Some(entry) => format!("{file} is version {}", entry.version.spec.version()),
            None if is_source(&args.kernel) => format!("{file} has not been swept as it is now"),
            None => format!("{file} is version {}, which has not been swept", spec.version()),
        };
        output::say("note", note);
    }
    Ok(Found::Everything)
}

fn json(Entry { version, is_served, winners }: &Entry) -> Value {
    let winners = winners.iter().map(|HistoryWinner { device, winner, ratio }| {
        let fastest = winner.fastest();
        let figures = json!({
            "config": fastest.config,
            "rewritten": winner.rewritten.is_some(),
            "time_ns": fastest.evidence.time_ns,
            "speedup": fastest.evidence.speedup,
            "measured_at": fastest.evidence.measured_at,
            "ratio": ratio,
        });
        with_subject(device, &winner.problem, figures)
    });
    json!({
        "version": version.spec.version(),
        "swept_at": version.swept_at,
        "origin": version.spec.bundle.file,
        "served": is_served,
        "winners": Vec::from_iter(winners),
    })
}

fn text(Entry { version, is_served, winners }: &Entry) -> String {
    let (spec, served) = (&version.spec, if *is_served { " (served)" } else { "" });
    let when = version.swept_at.get(..16).unwrap_or("").replace('T', " ");
    let title = format!(
        "{}@{}{served}, swept {when} UTC from {}",
        spec.name,
        spec.version(),
        spec.bundle.file
    );
    let rows = winners.iter().map(|HistoryWinner { device, winner, ratio }| {
        vec![
            device.name.clone(),
            device.driver.clone(),
            winner.problem.to_string(),
            units::time(winner.fastest().evidence.time_ns),
            ratio.map_or("-".into(), units::times),
            wording::winner(spec, winner),
        ]
    });
    let body = match winners.is_empty() {
        true => "no winners".into(),
        false => {
            output::table(&["device", "driver", "problem", "time", "against older", "config"], rows)
        }
    };
    format!("{title}\n{}", output::indented(&body))
}
