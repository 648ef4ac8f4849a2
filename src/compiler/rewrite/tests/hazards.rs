//! Launches and arguments that a careless rewrite gets wrong.

use super::{LANES, PLAIN, Sample, TEAM, config, rewrites, sample};
use crate::compiler::proof::driver::Edits;
use crate::spec::plan::Plan;

#[test]
fn exactly_the_original_work_items_run_with_no_bounds_check() {
    let body = "y[(get_global_id(2) * 8 + get_global_id(1)) * 32 + i] += 1 + get_global_offset(0);";
    for global in [&[1], &[23]] {
        Sample { global, ..sample(body) }.assert_same(&["SHAPE=1 WIDTH_X=2 RUNS_X=2 GROUP_X=4"]);
    }
    Sample { global: &[5, 7, 3], local: &[1, 1, 1], ..sample(body) }
        .assert_same(&["SHAPE=1 SWAP=2 WIDTH_X=2 RUNS_Y=2 GROUP_Y=2 WIDTH_Z=2 GROUP_Z=4"]);
}

#[test]
fn a_rewritten_launch_states_that_it_has_no_offset_and_no_overlap() {
    let pair = sample("y[i] = x[i];").rewritten().unwrap();
    let changes = pair.rewriting.changes(&config(&pair, LANES)).unwrap();
    assert_eq!(
        changes.assumptions,
        ["`y` and `x` do not overlap", "the launch has no global offset"]
    );
}

#[test]
fn no_lane_reads_what_the_original_would_not() {
    // Where `x[i]` is not above 0, an access through `far` ends the process.
    let body = "global const int *far = x + (x[i] > 0 ? 0 : 1L << 44);
        int sum = x[i] > 0 && far[i] > 5;
        sum += x[i] > 0 ? far[i + 1] : 3;
        if (x[i] <= 0 || far[2]) sum++;
        for (int k = 0; k < x[i]; k++) sum += far[k];
        for (int k = 0; k < m; k++) { if (x[i] <= 0) continue; if (far[k] > 80) break; sum += k; }
        switch (x[i] > 0) { case 1: sum += far[3]; }
        y[i] = sum;
        if (x[i] <= 0) return;
        y[i + n] = far[i];";
    sample(body).assert_same(&[LANES]);
}

#[test]
fn a_loop_that_makes_no_turn_leaves_its_element_alone() {
    let body = "for (int k = 0; k < x[i]; k++) y[i + (x[i] > 0 ? 0 : 1L << 44)] += x[k];
        global int *far = y + 32 + (x[i] > 0 ? 0 : 1L << 44);
        for (int k = 0; k < x[i]; k++) far[i] += x[k];";
    assert!(
        rewrites(&sample(body).assert_same(&[LANES]), LANES).contains("`y` kept in a register")
    );
}

#[test]
fn each_lane_sees_the_original_ids_and_sizes_also_in_helpers_and_macros() {
    let above = "#define ROW (get_group_id(1) * get_local_size(1) + get_local_id(1))
        int place(int axis_1) { return get_local_id(0) + 10 * get_group_id(0) + 100 * axis_1; }";
    let body = "y[ROW * get_global_size(0) + i] = place(get_num_groups(1)) + 1000 * get_work_dim()
        + 10000 * get_global_size(1) + 100000 * (get_global_size(2) + get_local_id(2));";
    Sample { above, global: &[12, 6], local: &[3, 2], ..sample(body) }
        .assert_same(&["SHAPE=1 SWAP=1 WIDTH_X=4 GROUP_X=2 WIDTH_Y=4"]);
}

#[test]
fn narrow_mixed_and_double_arithmetic_keeps_the_conversions_of_c() {
    let body = "uchar byte = x[i]; short narrow = 32760; uint big = x[i]; float real = x[i];
        for (int k = 0; k < m; k++) { byte += 77; narrow += byte; real = real * 0.1 + k; }
        if (x[i] < 5u) byte = -byte >> 1;
        y[i] = byte + narrow + (big > -3) + x[(uchar)(i + 250)] + as_int(real) / 2;";
    Sample { above: "#pragma OPENCL FP_CONTRACT OFF", keys: "", ..sample(body) }
        .assert_same(&["SHAPE=1 WIDTH_X=8 STEPS=2"]);
}

#[test]
fn a_huge_angle_in_one_lane_leaves_the_others_alone() {
    let body = "float angle = i % 4 ? 1e-4f * i : 1e7f + x[i];
        y[i] = (int)(1e4f * (sin(angle) + cos(angle) + tan(angle)));";
    sample(body).assert_same(&["SHAPE=1 WIDTH_X=8"]);
}

#[test]
fn an_index_past_2_to_the_31_keeps_its_width() {
    let body = "global const int *before = x - 0x80000000L, *far_before = x - (5L << 32);
        int sum = before[i + 0x80000000u] + far_before[(5L << 32) + i];
        for (uint k = 0x7FFFFFF8; k < 0x80000009; k++) sum += before[k + 8];
        y[i] = sum;";
    sample(body).assert_same(&["SHAPE=1 WIDTH_X=4 STEPS=4", TEAM]);
}

#[test]
fn one_buffer_as_two_arguments_is_neither_restricted_nor_kept_in_a_register() {
    let body = "for (int k = 0; k < m; k++) y[i] += x[i] % 5 + k;";
    let twice = Sample { input: "y", options: "", ..sample(body) };
    assert!(!rewrites(&twice.assert_same(&[LANES]), LANES).contains("register"));
    assert!(!twice.has_teams() && sample(body).has_teams());
}

#[test]
fn pointers_that_are_not_aligned_give_the_right_result() {
    let source = |plan: &Plan| {
        let source = plan.source();
        let kernels = source.split("kernel void").enumerate();
        let moved = kernels.map(|(place, it)| it.replacen('{', "{ y++; x++;", place.min(1)));
        Vec::from_iter(moved).join("kernel void")
    };
    let edits = Edits { source: Some(&source), scalar: None };
    Sample { global: &[64], ..sample("y[i] += x[i];") }
        .assert_same_edited(&["SHAPE=1 WIDTH_X=16"], edits);
}

#[test]
fn a_scalar_that_was_made_a_constant_may_be_replaced() {
    let kernel =
        sample("int sum = 0; for (int k = 0; k < m; k++) sum += x[i * m + k]; y[i] = sum;");
    let edits = Edits { source: None, scalar: Some(("m", 7.into())) };
    let changes = "SHAPE=1 WIDTH_X=2 STEPS=4 CONSTANTS=1";
    let pair = kernel.assert_same_edited(&[changes], edits);
    assert_eq!(pair.rewriting.changes(&config(&pair, changes)).unwrap().constants, ["m"]);
}

#[test]
fn the_names_that_the_rewriter_introduces_clash_with_none() {
    let above =
        "#define EACH_X 3\nconstant int LANES_X = 5;\nint first_x(int fits) { return fits + 1; }";
    let body = "int WIDTH_X = x[i], lane_x = 2, id_x = i + 1, items_x = 4, select = 6, EACH = 0;
        int team = 1, member = 2, lane = 3, on = 4, min = 5, vload4 = 1, vstore2 = 2, SHAPE = 9;
        for (int step = 0; step < m; step++) EACH += x[i * m + step] * lane_x + member + lane;
        y[i] = WIDTH_X + EACH * EACH_X + id_x + items_x + select + LANES_X + first_x(team + on + min)
            + vload4 + vstore2 + SHAPE;";
    Sample { above, ..sample(body) }
        .assert_same(&["SHAPE_2=1 WIDTH_X_2=4 STEPS=2", "SHAPE_2=2 TEAM=2 WIDTH=2"]);
}

#[test]
fn a_macro_that_only_the_driver_can_know_is_asked_for() {
    let body = "#ifdef __NV_CL_C_VERSION\ny[i] = 1;\n#else\ny[i] = 2;\n#endif";
    assert_eq!(Sample { body, ..PLAIN }.refusal(), "it asks for __NV_CL_C_VERSION");
}

#[test]
fn a_global_id_that_is_worked_out_needs_no_known_local_size() {
    let body = "const uint size = get_local_size(0); int first = size * get_group_id(0), me;
        me = get_local_id(0);
        for (int at = me + first; at < 3 * n; at += get_num_groups(0) * size) y[at] += x[at] + at;";
    Sample { local: &[0], ..sample(body) }.assert_same(&[LANES]);
    let narrow = &body.replace("const uint size", "const uchar size");
    assert!(Sample { local: &[0], ..sample(narrow) }.refusal().contains("the driver chooses"));
}

#[test]
fn a_source_may_define_a_constant_of_opencl_where_it_is_missing() {
    let above = "#ifndef FLT_MAX\n#define FLT_MAX 1\n#endif\n#ifndef M_PI\n#define M_PI 3\n#endif";
    Sample { above, ..sample("y[i] = (FLT_MAX > 2) + 100 * M_PI;") }.assert_same(&[LANES]);
}
