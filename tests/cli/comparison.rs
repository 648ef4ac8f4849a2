//! How near to the right answer an output must be, and what a mismatch says.

use crate::common::Sandbox;
use crate::fixtures::{assert_trial, custom};

/// Sweeps `k.toml`, and checks the outcome for each value of `V` from 0.
#[track_caller]
fn assert_outcomes(sandbox: &Sandbox, outcomes: &[&str]) -> Vec<serde_json::Value> {
    sandbox.sweep("k.toml --strategy exhaustive");
    let trials = sandbox.trials("k");
    for (value, outcome) in outcomes.iter().enumerate() {
        assert_trial(&trials, ("V", value), outcome, &[]);
    }
    trials
}

#[test]
fn a_sentinel_loosens_no_other_elements_check() {
    let sandbox = Sandbox::new();
    sandbox.write("sentinel.cl", include_str!("../data/faults/sentinel.cl"));
    sandbox.write("sentinel.toml", include_str!("../data/faults/sentinel.toml"));
    assert_eq!(sandbox.sweep("sentinel.toml")["config"]["FAST"], 0);
    let detail = ["is 12345.0", "the largest error is 12300"];
    assert_trial(&sandbox.trials("sentinel"), ("FAST", 1), "wrong", &detail);
}

#[test]
fn a_mismatch_that_may_be_rounding_names_an_rtol_that_passes() {
    let sandbox = custom(
        include_str!("../data/faults/half_sums.cl"),
        r#"parameters = { UNROLL = [1, 8] }
        args.y = { type = "f16", len = 64, role = "out" }
        args.a = { type = "f16", len = "64 * 2048", role = "in" }
        args.x = { type = "f16", len = 2048, role = "in" }
        launch = [{ kernel = "hmv", global = 64, args = ["y", "a", "x", { i32 = 64 }, { i32 = 2048 }] }]"#,
    );
    sandbox.sweep("k.toml");
    let trials = sandbox.trials("k");
    assert_trial(&trials, ("UNROLL", 8), "wrong", &["the largest error is", "would pass"]);
    let detail = trials.iter().find_map(|trial| trial["detail"].as_str()).unwrap();
    let setting = detail.split('`').find(|part| part.starts_with("rtol = ")).unwrap();
    sandbox.edit("k.toml", "\"out\"", &format!("\"out\", {setting}"));
    sandbox.sweep("k.toml");
    assert_trial(&sandbox.trials("k"), ("UNROLL", 8), "ok", &[]);
}

#[test]
fn an_allowed_nan_matches_any_nan_in_its_place_and_nothing_else() {
    // Another NaN is right. A number, no write, arithmetic on the poison, and a further NaN are not.
    let source = include_str!("../data/faults/missing_data.cl").to_owned()
        + "kernel void k(global float *y, global const float *x, uint v) {
            const size_t i = get_global_id(0);
            if (x[i] >= 0.01f) y[i] = v == 4 && x[i] > 0.99f ? NAN : x[i];
            else if (v != 2) y[i] = v == 1 ? 0 : v == 3 ? y[i] + 1 : as_float(0xffc01234u);
        }";
    let sandbox = custom(
        &source,
        r#"parameters = { V = [0, 1, 2, 3, 4] }
        args.y = { type = "f32", len = 4096, role = "out" }
        args.x = { type = "f32", len = 4096, role = "in" }
        reference = [{ kernel = "mark", global = 4096, args = ["y", "x"] }]
        launch = [{ kernel = "k", global = 4096, args = ["y", "x", { u32 = "V" }] }]"#,
    );
    sandbox.try_sweep("k.toml").exits(1).says(&["NaN", "`allow_nan = true`"]);
    sandbox.edit("k.toml", "\"out\"", "\"out\", allow_nan = true");
    let trials = assert_outcomes(&sandbox, &["ok", "wrong", "wrong", "wrong", "wrong"]);
    assert_trial(&trials, ("V", 2), "wrong", &["is unwritten, expected NaN"]);
}

#[test]
fn a_free_order_is_compared_as_a_multiset_in_the_places_that_are_written() {
    // Backwards and rounded otherwise is right. One value twice, and a start at 1, are not.
    let sandbox = custom(
        "kernel void k(global float *y, global const float *x, uint v) {
            for (uint k = 0, count = v == 4; k < 256; k++) {
                const uint i = v == 3 && k == 7 ? 8 : v ? 255 - k : k;
                if (i % 2 == 0) y[count++] = v == 2 ? x[i] * 1.000001f : x[i];
            }
        }",
        r#"parameters = { V = [0, 1, 2, 3, 4] }
        args.y = { type = "f32", len = 256, role = "out" }
        args.x = { type = "f32", len = 256, role = "in", init = { uniform = [-1, 1] } }
        launch = [{ kernel = "k", global = 1, args = ["y", "x", { u32 = "V" }] }]"#,
    );
    let trials = assert_outcomes(&sandbox, &["ok", "wrong"]);
    assert_trial(&trials, ("V", 1), "wrong", &["another order", "`any_order = true`"]);
    sandbox.edit("k.toml", "\"out\"", "\"out\", any_order = true");
    assert_outcomes(&sandbox, &["ok", "ok", "ok", "wrong", "wrong"]);
}

/// Sweeps a kernel in which `V` says where the parts of a total go.
fn totals(element: &str, total: &str, join: &str, neutral: &str, init: &str) -> Sandbox {
    custom(
        &format!(
            "kernel void k(global {element} *y, global const {element} *x, uint v) {{
                for (uint part = 0; part < (v == 3 ? 1 : 4); part++) y[part] = {neutral};
                for (uint k = 0; k < (v == 2 ? 255 : 256); k++) {{
                    const uint part = v ? 0 : k % 4;
                    const {element} a = y[part], b = x[255 - k];
                    y[part] = {join};
                }}
            }}"
        ),
        &format!(
            r#"parameters = {{ V = [0, 1, 2, 3] }}
            args.y = {{ type = "{element}", len = 5, role = "out", total = "{total}" }}
            args.x = {{ type = "{element}", len = 256, role = "in", init = {init} }}
            launch = [{{ kernel = "k", global = 1, args = ["y", "x", {{ u32 = "V" }}] }}]"#
        ),
    )
}

#[test]
fn a_total_may_lie_anywhere_but_lose_no_term_and_leave_no_part_unwritten() {
    for (element, total, join, neutral, init) in [
        ("float", "sum", "a + b", "0", "{ uniform = [-1, 1] }"),
        ("float", "max", "fmax(a, b)", "-INFINITY", "{ expr = '-1 - i' }"),
        ("int", "min", "min(a, b)", "INT_MAX", "{ expr = 'i - 7' }"),
    ] {
        let sandbox = totals(element, total, join, neutral, init);
        let trials = assert_outcomes(&sandbox, &["ok", "ok", "wrong", "wrong"]);
        assert_trial(&trials, ("V", 2), "wrong", &[&format!("the {total} of `y` is")]);
        assert_trial(&trials, ("V", 3), "wrong", &["`y`[1] is unwritten"]);
    }
}

#[test]
fn a_total_that_wraps_is_wrong() {
    assert_outcomes(&totals("uint", "sum", "a + b", "0", "{ expr = '2 ** 25' }"), &["ok", "wrong"]);
}

#[test]
fn indices_that_work_items_append_as_they_arrive_have_a_winner() {
    let sandbox = custom(
        include_str!("../data/faults/any_order.cl"),
        r#"parameters = { V = [0, 1] }
        args.picked = { type = "u32", len = 16384, role = "out", any_order = true }
        args.count = { type = "u32", len = 1, role = "inout", init = "zeros" }
        args.x = { type = "u32", len = 16384, role = "in" }
        launch = [{ kernel = "pick", global = 16384, local = "1 + 15 * V", args = ["picked", "count", "x"] }]"#,
    );
    assert_outcomes(&sandbox, &["ok", "ok"]);
}

#[test]
fn a_baseline_or_reference_that_differs_from_itself_is_named() {
    let launch = r#"[{ kernel = "k", global = 1, args = ["y"] }]"#;
    for (reference, named) in
        [("", "the baseline"), (&*format!("reference = {launch}"), "the reference")]
    {
        let sandbox = custom(
            "global uint runs = 0; kernel void k(global uint *y) { y[0] = ++runs; }",
            &format!(
                r#"options = ["-cl-std=CL2.0"]
                parameters = {{ V = [0, 1] }}
                args.y = {{ type = "u32", len = 1, role = "out" }}
                launch = {launch}
                {reference}"#
            ),
        );
        let ran = sandbox.try_sweep("k.toml");
        ran.exits(1).says(&[&format!("{named} differs from itself"), "`any_order`"]);
        assert!(!ran.stderr.contains("tolerances"), "{}", ran.stderr);
    }
}
