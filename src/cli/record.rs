//! `cltune record`, and what `tune` shares with it.

use super::console::Console;
use super::output::{self, program};
use super::{Common, Found, tuning};
use crate::capture::{self, RecordOptions, Recording, Step};
use crate::error::Result;
use crate::spec::problem::parse_count;
use crate::sweep::{Settings, Tuner};
use crate::wording::shell_path;
use crate::worker::Cancel;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;

/// Run a program, show where its device time goes, and write its hot launches as specs with their data
#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder for the specs [default: PROGRAM.recording]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramOptions,
}

#[derive(clap::Args)]
pub(super) struct ProgramOptions {
    /// Let a rewritten kernel add the terms of a floating-point sum in another order
    #[arg(long)]
    reorder_sums: bool,
    /// The most bytes of buffers to keep on disk; never more than half of its free room
    #[arg(long, default_value = "16Gi", value_name = "BYTES", value_parser = parse_count)]
    max_data: u64,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

impl ProgramOptions {
    /// Signals go to the program while it runs, and after that to `cancel`.
    pub fn record(
        &self,
        folder: PathBuf,
        keeps_specs: bool,
        settings: Settings,
        cancel: &Cancel,
        common: &Common,
    ) -> Result<Recording> {
        let options = RecordOptions {
            command: &self.command,
            folder,
            most_bytes: self.max_data,
            has_output_on_stderr: common.json,
            reorders_sums: self.reorder_sums,
            keeps_specs,
        };
        let console = Console::new(false, &|_| Ok(()));
        capture::record(&options, &Tuner::new(settings, &console, cancel.clone()), &|step| {
            match step {
                Step::Ended(ended) => {
                    tuning::request_on_signal(cancel.clone());
                    if !ended.status.success() {
                        let status = ended.status;
                        output::say(
                            "warning",
                            format_args!(
                                "the program ended with {status}; what it did until then counts"
                            ),
                        );
                    }
                }
                Step::Reproducing(name) if std::io::stderr().is_terminal() => {
                    output::say("reproducing", name)
                }
                Step::Reproducing(_) => {}
            }
        })
    }
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let folder =
        args.output.clone().unwrap_or_else(|| capture::default_folder(&args.program.command, None));
    let recording =
        args.program.record(folder, false, Settings::default(), &Cancel::default(), common)?;
    let has_specs = recording.specs().next().is_some();
    if common.json {
        output::print_json(&program::json(&recording, None))?;
    } else {
        output::print(program::text(&recording))?;
        if has_specs {
            let folder = shell_path(&recording.folder);
            output::print(format_args!(
                "`cltune sweep {folder}` tunes them, and `cltune run` applies the winners."
            ))?;
        }
    }
    Ok(if has_specs { Found::Everything } else { Found::NotEverything })
}
