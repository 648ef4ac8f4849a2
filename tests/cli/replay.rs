//! `cltune replay`, on recordings in Kernel Tuner's cache format.

use crate::common::{Ran, Sandbox};
use serde_json::{Value, json};

/// 100 configs whose time is least at x = `best`, y = 3. Two of them failed, each in its own way.
fn recording(best: i64) -> String {
    let entries = (0..100i64).map(|rank| {
        let (x, y) = (rank % 10, rank / 10);
        let entry = match rank {
            0 => json!({ "x": x, "y": y, "time": "RuntimeFailedConfig" }),
            1 => json!({ "x": x, "y": y, "time": 0.001, "__error__": "InvalidConfig" }),
            _ => json!({ "x": x, "y": y, "time": 1 + (x - best).pow(2) + (y - 3).pow(2) }),
        };
        (format!("{x},{y}"), entry)
    });
    let values: Vec<i64> = (0..10).collect();
    let cache: serde_json::Map<_, _> = entries.collect();
    json!({ "tune_params_keys": ["y", "x"], "tune_params": { "x": values, "y": values }, "cache": cache }).to_string()
}

fn replay(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("replay --json --seeds 3 {arguments}")).exits(0).json()
}

#[test]
fn a_replay_is_repeatable_counts_failures_and_reads_gzip() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", recording(7));
    Ran::of(sandbox.program("gzip").args(["-k", "r.json"])).exits(0);
    let [plain, packed] =
        ["r.json", "r.json.gz"].map(|file| replay(&sandbox, &format!("{file} --evals 10")));
    assert_eq!(plain["by_seed"], packed["by_seed"]);
    // In order, the two failures come first, and then x = 2, y = 0.
    let in_order =
        |evals| replay(&sandbox, &format!("r.json --strategy exhaustive --evals {evals}"));
    assert_eq!(
        (&in_order(2)["fraction_of_optimum"], &in_order(3)["by_seed"][0]),
        (&json!(0.0), &json!(1.0 / 35.0))
    );
    assert_eq!(
        (&in_order(999)["fraction_of_optimum"], &in_order(999)["evals"]),
        (&json!(1.0), &json!(100))
    );
    assert!(!sandbox.store().exists());
}

#[test]
fn a_prior_offers_its_own_winner_and_not_the_recordings() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", recording(7));
    sandbox.write("near.json", recording(6));
    assert_eq!(replay(&sandbox, "r.json --evals 1 --prior near.json")["fraction_of_optimum"], 0.5);
}

#[test]
fn a_bad_recording_is_refused_with_its_name_and_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", recording(7));
    sandbox.write("other.json", recording(7).replace("\"x\"", "\"z\""));
    sandbox.write("list.json", "[1]");
    sandbox.write("untimed.json", recording(7).replace("\"time\"", "\"energy\""));
    sandbox
        .run("replay r.json --prior other.json")
        .exits(2)
        .says(&["other.json", "no config in common"]);
    sandbox.run("replay list.json").exits(2).says(&["list.json", "not a Kernel Tuner cache"]);
    sandbox.run("replay untimed.json").exits(2).says(&["no config in it has a `time`"]);
    sandbox.run("replay none.json").exits(2).says(&["none.json"]);
}

#[test]
fn the_nan_and_infinity_that_python_writes_are_failures_and_stay_text_in_strings() {
    let sandbox = Sandbox::new();
    let cache = r#"{"tune_params_keys": ["NaN\"I"], "tune_params": {"NaN\"I": [-1, 2, 3]}, "cache": {
        "a": {"NaN\"I": -1, "time": NaN}, "b": {"NaN\"I": 2, "time": 4, "GFLOP/s": -Infinity},
        "c\\": {"NaN\"I": 3, "time": 1, "energy": Infinity}}}"#;
    sandbox.write("r.json", cache);
    assert_eq!(
        replay(&sandbox, "r.json --strategy exhaustive --evals 2")["fraction_of_optimum"],
        0.25
    );
}

#[test]
fn a_cache_from_an_interrupted_run_is_replayed_with_a_warning() {
    let sandbox = Sandbox::new();
    let cache = r#"{"tune_params_keys": ["x"], "tune_params": {"x": [1, 2, 3]}, "cache": {
        "1": {"x": 1, "time": 4.0},
        "2": {"x": 2, "time": 1.0},"#;
    sandbox.write("cut.json", cache);
    let ran = sandbox.run("replay cut.json --json --strategy exhaustive --evals 1");
    ran.exits(0).says(&["cut.json was cut short", "2 whole configs"]);
    assert_eq!(ran.json()["fraction_of_optimum"], 0.25);
}
