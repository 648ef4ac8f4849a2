//! `cltune completions`

use super::{Cli, Common, Found, output};
use crate::error::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

/// Print a script with which your shell completes cltune's commands and options
///
/// For bash, put `source <(cltune completions bash)` in ~/.bashrc. For zsh, put
/// `source <(cltune completions zsh)` in ~/.zshrc, after `compinit`. For fish, put
/// `cltune completions fish | source` in ~/.config/fish/config.fish.
#[derive(clap::Args)]
pub(super) struct Args {
    shell: Shell,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    // Not straight to standard output: the generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "cltune", &mut script);
    let script = String::from_utf8_lossy(&script);
    match common.json {
        true => output::print_json(&json!({ "shell": args.shell.to_string(), "script": script }))?,
        false => output::print(script.trim_end())?,
    }
    Ok(Found::Everything)
}
