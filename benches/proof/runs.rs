//! Runs `cltune prove` on one driver, and collects what it and the driver say.

use crate::common::{OCLGRIND_ICD, Sandbox};
use serde::Deserialize;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Driver {
    /// A simulator, which also reports races and accesses out of bounds.
    Oclgrind,
    Pocl,
}

/// What became of one kernel.
#[derive(Debug, Default, Deserialize)]
pub struct Finding {
    pub seed: u64,
    pub family: String,
    /// The shape of each config that was compared.
    pub shapes: Vec<i64>,
    pub rewriting_ms: f64,
    pub refusal: Option<String>,
    pub fault: Option<String>,
}

/// One finding for each seed. A crash or a panic is the fault of the kernel at hand.
pub fn findings(driver: Driver, seeds: Range<u64>) -> Vec<Finding> {
    let (sandbox, mut findings) = (Sandbox::new(), Vec::new());
    while let next = seeds.start + findings.len() as u64
        && next < seeds.end
    {
        // In one pipe, a driver's report comes before the line of the kernel that it is about.
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = command(&sandbox, driver, next..seeds.end);
        let mut child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        drop(command);
        let mut said = String::new();
        for line in BufReader::new(reader).lines().map(Result::unwrap) {
            let Ok(mut finding) = serde_json::from_str::<Finding>(&line) else {
                said += &(line + "\n");
                continue;
            };
            if !said.is_empty() {
                finding.fault.get_or_insert_default().push_str(&std::mem::take(&mut said));
            }
            findings.push(finding);
        }
        let (status, seed) = (child.wait().unwrap(), seeds.start + findings.len() as u64);
        if seed < seeds.end {
            let fault = Some(format!("the process ended with {status}: {said}"));
            findings.push(Finding { seed, fault, ..Finding::default() });
        }
    }
    findings
}

fn command(sandbox: &Sandbox, driver: Driver, seeds: Range<u64>) -> Command {
    let mut command =
        sandbox.command(&format!("prove {} {}", seeds.start, seeds.end - seeds.start));
    command.env("POCL_MAX_PTHREAD_COUNT", "1");
    if driver == Driver::Oclgrind {
        sandbox.write("oclgrind/oclgrind.icd", OCLGRIND_ICD);
        command
            .args(["--platform", "Oclgrind"])
            .env("OCL_ICD_VENDORS", sandbox.path("oclgrind"))
            // Its optimiser makes instructions that it cannot run, and would drop stray reads.
            .env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable")
            .env("OCLGRIND_DATA_RACES", "1")
            .env("OCLGRIND_NUM_THREADS", "1");
    }
    command
}
