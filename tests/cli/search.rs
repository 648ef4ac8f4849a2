//! Which configs a sweep tries, and for which problems and devices.

use crate::common::{Ran, Sandbox};
use crate::fixtures::{custom, padded, twice, vast};
use serde_json::Value;
use std::collections::BTreeSet;

/// The configs that a sweep tries, in order.
fn order(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let ran = sandbox.try_sweep(&format!("twice.toml --verbose {arguments}"));
    let lines = ran.exits(0).stderr.lines();
    lines.map(|line| line.split(": ").nth(1).unwrap().into()).collect()
}

#[test]
fn evals_counts_new_configs_and_not_the_baseline() {
    let sandbox = padded(1000);
    assert_eq!(sandbox.sweep("twice.toml --evals 3")["new_trials"], 4);
    let again = sandbox.sweep("twice.toml --evals 2");
    assert_eq!([&again["new_trials"], &again["tried"], &again["valid_configs"]], [2, 6, 1000]);
}

#[test]
fn the_seed_decides_the_order_of_a_random_search() {
    let [first, same, other] = [1, 1, 2]
        .map(|seed| order(&padded(1000), &format!("--strategy random --evals 4 --seed {seed}")));
    assert_eq!(first, same);
    assert_ne!(first, other);
}

#[test]
fn an_exhaustive_search_tries_each_valid_config_once() {
    let sandbox = padded(9);
    sandbox.edit("twice.toml", "constraints = []", "constraints = [\"PAD % 3 == 0\"]");
    let tried = order(&sandbox, "--strategy exhaustive");
    assert_eq!(tried, ["WAY=0 PAD=0", "WAY=0 PAD=3", "WAY=0 PAD=6"]);
}

#[test]
fn the_budget_ends_a_search_and_still_leaves_a_winner() {
    let sandbox = vast();
    for budget in ["1ms", "1s"] {
        let result = sandbox.sweep(&format!("twice.toml --strategy exhaustive --budget {budget}"));
        assert!((1..50_000).contains(&result["new_trials"].as_u64().unwrap()), "{result:#}");
        assert!(result["time_ns"].is_u64(), "{result:#}");
    }
}

#[test]
fn a_second_sweep_does_nothing_and_a_fresh_one_deletes_nothing() {
    let sandbox = twice(&["SLOW", "RIGHT", "IDLE"]);
    let first = sandbox.sweep("twice.toml");
    assert_eq!(first["verdict"], "confident");
    let second = sandbox.sweep("twice");
    assert_eq!([&second["new_trials"], &second["builds"]], [0, 0]);
    assert_eq!((&second["raced"], &second["time_ns"]), (&false.into(), &first["time_ns"]));

    let fresh = sandbox.sweep("twice.toml --fresh");
    assert_eq!((&fresh["new_trials"], &fresh["raced"]), (&3.into(), &true.into()));
    assert_eq!(sandbox.trials("twice").len(), 3);
    let store = rusqlite::Connection::open(sandbox.store()).unwrap();
    assert_eq!(store.query_row("SELECT count(*) FROM trials", [], |row| row.get(0)), Ok(6));
}

#[test]
fn builds_counts_distinct_programs() {
    let sandbox = custom(
        "kernel void k(global int *y) { y[get_global_id(0)] = 1 + 0 * NAMED; }",
        r#"sizes = { n = 8 }
        parameters = { NAMED = [1, 2], UNNAMED = [1, 2, 3] }
        args = { y = { type = "i32", len = "n", role = "out" } }
        launch = [{ kernel = "k", global = ["n"], local = [1], args = ["y"] }]"#,
    );
    let results = sandbox.try_sweep("k.toml --evals 9 --size n=8 --size n=9").list("results");
    let counts: Vec<_> = results.iter().map(|it| [&it["new_trials"], &it["builds"]]).collect();
    assert_eq!(counts, [[6, 2], [6, 0]]);
}

#[test]
fn one_command_sweeps_every_size_and_type_on_each_distinct_device() {
    let sandbox = custom(
        "kernel void k(global T *y) { y[get_global_id(0)] = 1; }",
        r#"sizes = { n = 8 }
        types = { T = ["f32", "u32"] }
        args = { y = { type = "T", len = "n", role = "out" } }
        launch = [{ kernel = "k", global = ["n"], local = [1], args = ["y"] }]"#,
    );
    let keys = |arguments: &str| -> Vec<String> {
        let mut command = sandbox.command(&format!("{arguments} --json"));
        let results = Ran::of(command.env("POCL_DEVICES", "pthread pthread basic")).list("results");
        let key = |it: &Value| format!("{} {} {}", it["device"]["id"], it["size"], it["types"]);
        results.iter().map(key).collect()
    };
    let swept =
        keys("sweep k.toml --tolerance 90% --size n=8 --size n=9 --type T=f32 --type T=u32");
    assert_eq!((swept.len(), BTreeSet::from_iter(&swept).len()), (8, 8));
    assert_eq!(BTreeSet::from_iter(&keys("best k")), BTreeSet::from_iter(&swept));
    let basic = keys("best k --device BASIC");
    assert_eq!(basic.len(), 4);
    assert_eq!(keys(&format!("best k --device {}", basic[0].split('"').nth(1).unwrap())), basic);
    assert_eq!(keys("best k --device cpu").len(), 8);
    assert_eq!(keys("best k --device 0").len(), 4);
}

#[test]
fn cold_cache_results_are_kept_apart() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.sweep("twice.toml");
    assert_eq!(sandbox.best("twice --size n=4096 --cold-cache")["match"], "baseline");
    let cold = sandbox.sweep("twice.toml --cold-cache --budget 1s");
    assert_eq!((&cold["new_trials"], &cold["cold_cache"]), (&1.into(), &true.into()));
    assert_eq!(sandbox.best("twice --size n=4096 --cold-cache")["time_ns"], cold["time_ns"]);
    assert_eq!(sandbox.best("twice --size n=4096")["cold_cache"], false);
}
