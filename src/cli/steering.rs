//! The options that say how a source is built, and the device on which its drafts are tried.

use super::console::Console;
use super::output;
use crate::compiler::draft::Build;
use crate::error::{ErrorKind, Result};
use crate::formats::source_file::{SourceFile, Steering, is_definition};
use crate::sweep::{Drafter, Settings, Tuner};
use crate::text::c::is_identifier;
use crate::worker::Cancel;
use crate::worker::protocol::Timeouts;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct SteeringOptions {
    /// For a source: a macro, as your program defines it; repeat it for more
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = define)]
    macros: Vec<(String, String)>,
    /// For a source: a folder to look for its includes in; repeat it for more
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// For a source: a macro to sweep, and its values; repeat it for more
    #[arg(long = "param", value_name = "NAME=1,2,4", value_parser = parameter)]
    parameters: Vec<(String, Vec<String>)>,
}

/// Where drafts are tried.
pub(super) struct TrialOptions<'a> {
    pub devices: &'a [String],
    pub timeouts: Timeouts,
    pub cancel: Cancel,
}

fn define(text: &str) -> Result<(String, String), String> {
    let (name, tokens) = text.split_once('=').unwrap_or((text, "1"));
    match is_definition(name, tokens) {
        true => Ok((name.into(), tokens.trim().into())),
        false => Err("expected NAME or NAME=VALUE, on one line".into()),
    }
}

fn parameter(text: &str) -> Result<(String, Vec<String>), String> {
    let (name, list) = text.split_once('=').unwrap_or((text, ""));
    let mut values = Vec::new();
    for value in list.split(',').map(|value| value.trim().to_owned()) {
        values.extend((!values.contains(&value)).then_some(value));
    }
    match is_identifier(name) && !values.contains(&String::new()) {
        true => Ok((name.into(), values)),
        false => Err("expected a macro's name and its values, such as TILE=8,16,32".into()),
    }
}

impl SteeringOptions {
    /// As for a compiler, the last value of a name counts.
    pub fn steering(&self) -> Steering {
        let build = Build {
            defines: self.macros.iter().cloned().collect(),
            parameters: self.parameters.iter().cloned().collect(),
            standard: None,
        };
        Steering { build, include_dirs: self.include_dirs.clone() }
    }

    /// For a command line that names no source.
    pub fn require_none(&self) -> Result<()> {
        match self.macros.is_empty() && self.include_dirs.is_empty() && self.parameters.is_empty() {
            true => Ok(()),
            false => Err(ErrorKind::Argument.error(
                "-D, -I and --param are for a .cl file; a spec has [defines], `options` and [parameters]",
            )),
        }
    }
}

/// Reads sources, and gives them to `work` with what tries their drafts, if anything does.
pub(super) fn with_sources<T>(
    paths: &[&Path],
    options: &SteeringOptions,
    trial: Option<&TrialOptions<'_>>,
    work: impl FnOnce(&[SourceFile<'_>], Option<&Drafter<'_>>) -> Result<T>,
) -> Result<T> {
    let (steering, console) = (options.steering(), Console::new(false, &|_| Ok(())));
    let tuner = trial.map(|trial| {
        let settings = Settings { timeouts: trial.timeouts, ..Settings::default() };
        (Tuner::new(settings, &console, trial.cancel.clone()), trial.devices)
    });
    let drafter =
        tuner.as_ref().map(|(tuner, devices)| Drafter::new(tuner, devices)).transpose()?;
    if let Some(None) = drafter {
        output::say("note", "there is no OpenCL device, so no draft is tried");
    }
    let drafter = drafter.flatten();
    let files = SourceFile::read_all(paths, &steering, &|source| match &drafter {
        Some(drafter) => drafter.as_compiled(source),
        None => Ok(source),
    })?;
    work(&files, drafter.as_ref())
}
