//! `cltune advise`

mod json;
mod text;

use super::choice::KernelChoice;
use super::console::Console;
use super::options::ProblemOptions;
use super::steering::TrialOptions;
use super::tuning::{self, TuningOptions};
use super::{Common, Found, output};
use crate::advice::{self, Advice, Step};
use crate::error::Result;
use crate::sweep::Tuner;
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::json;
use std::cell::RefCell;
use std::path::PathBuf;

/// Explain what limits a kernel, whether the device beats the host, and what to change
///
/// It first sweeps the kernel, as `sweep` does. Then it measures the device's ceilings, and the
/// winner with and without transfers, beside the host, at a range of sizes.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name, or the path of a spec or a .cl file
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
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
    let cancel = tuning::cancel_on_signal();
    let settings = args.tuning.settings(common)?;
    let trial = TrialOptions {
        devices: &args.devices,
        timeouts: settings.timeouts,
        cancel: cancel.clone(),
    };
    let spec = args.choice.spec_to_run(&args.kernel, common, &trial)?;
    if cfg!(debug_assertions) {
        output::say(
            "warning",
            "this is a debug build, whose host code is far too slow to compare with; build with --release",
        );
    }

    // It moves only between measurements, so that drawing never competes with one.
    let spinner = RefCell::new(None);
    let new_spinner = || ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let on_step = |step: Step<'_>| {
        spinner.borrow_mut().get_or_insert_with(new_spinner).set_message(describe(&step));
    };
    let (mut objects, mut comparison) = (Vec::new(), text::Comparison::default());
    let mut show = |advice: &Advice<'_>| {
        spinner.take();
        let gap = if objects.is_empty() { "" } else { "\n" };
        objects.push(json::of(advice));
        comparison.add(advice);
        if common.json { Ok(()) } else { output::print(gap.to_string() + &text::of(advice)) }
    };
    let console = Console::new(args.tuning.verbose, &|_| Ok(()));
    let asked = (&args.devices[..], &args.problems.set());
    let advised =
        advice::advise(&Tuner::new(settings, &console, cancel), &spec, asked, &on_step, &mut show);
    spinner.take();
    let found = console.close();
    // What was finished is reported, also when the rest was not.
    if common.json && (advised.is_ok() || !objects.is_empty()) {
        output::print_json(&json!({ "advice": objects }))?;
    } else if let Some(table) = comparison.table() {
        output::print(format_args!("\n{table}"))?;
    }
    advised.map(|()| found)
}

fn describe(step: &Step<'_>) -> String {
    match step {
        Step::Transfers => "timing transfers".into(),
        Step::Device(problem) => format!("timing the device at {problem}"),
        Step::Ceilings => "measuring the device's ceilings".into(),
        Step::Host(problem) => format!("timing the host at {problem}"),
    }
}
