//! A config that computes the wrong thing never wins.

use crate::fixtures::{add_reference, assert_trial, assert_way, custom, twice, way};
use serde_json::Value;

#[test]
fn returning_at_once_after_a_right_config_is_wrong() {
    let sandbox = twice(&["SLOW", "IDLE"]);
    assert_eq!(sandbox.sweep("twice.toml")["config"]["WAY"], way("SLOW"));
    assert_way(&sandbox.trials("twice"), "IDLE", "wrong", &["`y`[0] is unwritten"]);
}

#[test]
fn one_bad_value_in_a_million_is_wrong_and_is_named() {
    let sandbox = twice(&["RIGHT", "ONE_NAN", "ONE_INF", "ONE_SIGN"]);
    sandbox.sweep("twice.toml --size n=1e6");
    let trials = sandbox.trials("twice");
    for (name, value) in [("ONE_NAN", "is NaN"), ("ONE_INF", "is inf"), ("ONE_SIGN", "is -")] {
        assert_way(&trials, name, "wrong", &["`y`[999993]", value, "expected", "1 of 1000000"]);
    }
}

#[test]
fn writing_outside_a_buffer_or_into_an_input_is_wrong_and_harms_no_later_config() {
    let ways = ["PAST_END", "BEFORE_START", "PAST_INPUT", "PAST_SCRATCH", "INTO_INPUT"];
    let sandbox = twice(&[&["SLOW"], &ways[..], &["RIGHT"]].concat());
    let result = sandbox.sweep("twice.toml --strategy exhaustive");
    assert_eq!(result["config"]["WAY"], way("RIGHT"));
    let trials = sandbox.trials("twice");
    let details = ["`y`: at index 4096", "`y`: at index -1", "`x`: at index 4098", "`mark`", "`x`"];
    for (name, detail) in ways.into_iter().zip(details) {
        assert_way(&trials, name, "wrong", &[detail]);
    }
}

#[test]
fn a_stray_write_in_a_timed_run_is_not_blamed_on_the_next_config() {
    let sandbox = twice(&["SLOW", "STRAYS_WHEN_TIMED", "RIGHT"]);
    sandbox.sweep("twice.toml --strategy exhaustive");
    assert_way(&sandbox.trials("twice"), "RIGHT", "ok", &[]);
}

#[test]
fn a_finalist_that_trips_over_what_its_last_run_left_is_wrong() {
    let ways = [("STRAYS_WHEN_TIMED", "outside `x`"), ("WRONG_WHEN_TIMED", "`y`[0] is 0")];
    let sandbox = twice(&["SLOW", ways[0].0, ways[1].0]);
    assert_eq!(sandbox.sweep("twice.toml")["config"]["WAY"], way("SLOW"));
    for (name, detail) in ways {
        assert_way(&sandbox.trials("twice"), name, "wrong", &["second time", detail]);
    }
}

#[test]
fn every_run_starts_from_the_original_data() {
    // The kernel faults if it sees what an earlier run left, so timed runs are checked too.
    let sandbox = custom(
        "kernel void k(global float *x, global int *count) {
            const size_t i = get_global_id(0);
            if (x[i] > 2 || atomic_inc(count) >= 64) *(volatile global int *)i = 0;
            x[i] *= 2;
        }",
        r#"parameters = { PAD = [0, 1, 2] }
        [args]
        x = { type = "f32", len = 64, role = "inout", init = { uniform = [1.5, 2] } }
        count = { type = "i32", len = 1, role = "inout", init = "zeros" }
        [[launch]]
        kernel = "k"
        global = [64]
        args = ["x", "count"]"#,
    );
    let result = sandbox.sweep("k.toml --strategy exhaustive");
    assert_eq!((&result["tried"], &result["failures"]), (&3.into(), &serde_json::json!({})));
}

#[test]
fn a_winner_that_drops_the_tail_is_served_at_its_own_size_alone() {
    let sandbox = twice(&["SLOW", "NO_TAIL"]);
    assert_eq!(sandbox.sweep("twice.toml")["any_size"], false);
    assert_eq!(sandbox.best("twice --size n=4096")["config"]["WAY"], way("NO_TAIL"));
    for n in [4095, 4100] {
        let served = sandbox.best(&format!("twice --size n={n}"));
        assert_eq!(served["match"], "baseline");
        assert_eq!(served["config"]["WAY"], way("SLOW"));
    }
}

#[test]
fn a_config_that_is_wrong_on_some_launches_is_disqualified() {
    // The mark survives from one timed run to the next, so only checked runs count as launches.
    let sandbox = custom(
        "global uint checked_runs = 0;
        kernel void k(global uint *y, global uint *mark, uint flaky) {
            volatile uint state = 1;
            for (uint round = 0; !flaky && round < 5000000; round++) state = state * 3 | 1;
            y[0] = flaky && mark[0] != 1 && ++checked_runs % 3 == 0 ? 8 : 7;
            mark[0] = 1;
        }",
        r#"options = ["-cl-std=CL2.0"]
        parameters = { FLAKY = [0, 1] }
        [args]
        y = { type = "u32", len = 1, role = "out" }
        mark = { type = "u32", len = 1, role = "scratch" }
        [[launch]]
        kernel = "k"
        global = [1]
        args = ["y", "mark", { u32 = "FLAKY" }]"#,
    );
    assert_eq!(sandbox.sweep("k.toml")["config"]["FLAKY"], 0);
    assert_trial(&sandbox.trials("k"), ("FLAKY", 1), "wrong", &["as a finalist", "is 8"]);
}

#[test]
fn a_global_size_of_zero_is_never_ok() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = [1, 8192]");
    sandbox.edit("twice.toml", "round_up(n, 16)", "round_up(n // PAD, 16)");
    assert_eq!(sandbox.sweep("twice.toml")["config"]["PAD"], 1);
    assert_trial(&sandbox.trials("twice"), ("PAD", 8192), "launch_failed", &["comes to 0"]);
}

#[test]
fn a_bad_reference_gives_no_winner_and_is_suspected() {
    for (reference, complaint) in
        [("ONE_NAN", "NaN"), ("IDLE", "writes nothing"), ("THRICE", "agree with each other")]
    {
        let sandbox = twice(&["RIGHT", "SLOW"]);
        add_reference(&sandbox, reference);
        let ran = sandbox.try_sweep("twice.toml");
        ran.exits(1).says(&["no winner", "reference", complaint]);
        assert_eq!(ran.json()["results"][0].get("config"), Some(&Value::Null));
        match reference {
            "THRICE" => _ = sandbox.run("best twice.toml").says(&["the baseline was wrong"]),
            _ => assert_eq!(sandbox.best("twice.toml")["match"], "baseline"),
        }
    }
}

#[test]
fn a_baseline_that_alone_disagrees_is_suspected() {
    let sandbox = twice(&["THRICE", "RIGHT", "SLOW"]);
    sandbox.try_sweep("twice.toml").says(&["agree with each other", "suspect"]);
}

#[test]
fn a_wrong_baseline_gives_way_to_a_right_config() {
    let sandbox = twice(&["THRICE", "SLOW"]);
    add_reference(&sandbox, "RIGHT");
    let result = sandbox.try_sweep("twice.toml").says(&["the baseline does not work"]).result();
    assert_eq!(result["config"]["WAY"], way("SLOW"));
    assert_eq!(result["speedup"], Value::Null);
}
