//! cltune's own kernels, and the built-in baselines, on drivers with low limits.

use crate::common::{Ran, Sandbox};
use crate::fixtures::{assert_way, twice};
use std::process::Command;

/// Runs the command on `limited_driver.c`, with one of its limits.
fn limited(sandbox: &Sandbox, mut command: Command, (name, limit): (&str, u32)) -> Ran {
    sandbox.write("limited.c", include_str!("fixtures/limited_driver.c"));
    let options = "-shared -fPIC -o limited.so limited.c -Wl,--no-as-needed -l:libOpenCL.so.1 -ldl";
    Ran::of(sandbox.program("cc").args(options.split(' '))).exits(0);
    command.env("OPENCL_DYLIB_PATH", sandbox.path("limited.so")).env(name, limit.to_string());
    Ran::of(&mut command)
}

/// The baseline is the only config that a sweep tries with `--evals 0`.
const BUILT_IN_SWEEPS: [&str; 2] = ["sum --size n=5000 --evals 0", "copy --size n=5000 --evals 0"];

#[test]
fn the_checks_and_the_built_in_baselines_fit_a_kernels_own_group_limit() {
    for limit in [32, 1] {
        for sweep in BUILT_IN_SWEEPS {
            let sandbox = Sandbox::new();
            let ran = limited(&sandbox, sandbox.sweep_command(sweep), ("KERNEL_LIMIT", limit));
            assert_eq!(ran.result()["failures"], serde_json::json!({}), "{sweep} at {limit}");
        }
    }
}

#[test]
fn the_built_in_baselines_fit_a_devices_group_limit() {
    // PoCL aborts when it must choose a group under so low a limit, as it must for `copy`.
    for limit in ["32", "1"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.sweep_command(BUILT_IN_SWEEPS[0]);
        let result = Ran::of(command.env("POCL_MAX_WORK_GROUP_SIZE", limit)).result();
        assert_eq!(result["failures"], serde_json::json!({}), "at {limit}");
    }
}

#[test]
fn a_fault_at_the_far_end_is_found_where_loops_end_early() {
    let sandbox = twice(&["RIGHT", "ONE_SIGN"]);
    let mut sweep = sandbox.sweep_command("twice.toml --size n=1e6");
    sweep.env("POCL_MAX_PTHREAD_COUNT", "1");
    // Half of llvmpipe's limit, which holds for all of a kernel's loops together.
    limited(&sandbox, sweep, ("LOOP_LIMIT", 32_767)).exits(0);
    assert_way(&sandbox.trials("twice"), "ONE_SIGN", "wrong", &["`y`[999993]"]);
}

#[test]
fn checks_that_fail_their_own_test_stop_the_sweep_and_blame_no_config() {
    let sandbox = twice(&["RIGHT"]);
    let ran = limited(&sandbox, sandbox.sweep_command("twice.toml"), ("LOOP_LIMIT", 2));
    assert_ne!(ran.status, Some(0));
    ran.says(&["no result can be checked", "`fill`", "the driver"]);
}
