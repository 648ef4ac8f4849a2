//! Kernels with images, values, null pointers and offsets are rewritten, and give the same results.

use crate::fixtures::custom;
use serde_json::json;

/// Every config that the sweep tries must be right, and some must be rewritten ones.
#[track_caller]
fn assert_rewritten(source: &str, spec: &str) {
    let sandbox = custom(source, &format!("rewrite = true\nsizes.n = 37\n{spec}"));
    let rewriting = &sandbox.sweep("k.toml --evals 4 --seed 1")["rewriting"];
    assert_eq!((&rewriting["refused"], &rewriting["error"]), (&json!(null), &json!(null)));
    assert!(
        rewriting["tried"].as_u64() >= Some(3) && rewriting["failures"] == json!({}),
        "{rewriting:#}"
    );
}

#[test]
fn a_kernel_on_images_is_rewritten() {
    assert_rewritten(
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        float4 at(read_only image2d_t from, sampler_t how, int x, int y) {
            return read_imagef(from, how, (int2)(x, y));
        }
        kernel void k(write_only image2d_t out, read_only image2d_t in, sampler_t given, float4 gain) {
            const sampler_t border = CLK_ADDRESS_CLAMP;
            const int x = get_global_id(0), y = get_global_id(1);
            if (x >= get_image_width(out) || y >= get_image_height(out)) return;
            float4 sum = at(in, given, x, y + 1) - at(in, border, x, y - 1) / 4;
            for (int step = -2; step <= 2; step++) sum += at(in, edge, x + step, y);
            write_imagef(out, (int2)(x, y), sum * gain);
        }",
        r#"args.out = { image = "2d", shape = ["n", 9], type = "f32", role = "out" }
        args.in = { image = "2d", shape = ["n", 9], type = "unorm8", role = "in" }
        args.given = { type = "sampler", address = "clamp" }
        args.gain = { type = "f32x4", value = [1, 2, 3, 4] }
        launch = [{ kernel = "k", global = ["n + 3", 10], args = ["out", "in", "given", "gain"] }]"#,
    );
}

#[test]
fn a_kernel_with_an_offset_a_null_a_struct_and_its_own_macros_is_rewritten() {
    assert_rewritten(
        "typedef struct { char tag; float rate; } settings;
        kernel void k(global float *y, global const float *x, global const settings *each,
                      global const float *bias, settings own) {
            const int i = get_global_id(0), first = get_global_offset(0);
            y[i] = x[i - first] * own.rate * STEP + x[i] + each[i].rate * each[i].tag + EXTRA;
            if (bias != 0 && bias[i] > 0) y[i] += bias[i];
        }",
        r#"options = "-DEXTRA={MORE}"
        parameters.MORE = [1]
        structs.settings = { tag = "i8", rate = "f32" }
        args.y = { type = "f32", len = "n + 3", role = "out" }
        args.x = { type = "f32", len = "n + 3", role = "in" }
        args.each = { type = "settings", len = "n + 3", role = "in" }
        args.own = { type = "settings", value = { tag = 1, rate = 0.5 } }
        [[launch]]
        kernel = "k"
        source = "k.cl"
        global = ["n"]
        offset = [3]
        defines = { STEP = "n % 5" }
        args = ["y", "x", "each", { null = true }, "own"]"#,
    );
}
