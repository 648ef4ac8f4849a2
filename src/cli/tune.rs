//! `cltune tune`

use super::console::Console;
use super::output::{self, program};
use super::record::ProgramOptions;
use super::tuning::TuningOptions;
use super::{Common, Found};
use crate::capture;
use crate::error::Result;
use crate::sweep::Tuner;
use crate::wording::shell_path;
use crate::worker::Cancel;
use std::path::PathBuf;

/// Record a program, and tune its kernels on its own data; `cltune run` then applies the winners
///
/// The kernels share one budget by their shares of the time. You can stop at any time, and the same
/// command goes on from there.
#[derive(clap::Args)]
#[command(mut_arg("budget", |arg| arg.help(
    "The time for all kernels together [default: 2m; no limit with --evals or --strategy exhaustive]"
)))]
pub(super) struct Args {
    /// The folder for the specs and their data [default: one beside the store]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// An index, an ID, gpu, cpu, or part of a name; repeat it for more [default: the one that the program used]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    tuning: TuningOptions,
    #[command(flatten)]
    program: ProgramOptions,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let (settings, cancel, store) =
        (args.tuning.settings(common)?, Cancel::default(), common.store_path()?);
    let console = Console::new(args.tuning.verbose, &|_| Ok(()));
    // Bad options are refused before the program runs.
    let tuner = Tuner::new(settings.clone(), &console, cancel.clone());
    tuner.open_store()?;
    if !args.devices.is_empty() {
        tuner.devices(&args.devices)?;
    }

    let command = &args.program.command;
    let folder =
        args.output.clone().unwrap_or_else(|| capture::default_folder(command, Some(&store)));
    let recording =
        args.program.record(folder, !settings.is_fresh, settings.clone(), &cancel, common)?;
    if !common.json {
        output::print(program::text(&recording) + "\n")?;
    }
    let warn =
        |name: &str, why: &_| output::say("warning", format_args!("`{name}` is left out: {why}"));
    let gains = capture::tune(&recording, &settings, &args.devices, &console, &cancel, &warn);
    console.close();
    let gains = gains?;

    let db = common.db.iter().map(|db| format!(" --db {}", shell_path(db))).collect::<String>();
    let apply = format!("cltune run{db} -- {}", recording.command_line());
    match common.json {
        true => output::print_json(&program::json(&recording, Some((&gains, &apply))))?,
        false => output::print(program::gains(&recording, &gains, &apply))?,
    }
    Ok(if recording.specs().next().is_some() { Found::Everything } else { Found::NotEverything })
}
