//! Data from the files that NumPy saves. `tests/data/numpy/make.py` has written them.

use crate::common::Sandbox;
use crate::fixtures::custom;

/// `y` is expected to count from 0 to 11.
fn with_input(declaration: &str, value: &str, arg: &str) -> Sandbox {
    let sandbox = custom(
        &format!(
            "typedef struct {{ uchar tag; float3 place; int id; }} body;
            kernel void k(global float *y, global const {declaration} *x) {{
                const int i = get_global_id(0);
                y[i] = {value};
            }}"
        ),
        &format!(
            r#"structs.body = {{ tag = "u8", place = "f32x3", id = "i32" }}
            args.y = {{ type = "f32", len = 12, role = "out", expect = {{ expr = "i" }} }}
            args.x = {{ role = "in", {arg} }}
            launch = [{{ kernel = "k", global = [12], args = ["y", "x"] }}]"#
        ),
    );
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/numpy");
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        sandbox.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    sandbox
}

fn floats(init: &str) -> Sandbox {
    with_input("float", "x[i]", &format!("type = 'f32', len = 12, init = {{ {init} }}"))
}

#[test]
fn an_array_is_read_as_numpy_ravels_it_with_a_note_on_what_was_converted() {
    for (file, note) in [
        ("fortran.npy", "Fortran order"),
        ("doubles.npy", "its type is f64, and it is converted to f32"),
        ("longs.npy", "its type is i64, and it is converted to f32"),
        ("complex.npy", ""),
        ("one.npz", ""),
        ("two.npz", ""),
    ] {
        let ran = floats(&format!("file = '{file}'")).try_sweep("k.toml");
        assert_eq!(ran.exits(0).says(&[note]).stderr.contains(file), !note.is_empty());
    }
    let booleans = "type = 'i32', len = 12, init = { file = 'odd.npy' }";
    with_input("int", "i / 2 * 2 + x[i]", booleans).sweep("k.toml");
}

#[test]
fn a_key_picks_the_array_of_an_archive() {
    floats("file = 'two.npz', key = 'other'")
        .try_sweep("k.toml")
        .exits(1)
        .says(&["is -1.0, expected 1.0"]);
    floats("file = 'two.npz', key = 'z'")
        .try_sweep("k.toml")
        .exits(2)
        .says(&["no array `z`", "`other`"]);
}

#[test]
fn numbers_that_the_buffer_cannot_hold_are_refused() {
    floats("file = 'huge.npy'")
        .try_sweep("k.toml")
        .exits(2)
        .says(&["element 1", "f32 cannot hold"]);
    floats("file = 'words.npy'").try_sweep("k.toml").exits(2).says(&["U2", "no buffer can hold"]);
    floats("file = 'records.npy'").try_sweep("k.toml").exits(2).says(&["[structs]"]);
}

#[test]
fn records_are_read_by_the_names_of_their_fields() {
    let value =
        "((global const float *)&x[i / 3].place)[i % 3] * x[i / 3].tag + x[i / 3].id - 7 - i / 3";
    let sandbox =
        with_input("body", value, "type = 'body', len = 4, init = { file = 'records.npy' }");
    sandbox.try_sweep("k.toml").exits(0).says(&["`x.place`", "converted to f32"]);
    sandbox.edit("k.toml", "id = ", "number = ");
    sandbox.try_sweep("k.toml").exits(2).says(&["no field `number`", "`id`, `tag`, `place`"]);
}

#[test]
fn vectors_of_three_are_read_without_their_gaps() {
    let arg = "type = 'f32x3', len = 4, init = { file = 'one.npz' }";
    with_input("float3", "((global const float *)x)[i / 3 * 4 + i % 3]", arg).sweep("k.toml");
}
