//! `cltune advise`

mod answer;
mod json;
mod text;
mod warning;

use super::options::ProblemOptions;
use super::sweep::Report;
use super::tuning::{self, Prepared, Priors, TuningOptions};
use super::{Common, Found, Outcome, output, select};
use crate::advice::{self, Advice, Host, Limiter, SizeSeries, Swept};
use crate::error::Result;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::store::Store;
use crate::trial::bench::Stop;
use crate::worker::Attached;
use output::result::Shown;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::PathBuf;

/// Explain what limits a kernel, whether the device beats the host, and what to change
///
/// It first sweeps the kernel, as `sweep` does. Then it measures the device's ceilings, and the
/// winner with and without transfers, beside the host, at a range of sizes.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name or a spec's path
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
    /// An index, an ID, gpu, cpu, or part of a name; repeat it for more [default: each distinct device]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
    #[command(flatten)]
    tuning: TuningOptions,
}

/// All that is said of one problem on one device.
struct Findings<'a> {
    shown: &'a Shown<'a>,
    /// The problem that is shown may be a stand-in for this one.
    asked: &'a Problem,
    baseline: &'a Config,
    advice: &'a Advice,
    host: &'a Host,
}

/// What has been printed, or is kept for the end.
#[derive(Default)]
struct Said {
    objects: Vec<Value>,
    rows: Vec<text::Compared>,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    tuning::catch_signals();
    let spec = select::spec(&args.kernel, common)?;
    let asked = args.problems.for_one(&spec)?;
    let devices = select::attached(&args.devices)?;
    let cases: Vec<(&Problem, &Attached, Problem)> = asked
        .iter()
        .flat_map(|asked| devices.iter().map(move |attached| (asked, attached)))
        .map(|(asked, attached)| {
            (asked, attached, SizeSeries::new(&spec, &attached.device, asked).measurable())
        })
        .collect();
    let mut warned = HashSet::new();
    let prepared = cases.iter().map(|(_, attached, problem)| {
        tuning::prepare(&spec, problem, &attached.device, &mut warned)
    });
    let mut prepared = prepared.collect::<Result<Vec<_>>>()?;
    let priors = args.tuning.priors()?;
    priors.check(prepared.iter_mut())?;
    let (store, host) = (Store::open_to_write(&common.store_path()?)?, Host::new(&spec)?);
    if cfg!(debug_assertions) {
        output::say(
            "warning",
            "this is a debug build, whose host code is far too slow to compare with; build with --release",
        );
    }

    let mut said = Said::default();
    let advised = cases.iter().zip(prepared).try_for_each(|((asked, attached, _), prepared)| {
        advise(args, &store, (&host, &priors), (asked, attached), prepared, &mut |findings| {
            said.add(findings, common)
        })
    });
    let found =
        if said.objects.len() == cases.len() { Found::Everything } else { Found::NotEverything };
    // What was finished is reported, also when the rest was not.
    if common.json && (advised.is_ok() || !said.objects.is_empty()) {
        output::print_json(&json!({ "advice": said.objects }))?;
    } else if devices.len() > 1 && said.rows.len() > 1 {
        output::print(format_args!("\n{}", text::comparison(&said.rows, &host)))?;
    }
    advised.map(|()| found)
}

/// A sweep that has no winner says why, and gives no findings.
fn advise(
    args: &Args,
    store: &Store,
    (host, priors): (&Host, &Priors),
    (asked, attached): (&Problem, &Attached),
    mut prepared: Prepared<'_>,
    on_findings: &mut dyn FnMut(&Findings<'_>) -> Result<()>,
) -> Result<(), Stop> {
    let spec = prepared.space.scope().spec;
    let (settings, mut bench) = (args.tuning.settings(spec), args.tuning.bench(spec, attached));
    let summary = args.tuning.sweep(&mut bench, store, &mut prepared, settings, priors)?;
    let report = Report::new(&prepared, &attached.device, &summary, settings.seed);
    report.say_what_is_amiss();
    let Some(winner) = report.shown.winner else { return Ok(()) };

    let other_winners = &other_winners(store, &report.shown)?;
    let swept = Swept {
        other_winners,
        asked,
        space: &prepared.space,
        baseline: &prepared.inspection.baseline,
        winner,
        trials: &summary.trials,
    };
    // It moves only between measurements, so that drawing never competes with one.
    let spinner =
        indicatif::ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    let advice = advice::advise(bench, host, &swept, &|step| spinner.set_message(step))?;
    drop(spinner);
    store.add_ceilings(&attached.device, &advice.ceilings)?;
    Ok(on_findings(&Findings {
        shown: &report.shown,
        asked,
        baseline: swept.baseline,
        advice: &advice,
        host,
    })?)
}

/// On this device, for the smallest and the largest size that the store or cltune knows.
fn other_winners(store: &Store, shown: &Shown<'_>) -> Result<Vec<Config>> {
    let own = store.profile(shown.spec.clone())?;
    let shipped = crate::profile::shipped::shipped(shown.spec);
    let all = [&own].into_iter().chain(&shipped).flat_map(|profile| &profile.own.winners);
    let fitting = all.filter(|winner| {
        winner.device == shown.device.id && winner.problem.types == shown.problem.types
    });
    let ends = [
        fitting.clone().min_by_key(|winner| &winner.problem),
        fitting.max_by_key(|winner| &winner.problem),
    ];
    Ok(ends.into_iter().flatten().map(|winner| winner.config.clone()).collect())
}

impl Findings<'_> {
    /// A floor for bytes that the kernel plainly does not move says nothing.
    fn has_rival(&self) -> bool {
        self.host.runs_the_kernel
            || self.advice.limit.limiter != Limiter::Memory
            || !self.advice.is_work_overstated()
    }
}

impl Said {
    fn add(&mut self, findings: &Findings<'_>, common: &Common) -> Result<()> {
        if !common.json {
            let gap = if self.rows.is_empty() { "" } else { "\n" };
            output::print(format_args!("{gap}{}", findings.text()))?;
        }
        self.objects.push(findings.json());
        self.rows.push(findings.compared());
        Ok(())
    }
}
