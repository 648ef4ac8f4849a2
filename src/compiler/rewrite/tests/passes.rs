//! The passes that keep lanes together: that each applies, and changes no result.

use super::{LANES, Sample, config, sample};
use crate::compiler::proof::driver::{Driver, Edits};
use crate::compiler::rewrite::tidy_source;

/// The code in which the lanes run together, once it has been held against the original.
#[track_caller]
fn together(kernel: Sample<'_>) -> String {
    let pair = kernel.assert_same(&[LANES]);
    let source = tidy_source(&pair.plan(&config(&pair, LANES), &Driver::pocl().device).unwrap());
    source[source.find("if (fits)").unwrap()..source.find("return;").unwrap()].into()
}

#[test]
fn tests_for_edges_are_made_once_at_the_top() {
    let body = "int sum = 0;
        for (int d = -2; d <= 2; d++) {
            sum += x[clamp(i + d, 0, n - 1)] + x[(i + d + n) % n];
            if (i + d >= 0 && i + d < n) sum += x[i + d] * d;
        }
        y[i] = sum + (i == 0 || i == n - 1 ? 7 : x[max(i - 1, 0)]);";
    let code = together(Sample { global: &[70], ..sample(body) });
    let inner = &code[code.find("for (int d").or(code.find("int d")).unwrap()..];
    assert!(["clamp", "% n", "max(", "if ("].iter().all(|it| !inner.contains(it)), "{code}");
}

#[test]
fn lanes_wait_for_the_last_in_a_loop_that_only_computes() {
    let body = "uint v = abs(x[i]) + 1; int turns = 0;
        while (v != 1 && turns < 40) { if (v & 1) v = 3 * v + 1; else v /= 2; turns++; }
        y[i] = turns + 100 * v;";
    let code = together(sample(body));
    assert!(code.contains("any(") && !code.contains("unroll 1"), "{code}");
}

#[test]
fn a_select_repeats_a_load_of_its_condition_only_while_the_address_stands() {
    let kept = "int best = 9; if (x[i] > best) best = x[i]; y[i] = best;";
    assert!(together(sample(kept)).contains("taken"));
    // Where `x[i]` is not above 0, the moved index ends the process.
    let moved = "long at = i, far = x[i] > 0 ? 0 : 1L << 44; int best = 0;
        if (x[at] > 0) { long to = at + far; at = to; best = x[at]; } y[i] = best;";
    sample(moved).assert_same(&[LANES]);
}

#[test]
fn a_short_vector_is_split_into_components() {
    let body =
        "float4 v = vload4(i, x), w = 1; v.xy = v.yx; w += v.wzyx * v.x; w.z = length(v.hi) > 1;
        vstore4(w - (float4)(v.xy, 1, 2), i, y);";
    let kernel =
        Sample { above: "#pragma OPENCL FP_CONTRACT OFF", ty: "float", keys: "", ..sample(body) };
    assert!(together(kernel).contains("float4 w_z"));
}

#[test]
fn each_lane_points_at_its_own_variable() {
    sample("int v = x[i], *at = &v; *at += i; y[i] = v;").assert_same(&[LANES]);
}

#[test]
fn interleaved_teams_sum_columns_in_one_pass_and_in_two() {
    let body = "int sum = 0; for (int k = 0; k < 4 * m; k++) sum += x[k * n + i]; y[i] = sum;";
    let teams = "SHAPE=2 INTERLEAVED=1 TEAM=4 TEAMS=8 RUNS=2";
    sample(body).assert_same(&[teams, &format!("{teams} PASSES=2 PARTS=4")]);
}

#[test]
fn a_guard_does_not_overflow_where_the_original_does_not() {
    // At the last turn, which never gets to the test, the index would wrap round to `i`.
    let body = "int sum = 0;
        for (int k = 0; k <= 16; k++) if (k < 2) if (i + k * m < 100 * n) sum += x[i + k * m];
        y[i] = sum;";
    let edits = Edits { source: None, scalar: Some(("m", (1 << 28).into())) };
    sample(body).assert_same_edited(&[LANES], edits);
}
