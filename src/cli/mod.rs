//! The `cltune` command: one file a subcommand. It parses, calls the engine, and is the only code
//! that prints.

mod advise;
mod best;
mod check;
mod choice;
mod compare;
mod completions;
mod console;
mod devices;
mod export;
mod filter;
mod history;
mod import;
mod init;
#[cfg(feature = "internals")]
mod internals;
mod kernels;
mod options;
mod output;
mod prune;
mod record;
mod replay;
mod report;
mod run;
mod steering;
mod submit;
pub(crate) mod sweep;
mod trials;
mod tune;
mod tuning;

use crate::error::{ErrorKind, Result};
use crate::formats::spec_file::{self, Resolved};
use crate::spec::Spec;
use crate::store::{self, Store};
use crate::worker::{self, Cancel, Workers};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

/// Finds the fastest correct way to run an OpenCL kernel on a device, says how sure it is, and
/// remembers it for your application.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

const AFTER_HELP: &str = "\
Examples:
  cltune sweep my_kernel.cl         tune your kernel, and rewrite it
  cltune tune -- ./app              tune the kernels of a program as it is
  cltune run -- ./app               run that program with the winners
  cltune init my_kernel.cl          draft a spec for a kernel, to edit
  cltune advise my_kernel.toml      tune it, and learn what limits it
  cltune sweep sum --size n=16M     tune a built-in kernel
  cltune best sum --size n=16M      show the winner
  cltune sweep sum --size n=1k..1M  cover a range of sizes
  cltune compare old.cl new.cl      race two kernels

Exit status: 0 done; 1 no valid config, nothing found, no device, or a gate has failed; 2 bad input; 130 interrupted.";

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
struct Common {
    /// The store [default: $CLTUNE_DB, else cltune/store.db in your data folder]
    #[arg(long, global = true, value_name = "PATH")]
    db: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the OpenCL devices of this machine
    Devices,
    /// List the built-in kernels, and those in the store
    Kernels,
    Init(init::Args),
    Check(check::Args),
    Sweep(sweep::Args),
    Record(record::Args),
    Tune(tune::Args),
    Run(run::Args),
    Best(best::Args),
    Trials(trials::Args),
    History(history::Args),
    Compare(compare::Args),
    Advise(advise::Args),
    Report(report::Args),
    Export(export::Args),
    Import(import::Args),
    Prune(prune::Args),
    Submit(submit::Args),
    Replay(replay::Args),
    Completions(completions::Args),
    #[cfg(feature = "internals")]
    #[command(flatten)]
    Internal(internals::Command),
}

/// Whether a command that ran to its end found what it was asked for.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    Everything,
    NotEverything,
}

impl Common {
    fn store_path(&self) -> Result<PathBuf> {
        store::path_or_default(self.db.as_deref())
    }

    fn read_store(&self) -> Result<Store> {
        Store::open_to_read(&self.store_path()?)
    }

    /// The kernel that an argument other than a source names. A T1 file's notes are printed.
    fn spec(&self, argument: &Path) -> Result<Arc<Spec>> {
        let Resolved { spec, notes } = spec_file::resolve(argument, self.db.as_deref())?;
        notes.iter().for_each(|note| output::say("note", note));
        Ok(spec)
    }
}

/// For a command that only lists the devices, which a signal may end at any point.
fn workers() -> Workers {
    Workers { cancel: Cancel::default() }
}

/// Runs the command line. It is public for the binary's sake, and no part of the library's promise.
pub fn main() -> ExitCode {
    status_of(std::env::args_os().collect()).into()
}

pub(crate) fn status_of(arguments: Vec<OsString>) -> u8 {
    worker::os::ignore_file_size_signal();
    let matches = Cli::command().get_matches_from(arguments);
    let Cli { command, common } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let is_resumable = !matches!(command, Command::Compare(_));
    let outcome = match command {
        Command::Devices => devices::run(&common),
        Command::Kernels => kernels::run(&common),
        Command::Init(args) => init::run(&args, &common),
        Command::Check(args) => check::run(&args, &common),
        Command::Sweep(args) => sweep::run(&args, &common),
        Command::Record(args) => record::run(&args, &common),
        Command::Tune(args) => tune::run(&args, &common),
        Command::Run(args) => run::run(&args, &common),
        Command::Best(args) => best::run(&args, &common),
        Command::Trials(args) => trials::run(&args, &common),
        Command::History(args) => history::run(&args, &common),
        Command::Compare(args) => compare::run(&args, &common),
        Command::Prune(args) => prune::run(&args, &common),
        Command::Advise(args) => advise::run(&args, &common),
        Command::Report(args) => report::run(&args, &common),
        Command::Export(args) => export::run(&args, &common),
        Command::Import(args) => import::run(&args, &common),
        Command::Submit(args) => {
            submit::run(&args, matches.subcommand().map_or(&matches, |(_, own)| own), &common)
        }
        Command::Replay(args) => replay::run(&args, &common),
        Command::Completions(args) => completions::run(&args, &common),
        #[cfg(feature = "internals")]
        Command::Internal(command) => internals::run(&command, &common),
    };
    match outcome {
        Ok(Found::Everything) => 0,
        Ok(Found::NotEverything) => 1,
        Err(error) if error.kind() == ErrorKind::Cancelled => {
            let saved = "every finished trial is saved, and the same command resumes";
            output::say("interrupted", if is_resumable { saved } else { "the store is as it was" });
            INTERRUPTED
        }
        Err(error) => {
            output::say("error", &error);
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Device) { 1 } else { 2 }
        }
    }
}

const INTERRUPTED: u8 = 130;
