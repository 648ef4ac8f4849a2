//! A quick part of the benchmark in `benches/proof/`: random kernels against their rewritings.

mod common;
#[path = "../benches/proof/runs.rs"]
#[expect(dead_code, reason = "only the benchmark reads some fields")]
mod runs;

use runs::{Driver, findings};

#[track_caller]
fn assert_no_fault(driver: Driver, seeds: std::ops::Range<u64>) {
    let findings = findings(driver, seeds);
    for finding in &findings {
        assert!(finding.fault.is_none(), "{}: {}", finding.seed, finding.fault.as_ref().unwrap());
    }
    for (shape, least) in [(1, findings.len() * 2 / 3), (2, findings.len() / 4)] {
        let compared = findings.iter().filter(|it| it.shapes.contains(&shape)).count();
        assert!(compared >= least, "only {compared} kernels ran in shape {shape}");
    }
}

#[test]
fn rewritten_random_kernels_give_the_same_with_no_race_and_no_stray_access() {
    assert_no_fault(Driver::Oclgrind, 0..70);
}

#[test]
fn rewritten_random_kernels_give_the_same_when_they_are_optimised() {
    assert_no_fault(Driver::Pocl, 70..77);
}
