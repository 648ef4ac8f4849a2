//! `cltune run`

use super::output::{self, program};
use super::{Common, Found};
use crate::capture::{self, Rules, Run};
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::worker::os::program::exit_as;
use serde_json::json;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

/// Run a program with the winners of `cltune tune` in place of its launches
///
/// Its streams, signals and exit status stay as they are. A launch that no winner fits passes through.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Take the winners from this profile or folder of profiles, and from no store; repeat it for more
    #[arg(long = "profile", value_name = "FILE")]
    profiles: Vec<PathBuf>,
    /// Write what was replaced, and why not the rest, to this file as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Print the same to standard error, once the program has ended
    #[arg(short, long)]
    verbose: bool,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let (rules, counts) = (rules(args, common)?, args.verbose || args.summary.is_some());
    let has_gains = rules.has_gains();
    // Anywhere else the stream is the program's alone.
    if !has_gains && (args.verbose || io::stderr().is_terminal()) {
        output::say(
            "note",
            "no winner is faster than a program's own launch; `cltune tune` looks for some",
        );
    }
    let write_summary = |run: &Run<'_>| {
        let summary = json!({ "kernels": run.tallies() });
        args.summary.iter().try_for_each(|file| output::write_file(file, &format!("{summary:#}\n")))
    };
    let run = match has_gains || counts {
        false => Run::plain(&args.command),
        true => Run::new(&args.command, rules, counts).unwrap_or_else(|why| {
            output::say("warning", format_args!("the program runs as it is: {why}"));
            Run::plain(&args.command)
        }),
    };
    if !counts {
        not_started(&args.command, &run.program.become_it());
    }
    // A file that cannot be written is bad input, and is better known now.
    write_summary(&run)?;
    let ended = run.program.run();
    if args.verbose && ended.is_ok() {
        output::say("cltune", program::tallies(&run.tallies()));
    }
    write_summary(&run).unwrap_or_else(|why| output::say("warning", why));
    drop(run);
    exit_as(ended.unwrap_or_else(|why| not_started(&args.command, &why)).status)
}

/// With the statuses that a shell gives.
fn not_started(command: &[OsString], why: &io::Error) -> ! {
    output::say("error", capture::cannot_start(command, why));
    std::process::exit(if why.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}

fn rules(args: &Args, common: &Common) -> Result<Rules> {
    if args.profiles.is_empty() {
        return capture::stored_rules(&common.store_path()?);
    }
    let mut rules = Rules::default();
    for path in &args.profiles {
        for file in profiles_in(path)? {
            rules.add(&Profile::from_file(file)?)?;
        }
    }
    Ok(rules)
}

fn profiles_in(path: &Path) -> Result<Vec<PathBuf>> {
    let Ok(entries) = std::fs::read_dir(path) else { return Ok(vec![path.into()]) };
    let mut files = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort();
    match files.is_empty() || capture::Recording::is_in(path) {
        true => Err(ErrorKind::Profile.error(format!(
            "{} holds no profiles; `cltune export RECORDING -o FOLDER` writes some",
            path.display()
        ))),
        false => Ok(files),
    }
}
