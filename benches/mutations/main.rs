//! Plants small faults in kernels of many shapes, and counts the wrong results that an application
//! is served after a sweep. It also counts the right variants that are refused. It needs PoCL.
//!
//! `cargo bench --bench mutations [-- --kernel dot --fault tail]`

#[path = "../../tests/common/mod.rs"]
mod common;
#[path = "../../tests/common/host.rs"]
mod host;
mod judge;
mod summary;

use clap::Parser;
use judge::{Judge, SUBJECTS, Tuner};
use std::path::{self, PathBuf};
use std::time::Instant;

#[derive(Parser)]
struct Args {
    /// Only this kernel; it may be repeated
    #[arg(long, value_parser = SUBJECTS.map(|subject| subject.name))]
    kernel: Vec<String>,
    /// Only the faults and right variants whose name has this in it; it may be repeated
    #[arg(long)]
    fault: Vec<String>,
    /// The command that sweeps and exports. The loader is always this build's
    #[arg(long, env = "CLTUNE", default_value = env!("CARGO_BIN_EXE_cltune"))]
    cltune: PathBuf,
    /// The budget of each sweep, of which the checks may take a fifth
    #[arg(long, default_value = "5s")]
    budget: String,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let started = Instant::now();
    // The sweeps run in folders of their own.
    let tuner = Tuner { command: path::absolute(&args.cltune).unwrap(), budget: args.budget };
    let mut findings = Vec::new();
    for subject in &SUBJECTS {
        let mut ways = subject.ways();
        ways.retain(|way| {
            (args.kernel.is_empty() || args.kernel.iter().any(|name| name == subject.name))
                && (args.fault.is_empty() || args.fault.iter().any(|part| way.name.contains(part)))
        });
        if ways.is_empty() {
            continue;
        }
        let judge = Judge::new(subject, &tuner);
        for way in ways {
            let finding = judge.judge(way);
            eprintln!("{finding}");
            findings.push(finding);
        }
    }
    summary::print(&findings);
    println!("\nin {:.0} s", started.elapsed().as_secs_f64());
}
