//! The data that kernels are given, and how their results are compared.

use crate::fixtures::{assert_second_is_wrong, assert_trial, custom};

fn npy(descr: &str, elements: usize, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({elements},), }}");
    let header = format!("{header:<117}\n");
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect()
}

#[test]
fn every_element_type_is_made_and_compared() {
    let types = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"];
    let sandbox = custom(
        // Bytes, since arithmetic on `half` needs an extension. The top byte of y[5] is spoilt.
        "kernel void k(global void *y, global const void *x, uint size, uint spoils) {
            for (uint i = 0; i < 8 * size; i++) ((global uchar *)y)[i] = ((global uchar *)x)[i];
            if (spoils) ((global uchar *)y)[6 * size - 1] ^= 0x80;
        }",
        &format!(
            r#"types = {{ T = {types:?} }}
            parameters = {{ V = [0, 1] }}
            [args]
            y = {{ type = "T", len = 8, role = "out" }}
            x = {{ type = "T", len = 8, role = "in" }}
            [[launch]]
            kernel = "k"
            global = [1]
            args = ["y", "x", {{ u32 = "sizeof(T)" }}, {{ u32 = "V" }}]"#
        ),
    );
    let options = types.map(|name| format!(" --type T={name}")).concat();
    assert_eq!(sandbox.try_sweep(&format!("k.toml {options}")).list("results").len(), types.len());
    for name in types {
        let trials = sandbox.trials(&format!("k --type T={name}"));
        assert_trial(&trials, ("V", 0), "ok", &[]);
        assert_trial(&trials, ("V", 1), "wrong", &["`y`[5]", "1 of 8"]);
    }
}

#[test]
fn each_form_of_init_gives_what_it_says_and_expect_is_the_answer() {
    let sandbox = custom(
        "kernel void k(global int *y, global int *zeros, global float *uniform, global int *expr,
                       global int *file, global float *random, float scalar, uint v) {
            const int i = get_global_id(0);
            const bool holds = zeros[i] == 0 && uniform[i] >= -3 && uniform[i] < -2
                && uniform[0] != uniform[1] && expr[i] == i % 7 && random[0] != random[1]
                && scalar == 0.25f;
            y[i] = holds ? file[i] + 1 + (v && i == 9) : -1;
        }",
        r#"parameters = { V = [0, 1] }
        [args]
        y = { type = "i32", len = 16, role = "out", expect = "y.npy" }
        zeros = { type = "i32", len = 16, role = "in", init = "zeros" }
        uniform = { type = "f32", len = 16, role = "in", init = { uniform = [-3, -2] } }
        expr = { type = "i32", len = 16, role = "in", init = { expr = "i % 7" } }
        file = { type = "i32", len = 16, role = "in", init = { file = "x.npy" } }
        random = { type = "f32", len = 16, role = "in" }
        scalar = { type = "f32", value = 0.25 }
        [[launch]]
        kernel = "k"
        global = [16]
        args = ["y", "zeros", "uniform", "expr", "file", "random", "scalar", { u32 = "V" }]"#,
    );
    sandbox.write("x.npy", npy(">i4", 16, (100..116).flat_map(i32::to_be_bytes)));
    sandbox.write("y.npy", npy("<i4", 16, (101..117).flat_map(i32::to_le_bytes)));
    assert_second_is_wrong(&sandbox, &["`y`[9] is 111, expected 110"]);

    for (file, complaint) in [
        (npy("<f4", 16, [0; 64]), "its type"),
        (npy("<i4", 15, [0; 60]), "15 elements"),
        (npy("<i4", 16, [0; 9]), "cut short"),
        (b"1,2,3".to_vec(), "not a .npy"),
    ] {
        sandbox.write("y.npy", file);
        sandbox.try_sweep("k.toml").exits(2).says(&["y.npy", complaint]);
    }
}

#[test]
fn fill_clears_an_accumulator_and_repeat_counts_steps_from_zero() {
    let sandbox = custom(
        "kernel void k(global int *total, int step) { atomic_add(total, 1 << step); }",
        r#"parameters = { V = [0, 1] }
        args = { total = { type = "i32", len = 1, role = "out", expect = "total.npy" } }
        [[launch]]
        fill = "total"
        value = 1000
        when = "V == 0"
        [[launch]]
        kernel = "k"
        global = [1]
        repeat = 4
        args = ["total", { i32 = "step" }]"#,
    );
    sandbox.write("total.npy", npy("<i4", 1, 1015i32.to_le_bytes()));
    assert_second_is_wrong(&sandbox, &["expected 1015"]);
}

#[test]
fn a_border_that_the_reference_leaves_must_stay_unwritten() {
    let sandbox = custom(
        "kernel void k(global float *y, global const float *x, uint v) {
            const int i = get_global_id(0);
            if (i > 0 && i < 15) y[i] = x[i - 1] + x[i + 1];
            else if (v && i == 15) y[i] = 0;
        }",
        r#"parameters = { V = [0, 1] }
        args.y = { type = "f32", len = 16, role = "out" }
        args.x = { type = "f32", len = 16, role = "in" }
        launch = [{ kernel = "k", global = [16], args = ["y", "x", { u32 = "V" }] }]"#,
    );
    assert_second_is_wrong(&sandbox, &["`y`[15]", "expected unwritten"]);
}

#[test]
fn tolerances_forgive_rounding_and_tiny_values_are_still_checked() {
    let sandbox = custom(
        "kernel void k(global float *y, float factor) { y[0] = 1e-20f * factor; }",
        r#"parameters = { V = [0, 1, 2] }
        args.y = { type = "f32", len = 1, role = "out" }
        launch = [{ kernel = "k", global = [1], args = ["y", { f32 = "[1, 1.01, 1.000001][V]" }] }]"#,
    );
    assert_second_is_wrong(&sandbox, &["`y`[0]"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "ok", &[]);
    for (tolerance, outcome) in
        [("rtol = 0.02", "ok"), ("atol = 1e-21", "ok"), ("rtol = 0", "wrong")]
    {
        sandbox.edit("k.toml", "\"out\"", &format!("\"out\", {tolerance}"));
        sandbox.sweep("k.toml");
        let value = if outcome == "ok" { 1 } else { 2 };
        assert_trial(&sandbox.trials("k"), ("V", value), outcome, &[]);
        sandbox.edit("k.toml", &format!(", {tolerance}"), "");
    }
}
