//! A launch's arguments against its kernel's signature.

use crate::common::{Sandbox, assert_has};
use crate::fixtures::custom;

/// `k.toml`, whose kernel takes an output and then these parameters. Each element type has a buffer
/// that is named for it, such as `of_f32`.
fn taking(declarations: &str, parameters: &str, args: &str) -> Sandbox {
    let buffers = ["u8", "u16", "f16", "i32", "u32", "f32"].map(|element| {
        format!("args.of_{element} = {{ type = '{element}', len = 64, role = 'in' }}\n")
    });
    custom(
        &format!("{declarations}\nkernel void k(global int *y, {parameters}) {{ y[0] = 1; }}"),
        &format!(
            "launch = {{ kernel = 'k', global = 1, args = ['y', {args}] }}\n\
             args.y = {{ type = 'i32', len = 1, role = 'out' }}\n{}",
            buffers.concat()
        ),
    )
}

#[test]
fn an_argument_that_cannot_be_passed_is_named_and_refused() {
    for (parameter, arg, named) in [
        ("read_only image2d_t from", "'of_f32'", "`image2d_t from`"),
        ("sampler_t edge", "{ u64 = 0 }", "`sampler_t edge`"),
        ("double3 wind", "{ f64 = 1 }", "a vector as `double3 wind`"),
        ("int8 lanes", "{ i8 = 1 }", "a vector as `int8 lanes`"),
        ("double3 wind", "'of_f32'", "a vector as `double3 wind`"),
    ] {
        let sandbox = taking("", parameter, arg);
        for command in ["check k.toml", "sweep k.toml"] {
            sandbox.run(command).exits(2).says(&["k.toml:3", named]);
        }
    }
}

#[test]
fn an_argument_that_the_kernel_reads_as_another_type_is_named_and_still_swept() {
    let sandbox = taking(
        "",
        "global const int *counts, constant double2 *wide, float2 pair",
        "'of_f32', 'of_f32', { u64 = 1 }",
    );
    let named = [
        "warning: ",
        "`int* counts`",
        "`of_f32`, a buffer of f32",
        "`double2* wide`",
        "`float2 pair`",
    ];
    let checked = sandbox.run("check k.toml");
    assert_has(&checked.exits(0).says(&named).stdout, &["3 arguments may not fit"]);
    assert!(sandbox.try_sweep("k.toml").says(&named).result()["config"].is_object());
}

#[test]
fn the_usual_ways_to_spell_a_type_draw_no_warning() {
    let (parameters, args): (Vec<_>, Vec<_>) = [
        ("global real *", "'of_f32'"),
        ("global NUMBER *", "'of_f32'"),
        ("global const float16 *restrict", "'of_f32'"),
        ("global ushort *", "'of_f16'"),
        ("global half *", "'of_u16'"),
        ("volatile global unsigned int *", "'of_i32'"),
        ("global int8 *", "'of_u32'"),
        ("global struct pair *", "'of_u8'"),
        ("global struct pair *", "'of_f32'"),
        ("global void *", "'of_f32'"),
        ("global uchar4 *", "'of_f32'"),
        ("global float *", "'of_u8'"),
        ("local float4 *", "{ local = 64 }"),
        ("real", "{ f32 = 1 }"),
        ("vec2", "{ f32 = 1 }"),
        ("int", "{ u32 = 1 }"),
    ]
    .into_iter()
    .zip(0..)
    .map(|((declared, arg), place)| (format!("{declared} p{place}"), arg))
    .unzip();
    let declarations =
        "typedef float real, vec2;\n#define NUMBER float\nstruct pair { int key; float value; };";
    let sandbox = taking(declarations, &parameters.join(", "), &args.join(", "));
    let checked = sandbox.run("check k.toml");
    assert_eq!(checked.exits(0).stderr, "");
    assert_has(&checked.stdout, &["the launches fit"]);
    sandbox.sweep("k.toml");
}
