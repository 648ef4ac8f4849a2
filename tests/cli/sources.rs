//! A kernel's source in the place of a spec.

use crate::common::{Sandbox, assert_has};
use serde_json::{Value, json};

const HALVE: &str = "kernel void halve(global float *x) { x[get_global_id(0)] /= 2; }\n";
const COPY: &str = "kernel void copy(global int *y, global int *x, int n) {
    if (get_global_id(0) < n) y[get_global_id(0)] = x[get_global_id(0)]; }\n";
const SWAP: &str = "kernel void swap(global int *x) { x[get_global_id(0) ^ 1] = 1; }\n";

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
    sandbox.run("sweep three.cl --kernel halve --kernel swap").exits(2).says(&["set its `len`"]);
    sandbox.run("sweep three.cl --size m=4").exits(2).says(&["`m`"]);
    sandbox.write("real.cl", HALVE.replace("float", "REAL"));
    sandbox.run("sweep real.cl").exits(2).says(&["the type `REAL`", "`cltune init real.cl`"]);
    sandbox.run("sweep gone.cl").exits(2).says(&["gone.cl"]);
}

#[test]
fn a_kernel_that_is_only_partly_followed_is_taken_with_a_note() {
    let sandbox = Sandbox::new();
    sandbox.write("jump.cl", HALVE.replace("2;", "2; goto end; end:;"));
    sandbox.run("check jump.cl").exits(0).says(&["could not be followed"]);
}
