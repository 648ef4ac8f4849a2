//! `cltune compare`

use super::choice::KernelChoice;
use super::console::Console;
use super::options::{self, ProblemOptions};
use super::output::result::block;
use super::output::{self, units};
use super::steering::TrialOptions;
use super::tuning::{self, TuningOptions};
use super::{Common, Found};
use crate::error::Result;
use crate::formats::subject::with_subject;
use crate::sweep::{Comparison, Side, Tuner};
use crate::wording;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Race the winners of two specs or versions, and give the new time over the old with its interval
///
/// One that has no winner is swept first. Nothing is stored, so nothing changes for your application.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cltune compare blur@previous blur\n  cltune compare main/blur.cl blur.cl --fail-if-slower 5%"
)]
pub(super) struct Args {
    /// A kernel's name, NAME@VERSION, or the path of a spec or a .cl file
    old: PathBuf,
    /// The same
    new: PathBuf,
    /// Exit with status 1 if NEW is shown to be slower by more than this
    #[arg(long, value_name = "SHARE", value_parser = options::slowdown)]
    fail_if_slower: Option<f64>,
    #[command(flatten)]
    choice: KernelChoice,
    /// An index, an ID, gpu, cpu, or part of a name; repeat it for more [default: each distinct device]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
    #[command(flatten)]
    tuning: TuningOptions,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let (cancel, settings) = (tuning::cancel_on_signal(), args.tuning.settings(common)?);
    let trial = TrialOptions {
        devices: &args.devices,
        timeouts: settings.timeouts,
        cancel: cancel.clone(),
    };
    let specs = args.choice.pair([&args.old, &args.new], common, &trial)?;
    let console = Console::new(args.tuning.verbose, &|_| Ok(()));
    let (mut results, mut found) = (Vec::new(), Found::Everything);
    let mut report = |comparison: Comparison| {
        console.clear();
        if !common.json {
            let gap = if results.is_empty() { "" } else { "\n" };
            output::print(gap.to_string() + &text(&comparison, args.fail_if_slower))?;
        }
        results.push(json(&comparison, args.fail_if_slower));
        if let Some(limit) = args.fail_if_slower.filter(|&limit| comparison.is_slower_than(limit)) {
            let (title, limit) = (title(&comparison), units::percent(limit));
            output::say(
                "error",
                format_args!("{title} is slower than before by more than {limit}"),
            );
            found = Found::NotEverything;
        }
        Ok(())
    };
    let (store, problems) = (common.read_store()?, args.problems.set());
    let compared = Tuner::new(settings, &console, cancel).compare(
        &store,
        &specs,
        &args.devices,
        &problems,
        &mut report,
    );
    console.clear();
    if common.json && (compared.is_ok() || !results.is_empty()) {
        output::print_json(&json!({ "results": results }))?;
    }
    compared.map(|()| found)
}

fn title(comparison: &Comparison) -> String {
    wording::title(&comparison.sides[1].spec.name, &comparison.problem, &comparison.device)
}

fn json(comparison: &Comparison, limit: Option<f64>) -> Value {
    let [old, new] = comparison.sides.each_ref().map(|Side { spec, winner, time_ns, .. }| {
        json!({
            "kernel": spec.name,
            "version": spec.version(),
            "config": winner.fastest().config,
            "rewritten": winner.rewritten.is_some(),
            "time_ns": time_ns,
        })
    });
    let figures = json!({
        "old": old,
        "new": new,
        "ratio": comparison.ratio,
        "ratio_ci": comparison.interval,
        "confidence": comparison.confidence,
        "slower": limit.map(|limit| comparison.is_slower_than(limit)),
    });
    with_subject(&comparison.device, &comparison.problem, figures)
}

fn text(comparison: &Comparison, limit: Option<f64>) -> String {
    let [old, new] =
        comparison.sides.each_ref().map(|Side { spec, winner, time_ns, was_swept }| {
            let config = wording::winner(spec, winner);
            let origin = if *was_swept { "tuned for this comparison" } else { "already tuned" };
            format!(
                "{} for {}@{}, {origin}\n{config}",
                units::time(*time_ns),
                spec.name,
                spec.version()
            )
        });
    let Comparison { ratio, interval: [low, high], confidence, .. } = *comparison;
    let [ratio, from, to] = [ratio, low, high].map(|it| units::significant(it, 4));
    let verdict = match (low > 1.0, high < 1.0) {
        (true, _) => "the new one is slower",
        (_, true) => "the new one is faster",
        _ => "neither is shown to be faster",
    };
    let mut rows = vec![
        ("old", old),
        ("new", new),
        (
            "ratio",
            format!(
                "{ratio}x the old time ({} interval {from}x to {to}x)",
                units::percent(confidence)
            ),
        ),
        ("verdict", verdict.into()),
    ];
    rows.extend(limit.map(|limit| {
        let share = units::percent(limit);
        let outcome = match comparison.is_slower_than(limit) {
            true => format!("fails: it is more than {share} slower"),
            false if high > 1.0 + limit => {
                format!("passes, but a loss of more than {share} is not ruled out")
            }
            false => format!("passes: it is not more than {share} slower"),
        };
        ("gate", outcome)
    }));
    block(&title(comparison), &rows)
}
