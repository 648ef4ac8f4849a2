//! Images, samplers, vectors, structs, null pointers, offsets, and launches with programs of their own.

use crate::common::Sandbox;
use crate::fixtures::{assert_second_is_wrong, assert_trial, custom};

#[test]
fn each_kind_of_image_is_made_and_compared() {
    for (kind, c_type, shape, place) in [
        ("1d", "image1d_t", "[24]", "i"),
        ("1d_buffer", "image1d_buffer_t", "[24]", "i"),
        ("1d_array", "image1d_array_t", "[4, 6]", "(int2)(i % 4, i / 4)"),
        ("2d", "image2d_t", "[4, 6]", "(int2)(i % 4, i / 4)"),
        ("2d_array", "image2d_array_t", "[4, 3, 2]", "(int4)(i % 4, i / 4 % 3, i / 12, 0)"),
        ("3d", "image3d_t", "[4, 3, 2]", "(int4)(i % 4, i / 4 % 3, i / 12, 0)"),
    ] {
        let image = format!("image = '{kind}', shape = {shape}, type = 'i32'");
        let sandbox = custom(
            &format!(
                "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
                kernel void k(write_only {c_type} y, read_only {c_type} x, int v) {{
                    const int i = get_global_id(0);
                    if (!v || i != 22) write_imagei(y, {place}, 2 * read_imagei(x, {place}));
                }}"
            ),
            &format!(
                r#"parameters.V = [0, 1]
                args.y = {{ {image}, role = "out", expect = {{ expr = "2 * i" }} }}
                args.x = {{ {image}, role = "in", init = {{ expr = "i" }} }}
                launch = [{{ kernel = "k", global = [24], args = ["y", "x", {{ i32 = "V" }}] }}]"#
            ),
        );
        assert_second_is_wrong(&sandbox, &["`y`[88] is unwritten, expected 176", "4 of 96"]);
    }
}

fn sampled() -> Sandbox {
    custom(
        "kernel void k(write_only image2d_t y, read_only image2d_t x, sampler_t how, float steps) {
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            const float4 seen = read_imagef(x, how, (convert_float2(at) + 8.5f) / 8);
            write_imagef(y, at, seen / 2 + steps / 255);
        }",
        r#"parameters.V = [0, 1, 2]
        args.y = { image = "2d", shape = [8, 8], type = "unorm8", role = "out" }
        args.x = { image = "2d", shape = [8, 8], type = "unorm8", role = "in" }
        args.how = { type = "sampler", address = "repeat", normalized = true }
        launch = [{ kernel = "k", global = [8, 8], args = ["y", "x", "how", { f32 = "[0, 3, 0.4][V]" }] }]"#,
    )
}

#[test]
fn a_normalized_pixel_may_round_either_way_and_no_further() {
    let sandbox = sampled();
    assert_second_is_wrong(&sandbox, &["256 of 256"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "ok", &[]);
}

#[test]
fn an_image_that_the_device_or_the_kernel_cannot_take_is_named() {
    let sandbox = sampled();
    sandbox.edit(
        "k.toml",
        "\"unorm8\", role = \"in\"",
        "\"packed565\", channels = \"rgb\", role = \"in\"",
    );
    sandbox.try_sweep("k.toml").says(&["no 2d images in rgb packed565", "rgba unorm8"]);
    let sandbox = sampled();
    sandbox.edit(
        "k.toml",
        "image = \"2d\", shape = [8, 8], type = \"unorm8\"",
        "type = \"u8\", len = 256",
    );
    sandbox.try_sweep("k.toml").exits(2).says(&["image2d_t y"]);
}

const BODIES: &str = r#"parameters.V = [0, 1, 2]
    structs.body = { tag = "u8", place = "f32x3", mass = "f64", links = "i16[2]" }
    args.y = { type = "body", len = 40, role = "out" }
    args.x = { type = "body", len = 40, role = "in", init.fields = { tag = { uniform = [1, 3] }, mass = { normal = [100, 1] } } }
    launch = [{ kernel = "k", global = [40], args = ["y", "x", { i32 = "V" }] }]"#;

fn bodies(statements: &str) -> Sandbox {
    let source = format!(
        "typedef struct {{ uchar tag; float3 place; double mass; short links[2]; }} body;
        kernel void k(global body *y, global const body *x, int v) {{
            int i = get_global_id(0);
            body own = x[i];
            const bool is_as_drawn = own.tag > 0 && own.tag < 3 && own.mass > 90 && own.place.z < 1;
            own.mass = is_as_drawn ? own.mass * own.place.x : NAN;
            {statements}
        }}"
    );
    custom(&source, BODIES)
}

#[test]
fn structs_are_compared_field_by_field_and_their_padding_is_not() {
    let sandbox = bodies(
        "own.links[1] += v == 1 && i == 7;
        own.mass *= v == 2 ? 1 + 1e-13 : 1;
        y[i] = own;
        ((global uchar *)(y + i))[1] = v;
        ((global float *)&y[i].place)[3] = v;",
    );
    assert_second_is_wrong(&sandbox, &["`y.links`[15]", "1 of 80"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "ok", &[]);
}

#[test]
fn a_field_that_is_left_out_or_an_input_that_is_changed_is_seen() {
    let sandbox = bodies(
        "y[i].tag = own.tag, y[i].place = own.place, y[i].links[0] = y[i].links[1] = 0;
        if (v != 1) y[i].mass = own.mass;
        if (v == 2) ((global body *)x)[i].tag = 9;",
    );
    assert_second_is_wrong(&sandbox, &["`y.mass`[0] is unwritten"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "wrong", &["writes into `x`"]);
}

#[test]
fn structs_in_any_order_must_keep_their_fields_together() {
    let sandbox =
        bodies("if (v == 1) own.links[0] = x[39 - i].links[0];\ny[v == 2 ? 39 - i : i] = own;");
    sandbox.edit("k.toml", "\"out\"", "\"out\", any_order = true");
    assert_second_is_wrong(&sandbox, &["once sorted"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "ok", &[]);
}

#[test]
fn values_nulls_offsets_and_one_buffer_twice_reach_the_kernel() {
    let sandbox = custom(
        "typedef struct __attribute__((packed)) { char tag; int count; float2 range; } settings;
        kernel void k(global T *y, global const T *a, global const T *b, global const float *bias,
                      float3 wind, settings own, T step, int v) {
            const int i = get_global_id(0);
            const bool holds = !bias && a == b && get_global_offset(0) == 2 && wind.z == 3
                && own.tag == -1 && own.count == 10 && own.range.y == 0.5f;
            y[i - 2] = holds ? a[i - 2] + step + (T)(v && i == 9) : (T)0;
        }",
        r#"parameters.V = [0, 1]
        sizes.n = 8
        types.T = ["f32x4", "i16x2", "f32"]
        structs.settings = { tag = "i8", count = { type = "i32", offset = 1 }, range = { type = "f32x2", offset = 5 } }
        args.y = { type = "T", len = "n", role = "out", expect = { expr = "i + 1" } }
        args.a = { type = "T", len = "n", role = "in", init = { expr = "i" } }
        args.wind = { type = "f32x3", value = [1, 2, 3] }
        args.own = { type = "settings", value = { tag = -1, count = "n + 2", range = 0.5 } }
        [[launch]]
        kernel = "k"
        global = ["n"]
        offset = [2]
        args = ["y", "a", "a", { null = true }, "wind", "own", { T = 1 }, { i32 = "V" }]"#,
    );
    for (ty, place) in [("f32x4", 28), ("i16x2", 14), ("f32", 7)] {
        sandbox.sweep(&format!("k.toml --type T={ty}"));
        let trials = sandbox.trials(&format!("k --type T={ty}"));
        assert_trial(&trials, ("V", 0), "ok", &[]);
        assert_trial(&trials, ("V", 1), "wrong", &[&format!("`y`[{place}]")]);
    }
    sandbox.edit("k.toml", "\"f32x3\", value = [1, 2, 3]", "\"f32x2\", value = 1");
    sandbox.try_sweep("k.toml").exits(2).says(&["float3 wind"]);
}

#[test]
fn a_parameter_in_the_build_options_gives_a_program_of_its_own() {
    let sandbox = custom(
        "kernel void k(global int *y) {
        #ifdef __FAST_RELAXED_MATH__
            y[0] = 1;
        #else
            y[0] = 0;
        #endif
        }",
        r#"options = "{MATH}"
        constraints = ["(V == 1) == (MATH != '')"]
        parameters = { V = [0, 1], MATH = ["", "-cl-fast-relaxed-math"] }
        args.y = { type = "i32", len = 1, role = "out" }
        launch = [{ kernel = "k", global = [1], args = ["y"] }]"#,
    );
    assert_second_is_wrong(&sandbox, &["is 1, expected 0"]);
}

#[test]
fn each_launch_has_its_own_source_and_macros() {
    let sandbox = custom(
        "int value(void) { return STEP; }\nkernel void k(global int *y) { y[0] += value(); }",
        r#"parameters.V = [0, 1]
        args.y = { type = "i32", len = 1, role = "inout", init = "zeros", expect = { expr = 305 } }
        launch = [
            { kernel = "k", global = [1], args = ["y"], defines = { STEP = 3 } },
            { kernel = "k", global = [1], args = ["y"], source = "other.cl" },
            { kernel = "k", global = [1], args = ["y"], defines = { STEP = "5 + V" } },
        ]"#,
    );
    sandbox.write(
        "other.cl",
        "int value(void) { return 100; }\nkernel void k(global int *y) { y[0] *= value(); }",
    );
    assert_second_is_wrong(&sandbox, &["is 306, expected 305"]);
}

#[test]
fn normal_inputs_have_their_mean_their_deviation_and_their_tails() {
    let sandbox = custom(
        "kernel void k(global float *y, global const float *x) {
            float sum = 0, squares = 0, far = 0;
            for (int i = 0; i < 40000; i++) {
                const float own = (x[i] - 5) / 2;
                sum += own, squares += own * own, far += fabs(own) > 2;
            }
            y[0] = sum / 40000, y[1] = squares / 40000, y[2] = far / 40000 / 0.0455f * 2;
        }",
        r#"args.y = { type = "f32", len = 3, role = "out", expect = { expr = "i" }, atol = 0.03, rtol = 0.06 }
        args.x = { type = "f32", len = 40000, role = "in", init = { normal = [5, 2] } }
        launch = [{ kernel = "k", global = [1], args = ["y", "x"] }]"#,
    );
    sandbox.sweep("k.toml");
    sandbox.edit("k.toml", "[5, 2]", "[5, -2]");
    sandbox.try_sweep("k.toml").exits(2).says(&["a deviation of 0 or more"]);
}
