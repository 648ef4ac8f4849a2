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
    /// Print each kernel and its spec, and run nothing
    #[arg(long)]
    show: bool,
}

pub(super) fn run(args: &Args) -> Result<Found> {
    let seeds = (args.first..).take(args.count as usize);
    if args.show {
        seeds.map(Case::random).for_each(|case| println!("{}/*\n{}*/", case.source, case.spec));
        return Ok(Found::Everything);
    }
    let (driver, mut found) = (Driver::of(&args.platform)?, Found::Everything);
    for finding in seeds.map(|seed| examine(&driver, seed)) {
        println!("{}", serde_json::json!(finding));
        if finding.fault.is_some() {
            found = Found::NotEverything;
        }
    }
    Ok(found)
}
