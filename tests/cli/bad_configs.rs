//! One config, or a device that dies, costs no more than it must.

use crate::common::Ran;
use crate::fixtures::{assert_trial, assert_way, custom, faulty_driver, twice, vast, way};
use crate::running::{Running, workers};
use std::fs;

#[test]
fn a_build_that_fails_or_aborts_costs_one_trial() {
    let sandbox = custom(
        "kernel void k(global int *y) { y[0] = 1; }
        #if V == 1
        #error not this one
        #elif V == 2
        #pragma clang __debug crash
        #endif",
        r#"parameters = { V = [0, 1, 2, 3] }
        args = { y = { type = "i32", len = 1, role = "out" } }
        launch = [{ kernel = "k", global = [1], args = ["y"] }]"#,
    );
    sandbox.sweep("k.toml --strategy exhaustive");
    let trials = sandbox.trials("k");
    assert_trial(&trials, ("V", 1), "build_failed", &["k.cl:3:", "not this one"]);
    assert_trial(&trials, ("V", 2), "crashed", &["signal"]);
    assert_trial(&trials, ("V", 3), "ok", &[]);
}

#[test]
fn a_crash_costs_one_trial_and_is_not_tried_again() {
    let sandbox = twice(&["SLOW", "NULL_WRITE", "RIGHT"]);
    let result = sandbox.sweep("twice.toml --strategy exhaustive");
    assert_eq!(result["config"]["WAY"], way("RIGHT"));
    assert_eq!(result["failures"]["crashed"], 1);
    assert_way(&sandbox.trials("twice"), "NULL_WRITE", "crashed", &["SIGSEGV"]);
    assert_eq!(sandbox.sweep("twice.toml")["new_trials"], 0);
}

#[test]
fn a_launch_that_times_out_is_tried_again_only_when_the_limit_grows() {
    let sandbox = twice(&["RIGHT", "HANGS_WHEN_TIMED", "SLOW"]);
    assert_eq!(sandbox.sweep("twice.toml --strategy exhaustive --timeout 1s")["new_trials"], 3);
    let trials = sandbox.trials("twice");
    assert_way(&trials, "HANGS_WHEN_TIMED", "timed_out", &["1s", "--timeout"]);
    assert_way(&trials, "SLOW", "ok", &[]);
    assert_eq!(sandbox.sweep("twice.toml --timeout 1s")["new_trials"], 0);
    assert_eq!(sandbox.sweep("twice.toml --timeout 1100ms")["new_trials"], 1);
    assert_way(&sandbox.trials("twice"), "HANGS_WHEN_TIMED", "timed_out", &["1s 100ms"]);
}

#[test]
fn an_endless_first_launch_times_out_and_the_sweep_goes_on() {
    // Fills the driver's cache, so that no real build comes near the limit.
    twice(&["RIGHT", "IDLE"]).sweep("twice.toml");
    let sandbox = twice(&["SLOW", "HANGS", "RIGHT"]);
    let result = sandbox.sweep("twice.toml --strategy exhaustive --timeout 1s --build-timeout 5s");
    assert_eq!(result["config"]["WAY"], way("RIGHT"));
    assert_way(&sandbox.trials("twice"), "HANGS", "timed_out", &["--build-timeout"]);
    assert_eq!(workers(&sandbox), [0; 0]);
}

#[test]
fn too_much_local_memory_or_too_large_a_group_exceeds_the_device() {
    let sandbox = custom(
        "kernel void k(global int *y, local int *given) {
            local volatile int own[OWN];
            own[y[0]] = given[0] = 1;
            y[0] = own[0];
        }",
        r#"parameters = { V = [0, 1, 2, 3] }
        defines = { OWN = "2**26 if V == 1 else 1" }
        args = { y = { type = "i32", len = 1, role = "inout", init = "zeros" } }
        [[launch]]
        kernel = "k"
        global = ["2**20 if V == 2 else 1"]
        local = ["2**20 if V == 2 else 1"]
        args = ["y", { local = "2**28 if V == 3 else 4" }]"#,
    );
    sandbox.sweep("k.toml --strategy exhaustive");
    let trials = sandbox.trials("k");
    for (value, detail) in [(1, "local memory"), (2, "1048576"), (3, "local memory")] {
        assert_trial(&trials, ("V", value), "exceeds_device", &[detail]);
    }
}

#[test]
fn printf_reaches_neither_the_protocol_nor_the_output() {
    let sandbox = twice(&["PRINTS", "RIGHT"]);
    let ran = sandbox.try_sweep("twice.toml");
    assert_eq!((ran.result()["tried"].as_u64(), ran.stderr.as_str()), (Some(2), ""));
    assert_way(&sandbox.trials("twice"), "PRINTS", "ok", &[]);
}

#[test]
fn a_device_that_dies_stops_the_sweep_and_no_config_is_blamed() {
    let sandbox = vast();
    let mut sweep = sandbox.sweep_command("twice.toml --strategy exhaustive");
    sweep.env("OPENCL_DYLIB_PATH", faulty_driver(&sandbox));
    sweep.env("DEAD_FLAG", sandbox.path("dead")).env("DIE_AFTER", "3000");
    Ran::of(&mut sweep).exits(1).says(&["stopped working", "CL_OUT_OF_RESOURCES", "saved"]);
    let saved = sandbox.trials("twice");
    assert!(saved.iter().all(|trial| trial["outcome"] == "ok"), "{saved:#?}");

    Ran::of(&mut sweep).exits(1).says(&["CL_OUT_OF_RESOURCES"]);
    assert_eq!(sandbox.trials("twice"), saved);
    assert_eq!(sandbox.sweep("twice.toml --evals 1")["tried"], saved.len() + 1);
}

/// Resident kilobytes, descriptors and threads.
fn footprint(process: u32) -> [usize; 3] {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let resident = status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap();
    let count = |folder| fs::read_dir(format!("/proc/{process}/{folder}")).unwrap().count();
    [resident.parse().unwrap(), count("fd"), count("task")]
}

#[test]
fn memory_and_handles_stay_flat_over_a_thousand_configs() {
    let sandbox = vast();
    // Each config asks for other scratch, and a leak of any buffer would be 400 kB a trial.
    sandbox.edit("twice.toml", "len = 1,", "len = \"100000 + PAD\",");
    let mut sweep = Running::start(&mut sandbox.sweep_command("twice.toml --strategy exhaustive"));
    sweep.wait_for_trials(100);
    let processes = [workers(&sandbox), vec![sweep.child.id()]].concat();
    assert!(processes.len() > 1);
    let early: Vec<_> = processes.iter().copied().map(footprint).collect();
    sweep.wait_for_trials(1000);
    for (process, early) in processes.into_iter().zip(early) {
        let late = footprint(process);
        // A commit opens the journal and its folder for a moment.
        let slack = [8 << 10, 2, 0];
        assert!((0..3).all(|at| late[at] <= early[at] + slack[at]), "{early:?} grew to {late:?}");
    }
}

#[test]
fn buffers_that_do_not_fit_are_refused_before_any_work() {
    let sandbox = twice(&["RIGHT"]);
    let ran = sandbox.try_sweep("twice.toml --size n=64 --size n=2^40");
    ran.exits(2).says(&["needs 4398046", "the limit", "the largest size that fits is n="]);
    assert!(!sandbox.store().exists());
}
