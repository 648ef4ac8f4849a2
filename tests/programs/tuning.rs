//! From `tune` to `run`.

use crate::common::{Ran, assert_has, page};
use crate::fixtures::{QUICKLY, assert_replaced, fixture, named, programs, summary, tuned};
use std::fs;

#[test]
fn the_guide_leads_to_a_program_whose_launches_are_replaced() {
    assert_has(&page::follow(include_str!("../../docs/programs.md")), &["\"replaced\": 10"]);
}

#[test]
fn a_loop_counter_keeps_the_gain_and_group_ids_keep_their_meaning() {
    let (sandbox, program) =
        (programs(), "./kernels window 32768 by_group 4096 neighbours 1048576");
    let ran = sandbox.run(&format!("tune --json {QUICKLY} -- {program}"));
    let kernels = ran.list("kernels");
    assert_eq!(ran.json()["command"], format!("cltune run -- {program}"));
    assert!(named(&kernels, "window")["speedup"].as_f64().unwrap() > 1.0);
    assert_eq!(named(&kernels, "neighbours")["speedup"], 1.0);
    let shares: f64 = kernels.iter().map(|kernel| kernel["share"].as_f64().unwrap()).sum();
    assert!((shares - 1.0).abs() < 1e-9);

    let kernels = summary(&sandbox, "", "./kernels window 30001 by_group 4160 neighbours 1048576");
    assert_replaced(named(&kernels, "window"), [4, 4], "");
    assert_replaced(named(&kernels, "neighbours"), [0, 4], "not been tuned");

    let page = sandbox.run("report -o -").exits(0).stdout.clone();
    let first_table = page.split("<table").nth(1).unwrap();
    assert_has(
        first_table,
        &["share of device time", "window", "by_group", "neighbours", "local memory"],
    );
}

#[test]
fn the_same_command_goes_on_with_its_sweeps_although_the_data_is_new() {
    let sandbox = programs();
    let tune = || {
        sandbox.run(&format!("tune -o kept {QUICKLY} -- ./product unrepeatable 32")).exits(0).status
    };
    tune();
    let first = sandbox.trials("kept/product.toml");
    tune();
    let second = sandbox.trials("kept/product.toml");
    assert!(second.len() > first.len() && first.iter().all(|trial| second.contains(trial)));
}

#[test]
fn a_pruned_recording_leaves_its_winners_in_place() {
    let (sandbox, program) = (programs(), "./kernels window 32768");
    sandbox.run(&format!("tune {QUICKLY} -- {program}")).exits(0);
    sandbox.run(&format!("record -o store/recordings/own -- {program}")).exits(0);
    let removed = |options| sandbox.run(&format!("prune --json {options}")).list("removed").len();
    assert_eq!(["", "--older-than 1h", "--recordings --dry-run"].map(removed), [0, 0, 1]);
    assert_eq!(["--recordings kernels", "--recordings"].map(removed), [1, 0]);
    assert_replaced(&summary(&sandbox, "", program)[0], [4, 4], "");
}

#[test]
fn sums_keep_their_order_unless_asked_and_tune_says_what_that_would_gain() {
    let (sandbox, program) = (programs(), "./kernels tree 1048576");
    let tune = |options| {
        sandbox.run(&format!("tune --json {QUICKLY} {options} -- {program}")).list("kernels")
    };
    let exact = tune("").remove(0);
    assert!(
        exact["speedup"] == 1.0 && exact["reordered_speedup"].as_f64().unwrap() > 1.0,
        "{exact}"
    );
    assert_replaced(&summary(&sandbox, "", program)[0], [0, 4], "nothing that was tried is faster");
    tune("--reorder-sums");
    assert_replaced(&summary(&sandbox, "", program)[0], [4, 4], "");
}

#[test]
fn a_recording_is_swept_and_exported_as_a_whole_but_not_applied_with_another_source() {
    let sandbox = programs();
    sandbox.run("record -o kept -- ./product plain").exits(0);
    sandbox.run("export kept -o winners").exits(1).says(&["no winners yet"]);
    sandbox.edit("kept/product.toml", "LOCAL_Y = [1, 2, ", "LOCAL_Y = [");
    sandbox.sweep("kept --evals 2");
    sandbox.run("export kept -o winners").exits(0);
    assert_replaced(&summary(&sandbox, "--profile winners", "./product plain")[0], [3, 3], "");

    sandbox.edit("kept/product/program.cl", "float sum", "float  sum");
    sandbox.sweep("kept --evals 0");
    sandbox.run("export kept/product.toml -o edited.json").exits(0);
    sandbox.run("run --profile edited.json -- true").exits(2).says(&["has been edited"]);
}

#[test]
fn a_profile_names_its_data_only_by_hashes() {
    let profile: serde_json::Value =
        serde_json::from_slice(&fs::read(tuned().path("product.json")).unwrap()).unwrap();
    let data = profile["data"].as_object().unwrap();
    assert!(data.len() == 4 && data.values().all(|hash| hash.as_str().unwrap().len() == 32));
    // One buffer alone has more.
    assert!(profile.to_string().len() < 128 * 128 * 4);
}

#[test]
fn pyopencls_wheel_is_tuned_and_run() {
    let (sandbox, python) =
        (programs(), concat!(env!("CARGO_TARGET_TMPDIR"), "/python/bin/python"));
    let has_wheel = Ran::of(sandbox.program(python).args(["-c", "import pyopencl"]));
    assert_eq!(has_wheel.status, Some(0), "scripts/test installs PyOpenCL");
    sandbox.write("smooth.py", fs::read(fixture("smooth.py")).unwrap());
    let kernels =
        sandbox.run(&format!("tune --json {QUICKLY} -- {python} smooth.py 16384")).list("kernels");
    assert_eq!(kernels[0]["launches"], 6);
    assert_replaced(&summary(&sandbox, "", &format!("{python} smooth.py 20011"))[0], [6, 6], "");
}
