//! Compares random kernels with their rewritings, under Oclgrind and on PoCL. It fails on any
//! mismatch, failed build, panic or report of Oclgrind's. docs/rewriting-proof.md has the method.
//!
//! `cargo bench --features internals --bench proof [-- --first 5000 --oclgrind 100 --pocl 10]`

#[path = "../../tests/common/mod.rs"]
mod common;
mod runs;

use clap::Parser;
use runs::{Driver, Finding};
use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Instant;

#[derive(Parser)]
struct Args {
    /// The first kernel's seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many kernels run under Oclgrind
    #[arg(long, default_value_t = 2100)]
    oclgrind: u64,
    /// How many others run on PoCL, which optimises them
    #[arg(long, default_value_t = 140)]
    pocl: u64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let Args { mut first, oclgrind, pocl, .. } = Args::parse();
    let mut faults = 0;
    for (driver, count) in [(Driver::Oclgrind, oclgrind), (Driver::Pocl, pocl)] {
        let started = Instant::now();
        let findings = runs::findings(driver, first..first + count);
        println!("\n{driver:?}: {count} kernels in {:.0} s", started.elapsed().as_secs_f64());
        print_summary(&findings);
        for Finding { seed, fault, .. } in &findings {
            let Some(fault) = fault else { continue };
            println!("\n`cltune prove {seed} 1 --show` prints a kernel that fails: {fault}");
            faults += 1;
        }
        first += count;
    }
    ExitCode::from(u8::from(faults > 0))
}

fn print_summary(findings: &[Finding]) {
    let shapes = BTreeSet::from_iter(findings.iter().flat_map(|it| &it.shapes));
    let of_shapes: String = shapes.iter().map(|shape| format!(" in shape {shape} |")).collect();
    println!("| family | kernels | refused | compared |{of_shapes} configs | faults |");
    let families = BTreeSet::from_iter(findings.iter().map(|it| &*it.family));
    for family in families.into_iter().chain(["all"]) {
        let own = || findings.iter().filter(|it| family == "all" || it.family == family);
        let count = |is_so: &dyn Fn(&Finding) -> bool| own().filter(|it| is_so(it)).count();
        let mut cells = vec![own().count(), count(&|it| it.refusal.is_some())];
        cells.push(count(&|it| !it.shapes.is_empty()));
        cells.extend(shapes.iter().map(|shape| count(&|it| it.shapes.contains(shape))));
        cells.extend([own().map(|it| it.shapes.len()).sum(), count(&|it| it.fault.is_some())]);
        println!("| {family} |{}", cells.iter().map(|it| format!(" {it} |")).collect::<String>());
    }
    let mut times = Vec::from_iter(findings.iter().map(|it| it.rewriting_ms));
    times.sort_by(f64::total_cmp);
    if let Some(slowest) = times.last() {
        let median = times[times.len() / 2];
        println!("rewriting took {median:.0} ms as a median, and {slowest:.0} ms at most");
    }
}
