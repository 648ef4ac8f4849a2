//! `cltune sweep`

pub(crate) mod summary;

use super::choice::KernelChoice;
use super::console::Console;
use super::options::ProblemOptions;
use super::steering::TrialOptions;
use super::tuning::{self, TuningOptions};
use super::{Common, Found, output};
use crate::cluster;
use crate::error::{ErrorKind, Result};
use crate::spec::{Spec, builtin};
use crate::store;
use crate::sweep::size_map::RangeResult;
use crate::sweep::{Settings, SweepResult, Tuner};
use crate::trial::shard::Shard;
use crate::worker::Cancel;
use crate::worker::protocol::Timeouts;
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;

/// Tune kernels: try configs, reject the wrong ones, race the best, and store the winner
///
/// Each trial is stored as it ends. So you can stop at any time, and the same command goes on from
/// there without trying anything twice.
///
/// With a range, such as --size n=1k..16M, it tunes a few sizes whose winners cover all of it.
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tuning: TuningOptions,
    /// Search only part I of N, from 0, and leave the race to a sweep after `import`; auto reads both
    /// from a Slurm job array. Each shard needs a --db of its own
    #[arg(long, value_name = "I/N|auto", value_parser = shard)]
    shard: Option<Shard>,
}

/// What to sweep.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// Kernels' names, or the paths of specs or .cl files [default: every built-in kernel]
    #[arg(value_name = "KERNEL|SPEC")]
    kernels: Vec<PathBuf>,
    #[command(flatten)]
    choice: KernelChoice,
    /// An index, an ID, gpu, cpu, or part of a name; repeat it for more [default: each distinct device]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    pub problems: ProblemOptions,
}

impl Selection {
    /// For a machine that need not have the devices.
    pub fn untried_specs(&self, common: &Common) -> Result<Vec<Arc<Spec>>> {
        match self.kernels.is_empty() {
            true => self.choice.specs(&Vec::from_iter(builtin::names()), common),
            false => self.choice.specs(&self.kernels, common),
        }
    }

    pub fn specs(
        &self,
        common: &Common,
        timeouts: Timeouts,
        cancel: Cancel,
    ) -> Result<Vec<Arc<Spec>>> {
        match self.kernels.is_empty() {
            true => self.untried_specs(common),
            false => {
                let trial = TrialOptions { devices: &self.devices, timeouts, cancel };
                self.choice.specs_to_run(&self.kernels, common, &trial)
            }
        }
    }
}

fn shard(text: &str) -> Result<Shard, String> {
    if text == "auto" { cluster::own_shard() } else { text.parse() }
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let cancel = tuning::cancel_on_signal();
    if args.shard.is_some() && common.db.is_none() && store::named_store().is_none() {
        let why = "give each shard a store of its own, with --db or CLTUNE_DB: SQLite's locks cannot be trusted on a network file system";
        return Err(ErrorKind::Argument.error(why));
    }
    let settings = Settings { shard: args.shard, ..args.tuning.settings(common)? };
    let selection = &args.selection;
    let specs = selection.specs(common, settings.timeouts, cancel.clone())?;

    let (results, ranges, gap) =
        (RefCell::new(Vec::new()), RefCell::new(Vec::new()), Cell::new(""));
    let print = |text: String| match common.json {
        true => Ok(()),
        false => output::print(gap.replace("\n").to_string() + &text),
    };
    let show = |result: &SweepResult| {
        results.borrow_mut().push(summary::json(result));
        if !result.is_in_range {
            return print(summary::text(result));
        }
        summary::line(result).iter().for_each(|line| output::say("tuned", line));
        Ok(())
    };
    let show_range = |result: &RangeResult| {
        ranges.borrow_mut().push(output::range::json(&result.map, &result.regions));
        print(output::range::text(&result.map, &result.regions, Some(result)))
    };
    let console = Console::new(args.tuning.verbose, &show).with_ranges(&show_range);
    let swept = Tuner::new(settings, &console, cancel).sweep(
        &specs,
        &selection.devices,
        &selection.problems.set(),
    );
    let found = console.close();
    // What was finished is reported, also when the rest was not.
    if common.json && (swept.is_ok() || !results.borrow().is_empty()) {
        output::print_json(&json!({ "results": results.take(), "ranges": ranges.take() }))?;
    }
    swept.map(|_| found)
}
