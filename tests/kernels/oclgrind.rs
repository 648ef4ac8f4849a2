//! Runs kernels on Oclgrind, a simulator that reports data races and accesses out of bounds.
//!
//! A process picks its drivers once, and Oclgrind reports on standard error. So each of these tests
//! runs itself again in a process of its own.

use crate::answers::{self, Size};
use crate::common::{OCLGRIND_ICD, Ran, Sandbox};
use crate::host::Host;
use crate::space::{Kind, Space};
use cltune::ElementType;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_TYPE_ALL;
use std::collections::HashSet;
use std::path::Path;

const RACE_DETECTION: &str = "OCLGRIND_DATA_RACES";

const LENGTHS: [Size; 2] = [&[1], &[2053]];
/// Deep enough for a third tile, which is the first to reuse one of two local buffers.
const SHAPES: [Size; 2] = [&[5, 7, 35], &[3, 8, 40]];

/// Whether this process is one that runs on Oclgrind.
pub fn is_driver() -> bool {
    std::env::var_os(RACE_DETECTION).is_some()
}

/// Oclgrind's reports about `work`. In the process that does the work, `None`.
fn reports_about(work: impl FnOnce(&Host)) -> Option<String> {
    if is_driver() {
        let platform = opencl3::platform::get_platforms().unwrap()[0];
        assert_eq!(platform.name().unwrap(), "Oclgrind");
        let device = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap()[0];
        let context = Context::from_device(&device.into()).unwrap();
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE).unwrap();
        work(&Host { device, context, queue });
        return None;
    }
    assert!(Path::new(OCLGRIND_ICD).exists(), "the tests need Oclgrind; scripts/test installs it");
    let sandbox = Sandbox::new();
    sandbox.write("oclgrind/oclgrind.icd", OCLGRIND_ICD);
    let mut command = sandbox.program(std::env::current_exe().unwrap());
    command
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("OCL_ICD_VENDORS", sandbox.path("oclgrind"))
        // Oclgrind cannot run the 128-bit integers that its optimiser makes of some unions.
        .env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable")
        .env(RACE_DETECTION, "1");
    let ran = Ran::of(&mut command);
    assert!(ran.exits(0).stdout.contains(" 1 passed"), "{}", ran.stdout);
    Some(ran.stderr)
}

pub fn check_builtin(kernel: &str) {
    let reports = reports_about(|host| {
        let mut variants = HashSet::new();
        for kind in [Kind::Cpu, Kind::Gpu] {
            let space = Space::of_builtin(kernel, kind, host);
            for sample in space.covering_samples() {
                // A simulated tile takes seconds, so matmul runs each variant once.
                let sizes: &[Size] = match kernel {
                    "matmul" if variants.insert(sample.variant()) => &[SHAPES[variants.len() % 2]],
                    "matmul" => &[],
                    _ => &LENGTHS,
                };
                for size in sizes {
                    answers::check(host, &space, sample, size);
                }
            }
        }
    });
    assert!(reports.as_deref().is_none_or(str::is_empty), "{}", reports.unwrap());
}

#[test]
fn a_race_and_an_overrun_are_reported_though_the_result_is_right() {
    let reports = reports_about(|host| {
        let space = Space::edited("copy", Kind::Gpu, host, |sandbox| {
            // Each work-item also reads its neighbour's output, and the last one reads past the end.
            let stray_read = "((volatile global REAL *)y)[get_global_id(0) + 1];\n#define COPIED";
            sandbox.edit("copy.cl", "#define COPIED", stray_read);
        });
        answers::check(host, &space, &space.baseline(ElementType::F32), &[8]);
    });
    if let Some(reports) = reports {
        crate::common::assert_has(&reports, &["data race", "Invalid read"]);
    }
}
