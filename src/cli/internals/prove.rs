//! `cltune prove`: random kernels against their rewritings.

use crate::cli::Found;
use crate::compiler::proof::driver::Driver;
use crate::compiler::proof::examine;
use crate::compiler::proof::generator::Case;
use crate::error::Result;

/// Compare random kernels with their rewritings, and print a line of JSON for each
#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The first kernel's seed
    first: u64,
    /// How many kernels
    count: u64,
    /// How the name of the platform starts
    #[arg(long, default_value = "Portable")]
    platform: String,
    /// Print each kernel and its spec too, and the rewritten kernel if that fails
    #[arg(long)]
    show: bool,
}

pub(super) fn run(args: &Args) -> Result<Found> {
    let seeds = (args.first..).take(args.count as usize);
    let (driver, mut found) = (Driver::of(&args.platform)?, Found::Everything);
    for seed in seeds {
        if args.show {
            let case = Case::random(seed);
            println!("{}/*\n{}*/", case.source, case.spec);
        }
        let finding = examine(&driver, seed);
        if args.show {
            println!("{}", finding.failing_source);
        }
        println!("{}", serde_json::json!(finding));
        if finding.fault.is_some() {
            found = Found::NotEverything;
        }
    }
    Ok(found)
}
