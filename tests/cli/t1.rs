//! T1 files, in KTT's dialect (`ramp`) and in Kernel Tuner's (`grid`).

use crate::common::{Sandbox, assert_has};
use serde_json::json;
use std::fs;
use std::path::Path;

const GENERATED_INPUT: &str = r#""FillType": "Generator", "DataSource": "i""#;
const GENERATED_ANSWER: &str = r#""FillType": "Generator", "DataSource": "2 * i + 4""#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/t1");
    for name in ["ramp.json", "ramp.cl", "include/ramp.h", "grid.json", "grid.cl"] {
        sandbox.write(name, fs::read(data.join(name)).unwrap());
    }
    sandbox
}

/// Sweeps `ramp.json`, whose baseline is among the skewed half of its four configs.
#[track_caller]
fn assert_skewed_configs_are(outcome: &str, sandbox: &Sandbox) {
    sandbox.sweep("ramp.json --strategy exhaustive");
    let trials = sandbox.trials("ramp.json");
    assert_eq!(trials.len(), 4);
    for trial in trials {
        let expected = if trial["config"]["SKEW"] == 0.5 { outcome } else { "ok" };
        assert_eq!(trial["outcome"], expected, "{trial}");
    }
}

#[test]
fn a_reference_argument_rejects_wrong_configs_by_its_threshold() {
    let sandbox = sandbox();
    assert_skewed_configs_are("wrong", &sandbox);
    sandbox.edit("ramp.json", "0.01", "0.2");
    sandbox.edit("ramp.json", "SideBySideComparison", "SideBySideRelativeComparison");
    assert_skewed_configs_are("ok", &sandbox);
}

#[test]
fn raw_files_give_inputs_and_answers_and_must_fit() {
    let sandbox = sandbox();
    let floats = |of: fn(f32) -> f32| -> Vec<u8> {
        (0..256u16).flat_map(|i| of(i.into()).to_le_bytes()).collect()
    };
    sandbox.write("x.bin", floats(|i| i * i));
    sandbox.write("y.bin", floats(|i| 2.0 * i * i + 4.0));
    sandbox.edit("ramp.json", GENERATED_INPUT, r#""FillType": "BinaryRaw", "DataSource": "x.bin""#);
    sandbox.edit(
        "ramp.json",
        GENERATED_ANSWER,
        r#""FillType": "BinaryRaw", "DataSource": "y.bin""#,
    );
    assert_skewed_configs_are("wrong", &sandbox);
    sandbox.write("y.bin", [0; 12]);
    sandbox.run("check ramp.json").exits(2).says(&["y.bin", "12 bytes"]);
}

#[test]
fn random_fills_with_one_seed_are_equal() {
    let sandbox = sandbox();
    let random = r#""FillType": "Random", "FillValue": 50, "RandomSeed": 7"#;
    sandbox.edit("ramp.json", GENERATED_INPUT, random);
    sandbox.edit("ramp.json", GENERATED_ANSWER, random);
    // Now the kernel copies.
    sandbox.edit("ramp.json", "OFFSET=3", "OFFSET=-1");
    sandbox.edit("ramp.json", "2.0", "1.0");
    assert_skewed_configs_are("wrong", &sandbox);
}

#[test]
fn kernel_tuners_grid_covers_the_problem() {
    let sandbox = sandbox();
    sandbox.sweep("grid.json --strategy exhaustive");
    let outcomes: Vec<_> = sandbox.trials("grid").iter().map(|t| t["outcome"].clone()).collect();
    assert_eq!(outcomes, ["ok", "ok"]);
}

#[test]
fn a_converted_file_shares_its_results_wherever_it_is_written() {
    let sandbox = sandbox();
    let swept = sandbox.sweep("ramp.json --strategy exhaustive");
    fs::create_dir_all(sandbox.path("far/away")).unwrap();
    for (option, spec) in [("", "ramp.toml"), ("-o far/away", "far/away/ramp.toml")] {
        sandbox.run(&format!("init ramp.json {option}")).exits(0);
        let best = sandbox.best(spec);
        assert_eq!((&best["match"], &best["config"]), (&json!("exact"), &swept["config"]));
    }
    sandbox.run("init ramp.json").exits(2).says(&["ramp.toml exists"]);
}

#[test]
fn a_file_that_cannot_run_is_counted_without_a_device_and_refused_with_every_reason() {
    let sandbox = sandbox();
    sandbox.edit("ramp.json", r#""Language": "OpenCL""#, r#""Language": "CUDA""#);
    sandbox.edit("ramp.json", "ramp.cl", "ramp.cu");
    sandbox.edit("ramp.json", r#""Scalar""#, r#""Scaler""#);
    fs::remove_file(sandbox.path("vendors/pocl.icd")).unwrap();
    let reasons = ["Language: ", "KernelFile: ", "Arguments[2].MemoryType: "];

    assert_has(
        &sandbox.run("check ramp.json").exits(2).says(&reasons).stdout,
        &["4 valid configs"],
    );
    let checked = sandbox.run("check --json ramp.json").exits(2).json();
    assert_eq!(checked["valid_configs"], 4);
    assert_has(checked["cannot_sweep"].as_str().unwrap(), &reasons);
    sandbox.run("sweep ramp.json").exits(2).says(&reasons);
    let converted = sandbox.run("init ramp.json -o -");
    assert_has(&converted.exits(0).stdout, &["# EDIT: Language: ", "ITEMS = [1, 2]", "[args.y]"]);
}

#[test]
fn arguments_that_do_not_fit_the_kernel_still_leave_a_count() {
    let sandbox = sandbox();
    assert_eq!(sandbox.run("check --json ramp.json").exits(0).json()["cannot_sweep"], json!(null));
    sandbox.edit("ramp.cl", "float a,", "global float *a,");
    sandbox.edit("ramp.cl", "LINE(a,", "LINE(*a,");
    let checked = sandbox.run("check --json ramp.json");
    assert_eq!(checked.exits(2).says(&["Arguments[2]"]).json()["valid_configs"], 4);
}

#[test]
fn other_json_is_told_for_what_it_is() {
    let sandbox = Sandbox::new();
    for (text, kind) in [
        (r#"{"tune_params_keys": ["A"], "cache": {"1": {"time": 1},"#, "Kernel Tuner cache"),
        (r#"{"results": [{"configuration": {"A": 1}}]}"#, "T4 results"),
        (r#"{"devices": [], "winners": []}"#, "cltune profile"),
        ("[]", "no `ConfigurationSpace`"),
        (r#"{"ConfigurationSpace": {,}}"#, "not valid JSON"),
    ] {
        sandbox.write("other.json", text);
        sandbox.run("check other.json").exits(2).says(&["other.json", kind]);
    }
}
