//! `cltune init`: the files that it writes, and that they sweep as they are.

use crate::common::{Ran, Sandbox, assert_has};
use serde_json::json;
use std::fs;

const HALVE: &str = "kernel void halve(global float *x) { x[get_global_id(0)] /= 2; }\n";
const CLEAR: &str = "kernel void clear(global int *x) { x[get_global_id(0)] = 0; }\n";

/// Drafts each kernel of a sample, and sweeps it with every size set to `size`.
fn assert_all_sweep(source: &str, size: u64) {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    let specs = sandbox.run("init k.cl --no-rewrite --no-run --json").list("specs");
    assert_eq!(specs.len(), source.matches("kernel void").count());
    for spec in specs {
        assert_eq!(spec["edits"], json!([]), "{}", spec["kernel"]);
        let (file, text) = (spec["file"].as_str().unwrap(), spec["text"].as_str().unwrap());
        let sizes =
            text.lines().skip_while(|line| *line != "[sizes]").take_while(|l| !l.is_empty());
        let sizes = sizes.filter_map(|line| line.split_once(" = ")).zip(0..);
        let sizes = sizes.map(|((name, default), axis)| {
            format!("{name}={}", default.parse::<u64>().unwrap().min(size + 8 * axis))
        });
        let sizes = sizes.collect::<Vec<_>>().join(",");
        let result = sandbox.sweep(&format!("{file} --size {sizes} --evals 2 --seed 1"));
        assert_eq!(result["failures"], json!({}), "{text}");
    }
}

#[test]
fn element_wise_kernels_sweep_unedited_at_a_size_that_few_groups_divide() {
    assert_all_sweep(include_str!("../data/init/elementwise.cl"), 1000);
}

#[test]
fn kernels_over_grids_sweep_unedited_with_unequal_sides() {
    assert_all_sweep(include_str!("../data/init/grids.cl"), 20);
}

#[test]
fn kernels_with_local_memory_sweep_unedited() {
    assert_all_sweep(include_str!("../data/init/groups.cl"), 160);
}

#[test]
fn without_a_bounds_check_a_prime_size_is_left_to_the_driver() {
    let sandbox = Sandbox::new();
    sandbox.write("halve.cl", HALVE);
    assert_has(&sandbox.run("init halve.cl").exits(0).stdout, &["cltune sweep halve.toml"]);
    assert_eq!(sandbox.sweep("halve.toml --size n=1000003")["config"], json!({ "LOCAL": 0 }));
    assert_eq!(sandbox.sweep("halve.toml --evals 1")["failures"], json!({}));
}

#[test]
fn it_needs_no_device_and_no_store() {
    let sandbox = Sandbox::new();
    sandbox.write("halve.cl", HALVE);
    let mut command = sandbox.command("init halve.cl -o -");
    let ran = Ran::of(command.env("OCL_ICD_VENDORS", sandbox.path("tmp")));
    assert_has(&ran.exits(0).stdout, &["source = \"halve.cl\"", "role = \"inout\"", "# guess"]);
    assert!(!sandbox.store().exists() && !sandbox.path("halve.toml").exists());
}

#[test]
fn a_draft_allows_rewriting_unless_told_not_to() {
    let sandbox = Sandbox::new();
    sandbox.write("halve.cl", HALVE);
    assert_has(&sandbox.run("init halve.cl -o -").exits(0).stdout, &["\nrewrite = true\n"]);
    assert!(!sandbox.run("init halve.cl --no-rewrite -o -").exits(0).stdout.contains("rewrite"));
}

#[test]
fn one_existing_file_keeps_all_from_being_written() {
    let sandbox = Sandbox::new();
    sandbox.write("two.cl", [HALVE, CLEAR].concat());
    sandbox.write("two.clear.toml", "mine");
    sandbox.run("init two.cl").exits(2).says(&["two.clear.toml exists"]);
    sandbox.run("init two.cl --kernel halve -o two.cl").exits(2).says(&["two.cl exists"]);
    assert_eq!(fs::read_to_string(sandbox.path("two.clear.toml")).unwrap(), "mine");
    assert!(!sandbox.path("two.halve.toml").exists());
}

#[test]
fn one_output_for_several_kernels_needs_a_choice() {
    let sandbox = Sandbox::new();
    sandbox.write("two.cl", [HALVE, CLEAR].concat());
    sandbox.run("init two.cl -o a.toml").exits(2).says(&["halve, clear", "--kernel"]);
    sandbox.run("init two.cl --kernel clean").exits(2).says(&["`clear`"]);
    assert_eq!(
        sandbox.run("init two.cl --kernel clear -o a.toml --json").list("specs")[0]["kernel"],
        "clear"
    );
    assert_eq!(
        sandbox.run("init two.cl -o tmp --json").list("specs")[1]["file"],
        "tmp/two.clear.toml"
    );
}

#[test]
fn the_source_is_found_from_wherever_the_spec_is() {
    let sandbox = Sandbox::new();
    let source = "my \"kernels\"/it's #1 é.cl";
    let text = format!("\u{FEFF}#include \"real.h\"\r\n{}", HALVE.replace("float", "real"));
    sandbox.write(source, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.write("my \"kernels\"/real.h", b"typedef short real; // caf\xE9\n");
    fs::create_dir_all(sandbox.path("deep/er")).unwrap();
    std::os::unix::fs::symlink("deep/er", sandbox.path("link")).unwrap();
    let ran = Ran::of(sandbox.command("init --json -o link/k.toml").arg(source));
    assert_has(ran.list("specs")[0]["text"].as_str().unwrap(), &["\"i16\""]);
    assert_has(&sandbox.run("check link/k.toml").exits(0).stdout, &["builds on"]);
}

#[test]
fn what_has_no_spec_or_needs_an_edit_is_said() {
    let sandbox = Sandbox::new();
    let piped = "kernel void drain(read_only pipe int queue, global int *x) { x[0] = 1; }\n";
    let swap = "kernel void swap(global int *x) { x[get_global_id(0) ^ 1] = 1; }\n";
    sandbox.write("some.cl", [piped, swap].concat());
    let untried = sandbox.run("init some.cl --no-run");
    untried.exits(0).says(&["`queue` is a pipe", "edit: swap:", "set its `len`"]);
    sandbox.run("init some.cl --kernel drain").exits(2).says(&["does not support pipes"]);
    sandbox.write("none.cl", "// kernel void k(global int *x) {}");
    sandbox.run("init none.cl").exits(2).says(&["defines no kernel"]);
    sandbox.run("sweep some.cl").exits(2).says(&["`cltune init some.cl`"]);
}

#[test]
fn endless_nesting_and_expansion_end_without_a_crash() {
    let sandbox = Sandbox::new();
    let doubling: String = (0..60).map(|k| format!("#define A{k} A{0} A{0}\n", k + 1)).collect();
    sandbox.write("doubling.cl", doubling + "A0");
    sandbox.run("init doubling.cl").exits(2).says(&["limit"]);
    for nest in ["(", "{", "1+", "-", "if (1) ", "x[0]."] {
        let body = nest.repeat(20_000);
        sandbox.write("deep.cl", format!("kernel void k(global int *x) {{ k(x); k(x); {body}; }}"));
        sandbox.run("init deep.cl --no-run -o -").exits(0).says(&["could not be followed"]);
    }
}

#[test]
fn files_are_joined_only_where_one_needs_another() {
    let sandbox = Sandbox::new();
    sandbox.write("types.h", "typedef float real;\n");
    sandbox.write("halve.cl", format!("real third(real x) {{ return x / 3; }}\n{HALVE}"));
    sandbox.write("clear.cl", CLEAR);
    sandbox.write("cut.cl", "kernel void cut(global real *x) { x[get_global_id(0)] = third(1); }");
    let specs = sandbox.run("init types.h halve.cl clear.cl cut.cl --json").list("specs");
    let sources = [r#""halve.cl"]"#, r#""clear.cl"]"#, r#""halve.cl", "clear.cl", "cut.cl"]"#];
    assert_eq!(specs.len(), sources.len());
    for (spec, sources) in specs.iter().zip(sources) {
        assert_has(
            spec["text"].as_str().unwrap(),
            &[&format!(r#"source = ["types.h", {sources}"#)],
        );
        assert_eq!(spec["edits"], json!([]));
    }
    assert_eq!(specs[2]["file"], "cut.toml");
}

#[test]
fn a_parameter_that_no_build_could_sweep_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        format!(
            "#define FIXED 4\n#ifndef TILE\n#define TILE 2\n#endif\n{}",
            HALVE.replace("2;", "FIXED * TILE;").replace("float", "REAL")
        ),
    );
    for (option, cause) in [
        ("--param TIEL=1,2", "`TILE`"),
        ("--param FIXED=1,2", "#ifndef FIXED"),
        ("--param REAL=float,double", "changes the types of its arguments"),
        ("--param TILE=", "such as TILE=8,16,32"),
        ("--param LOCAL=64,x", "whole numbers"),
        ("./k.cl", "two drafts would both be"),
        ("-D 2X", "NAME=VALUE"),
        ("-I nowhere", "nowhere"),
    ] {
        sandbox.run(&format!("init k.cl --no-run {option}")).exits(2).says(&[cause]);
    }
}
