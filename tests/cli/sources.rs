//! A kernel's source in the place of a spec.

use crate::common::{Ran, Sandbox, assert_has};
use serde_json::{Value, json};

const HALVE: &str = "kernel void halve(global float *x) { x[get_global_id(0)] /= 2; }\n";
const COPY: &str = "kernel void copy(global int *y, global int *x, int n) {
    if (get_global_id(0) < n) y[get_global_id(0)] = x[get_global_id(0)]; }\n";
const SWAP: &str = "kernel void swap(global int *x) { x[get_global_id(0) ^ 1] = GAIN; }\n";

fn kernels(results: &[Value]) -> Value {
    results.iter().map(|result| result["kernel"].clone()).collect()
}

#[test]
fn every_kernel_of_a_source_is_swept_and_found_again_with_no_spec() {
    let sandbox = Sandbox::new();
    sandbox.write("my/three.cl", [HALVE, SWAP, COPY].concat());
    let swept = sandbox.try_sweep("my/three.cl --size n=512 --evals 1");
    swept.exits(0).says(&["warning: the source of `swap`", "`cltune init my/three.cl`"]);
    let results = swept.list("results");
    assert_eq!(kernels(&results), json!(["halve", "copy"]));
    assert!(results.iter().all(|it| it["size"]["n"] == 512 && it["failures"] == json!({})));
    assert_eq!(std::fs::read_dir(sandbox.path("my")).unwrap().count(), 1);

    assert_eq!(kernels(&sandbox.run("best my/three.cl --json").list("results")), kernels(&results));
    let best = sandbox.best("my/three.cl --kernel copy --size n=512");
    assert_eq!((&best["match"], &best["config"]), (&json!("exact"), &results[1]["config"]));
    assert!(!sandbox.trials("my/three.cl --kernel halve").is_empty());
    let report = sandbox.run("report my/three.cl --kernel halve -o r.html --json");
    assert_eq!(report.json()["kernels"], json!(["halve"]));
    sandbox.run("export my/three.cl --kernel halve -o halve.json").exits(0);
    assert_eq!(sandbox.best("my/three.cl --kernel halve --profile halve.json")["match"], "exact");
    sandbox.run("export my/three.cl --kernel halve -o my/three.cl").exits(2);

    // The spec that `init` writes has the same results.
    sandbox.run("init my/three.cl").exits(0);
    assert_eq!(sandbox.best("my/three.halve.toml --size n=512")["match"], "exact");
}

#[test]
fn a_command_for_one_kernel_asks_which() {
    let sandbox = Sandbox::new();
    sandbox.write("three.cl", [HALVE, SWAP, COPY].concat());
    for command in ["check", "advise", "trials"] {
        sandbox.run(&format!("{command} three.cl")).exits(2).says(&["(halve, copy)", "--kernel"]);
    }
    assert_has(&sandbox.run("check three.cl --kernel copy").exits(0).stdout, &["copy n="]);
    sandbox.run("sweep three.cl --kernel half").exits(2).says(&["no kernel `half`", "`halve`"]);
    sandbox.run("sweep three.cl --kernel halve --kernel swap").exits(2).says(&["-D GAIN=VALUE"]);
    sandbox.run("sweep three.cl --size m=4").exits(2).says(&["`m`"]);
    sandbox.run("sweep gone.cl").exits(2).says(&["gone.cl"]);
}

#[test]
fn a_kernel_that_is_only_partly_followed_is_taken_with_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write("jump.cl", HALVE.replace("2;", "2; goto end; end:;"));
    sandbox.run("check jump.cl").exits(0).says(&["could not be followed"]);
}

#[test]
fn a_sweep_takes_the_options_and_the_files_of_the_hosts_build() {
    let sandbox = Sandbox::new();
    sandbox.write("headers/gain.h", "#define SCALED(x) (GAIN * (x))\n");
    sandbox.write("common.cl", "#include \"gain.h\"\nREAL scaled(REAL x) { return SCALED(x); }\n");
    sandbox.write(
        "scale.cl",
        "kernel void scale(global REAL *x, int n) { for (int k = 0; k < EACH; k++) {
            int at = get_global_id(0) * EACH + k; if (at < n) x[at] = scaled(x[at]); } }",
    );
    let files =
        "common.cl scale.cl -I headers -DREAL=double -D GAIN=1.5 --param EACH=1,3 --param LOCAL=8";
    let result = sandbox.sweep(&format!("{files} --size n=1000 --evals 10"));
    assert_eq!((&result["failures"], &result["types"]["REAL"]), (&json!({}), &json!("f64")));
    let trials = sandbox.trials("scale.cl");
    assert!(trials.iter().any(|trial| trial["config"] == json!({ "EACH": 3, "LOCAL": 8 })));
    let best = sandbox.run("best scale.cl --size n=1000 --defines");
    assert_has(
        &best.exits(0).says(&["which was swept last"]).stdout,
        &["-DGAIN=1.5", "-DREAL=double"],
    );
    sandbox.run("best scale.cl --strict -D GAIN=2 -DREAL=double -DEACH=1").exits(1);
    sandbox.run("best scale.cl --strict --size n=1000 -DREAL=double -DGAIN=1.5 --param EACH=1,3 --param LOCAL=8").exits(0);
    sandbox.edit("headers/gain.h", "GAIN *", "GAIN +");
    sandbox.run("export scale.cl --format source -o -").exits(2);
    sandbox.run("sweep sum -D GAIN=2").exits(2).says(&["for a .cl file"]);
}

#[test]
fn results_of_a_draft_that_only_a_trial_found_are_read_with_no_device() {
    let sandbox = Sandbox::new();
    sandbox.write("root.cl", "kernel void root(global float *x) { x[get_global_id(0)] = sqrt(x[get_global_id(0)] - 1); }");
    sandbox
        .try_sweep("root.cl --size n=512 --evals 1")
        .exits(0)
        .says(&["values in [1, 2) for `x`"]);
    let mut command = sandbox.command("trials root.cl --json");
    let read = Ran::of(command.env("OCL_ICD_VENDORS", sandbox.path("tmp")));
    assert_eq!(read.exits(0).list("trials").len(), 2);
}
