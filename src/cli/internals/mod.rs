//! Commands for this repository's benchmarks. They are not in an ordinary build.

mod calibrate;
mod prove;
mod remeasure;

use super::{Common, Found};
use crate::error::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Calibrate(calibrate::Args),
    Prove(prove::Args),
    Remeasure(remeasure::Args),
}

pub(super) fn run(command: &Command, common: &Common) -> Result<Found> {
    match command {
        Command::Calibrate(args) => calibrate::run(args),
        Command::Prove(args) => prove::run(args),
        Command::Remeasure(args) => remeasure::run(args, common),
    }
}
