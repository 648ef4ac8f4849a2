//! Drafts of kernels whose first guesses are easily wrong, tried on the device.

use crate::common::{Sandbox, assert_has};
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn fault(name: &str) -> String {
    let path = format!("{}/tests/data/init/faults/{name}.cl", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

/// The last kernel's draft, which is also in `k.toml`.
fn drafted(source: &str, options: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    let mut specs = sandbox.run(&format!("init k.cl --no-rewrite --json {options}")).list("specs");
    (sandbox, specs.pop().unwrap())
}

/// It needs no edit, has each of these parts, and sweeps with no config failing.
#[track_caller]
fn assert_sweeps(source: &str, options: &str, parts: &[&str], sweep: &str) -> Vec<Value> {
    let (sandbox, spec) = drafted(source, options);
    let (text, file) = (spec["text"].as_str().unwrap(), spec["file"].as_str().unwrap());
    assert_eq!(spec["edits"], json!([]), "{text}");
    assert_has(text, parts);
    assert_eq!(sandbox.sweep(&format!("{file} --seed 1 {sweep}"))["failures"], json!({}), "{text}");
    sandbox.trials(file)
}

fn values(trials: &[Value], name: &str) -> BTreeSet<u64> {
    trials.iter().map(|trial| trial["config"][name].as_u64().unwrap()).collect()
}

#[test]
fn a_macro_that_is_tested_and_divided_by_is_never_0_and_the_launch_follows_it() {
    let trials = assert_sweeps(
        &fault("undefined_divisor"),
        "--param LOCAL=0",
        &[],
        "--size n=1000 --evals 1",
    );
    assert_eq!(values(&trials, "VW"), [1, 4].into());
}

#[test]
fn a_pasted_vector_width_is_swept_with_the_count_that_follows_it() {
    let source = "#define JOIN(a, b) a##b\n#define OF(a, b) JOIN(a, b)
        kernel void k(global OF(float, VW) *y, int n) { if (get_global_id(0) < n) y[get_global_id(0)] *= 3; }";
    let trials = assert_sweeps(source, "-DVW=4 --param LOCAL=0", &[], "--size n=1000 --evals 3");
    assert_eq!(values(&trials, "VW"), [2, 4, 8, 16].into());
}

#[test]
fn a_tile_is_swept_and_the_launch_follows_it() {
    let trials =
        assert_sweeps(&fault("tile_macros"), "--param BX=8,16", &[], "--size n=1024 --evals 3");
    assert!(values(&trials, "TX").len() > 1);
    for options in ["", "-DBX=16 -DBY=16"] {
        let trials =
            assert_sweeps(&fault("tiled_matmul"), options, &[], "--size height=32 --evals 2");
        assert_eq!(values(&trials, "BX").len(), 3);
    }
}

#[test]
fn integers_get_values_that_leave_the_kernel_its_work() {
    assert_sweeps(&fault("pivot_step"), "", &["\nk = 3\n"], "--size n=500 --evals 1");
    let sizes = "--size ni=20,nj=30,nk=40 --evals 1";
    assert_sweeps(&fault("inner_size"), "--no-run", &["ni = 512\nnj = 512\nnk = 512"], sizes);
    let parts = ["expr = \"pixels_0\"", "global = [\"pixels_0 // 256\"]"];
    assert_sweeps(&fault("count_in_buffer"), "", &parts, "--size pixels_0=4096 --evals 1");
}

#[test]
fn every_kind_of_argument_is_drafted() {
    assert_sweeps(&fault("image"), "", &["type = \"u32\""], "--size width=50,height=30 --evals 1");
    assert_sweeps(&fault("vector_by_value"), "", &["f64x3"], "--size n=100 --evals 1");
    assert_sweeps(&fault("mixed_struct"), "", &["seen = \"u32[3]\""], "--size n=100 --evals 1");
    let volume = "kernel void k(global float *y, read_only image3d_t x, sampler_t how) {
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        y[(at.z * get_image_height(x) + at.y) * get_image_width(x) + at.x] = read_imagef(x, how, at).x; }";
    assert_sweeps(
        volume,
        "",
        &["\"3d\"", "\"sampler\""],
        "--size width=8,height=4,depth=6 --evals 1",
    );
}

#[test]
fn packed_aligned_and_nested_structs_and_unions_have_the_compilers_layout() {
    // A wrong size would leave elements unwritten, or write beyond the last.
    let source = "typedef struct __attribute__((packed)) { char a; int b; } tight;
        typedef union { short half_; double wide; } either;
        typedef struct { char c; tight t[2]; either e; float3 v; int d __attribute__((aligned(32))); } whole;
        kernel void k(global whole *y, whole model, global int *sizes) {
            y[get_global_id(0)] = model; sizes[get_global_id(0)] = model.t[1].b + model.d; }";
    let (sandbox, spec) = drafted(source, "");
    assert_eq!(spec["edits"], json!([]));
    assert_has(spec["text"].as_str().unwrap(), &["offset = 64", "pad[28]"]);
    sandbox.edit("k.toml", "sizes = { ", "sizes = { expect = { expr = \"6\" }, ");
    assert_eq!(sandbox.sweep("k.toml --size n=64 --evals 1")["failures"], json!({}));
}

#[test]
fn the_source_is_read_as_the_devices_compiler_reads_it() {
    let source = "#define PUT(place, ...) place = (__VA_ARGS__)
        #if __OPENCL_VERSION__ >= 200
        kernel void k(global int *y, int extra) {
        #else
        kernel void k(global int *y) { int extra = 1;
        #endif
            PUT(y[get_global_id(0)], extra); }";
    assert_sweeps(source, "", &["args = [\"y\", \"extra\"]"], "--size n=64 --evals 1");
    let (sandbox, _) = drafted(&fault("raw_string"), "");
    assert_has(&sandbox.run("check k.first.toml").exits(0).stdout, &["builds on"]);
    assert!(sandbox.path("k.second.toml").exists());
}

#[test]
fn other_guesses_are_tried_where_the_first_fail() {
    assert_sweeps(&fault("vector_type"), "", &["VEC = [\"f32x4\""], "--size n=64 --evals 1");
    for (formals, body, change) in [
        ("global int *y", "y[(i ^ 1) * 3] = 1;", "more room in `y`"),
        (
            "global float *y, global float *a, global float *b",
            "y[i] = sqrt(a[i] - b[i]);",
            "for `a`",
        ),
        ("global int *y, int mode", "if (mode == 1) y[i] = 1;", "1 for `mode`"),
    ] {
        let source = format!("kernel void k({formals}) {{ int i = get_global_id(0); {body} }}");
        assert_sweeps(&source, "", &["the first guesses failed", change], "--size n=64 --evals 1");
    }
}

#[test]
fn a_draft_that_still_fails_names_the_cause() {
    for (body, cause) in [
        ("y[i] = blend(x[i]);", "must first define `blend`"),
        ("y[i] = x[i] +;", "does not build"),
        ("if (x[i] > 1e9f) y[i] = 1;", "writes nothing"),
        ("y[i] = sqrt(-1 - x[i] * x[i]);", "gives NaN for `y`"),
        ("y[i - (long)x[0] - (1L << 44)] = 1;", "crashes"),
    ] {
        let source = format!(
            "kernel void k(global float *y, global const float *x) {{ int i = get_global_id(0); {body} }}"
        );
        let (sandbox, spec) = drafted(&source, "");
        assert_has(spec["edits"][0].as_str().unwrap(), &[cause]);
        assert_has(spec["text"].as_str().unwrap(), &["# EDIT: "]);
        sandbox.run("sweep k.toml --size n=64 --evals 0").exits(1);
    }
}

#[test]
fn a_draft_that_differs_from_itself_says_so() {
    // The variable outlives a launch, so no two runs agree, however many cores there are.
    let source = "global int runs = 0;
        kernel void k(global int *y) { if (get_global_id(0) == 0) y[0] = ++runs; }";
    let (_, spec) = drafted(source, "");
    assert_has(spec["edits"][0].as_str().unwrap(), &["differs from itself"]);
}
