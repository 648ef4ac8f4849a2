//! Input that is odd is understood, and input that is bad is explained.

use crate::common::{Ran, Sandbox};
use crate::fixtures::{custom, twice};
use std::fs;

#[test]
fn encodings_and_odd_paths_make_no_difference() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.edit("twice.toml", "# PAD", "# café: PAD");
    sandbox.edit("twice.cl", "// y", "// café: y");
    sandbox.sweep("twice.toml");
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().map(|latin1| latin1 as u8).collect(),
    ];
    let spec = "mes \"données\"/l'essai à 1.toml";
    for (index, encode) in encodings.into_iter().enumerate() {
        for (from, to) in [
            ("twice.toml", spec),
            ("twice.cl", "mes \"données\"/twice.cl"),
            ("ways.h", "mes \"données\"/ways.h"),
        ] {
            sandbox.write(to, encode(&fs::read_to_string(sandbox.path(from)).unwrap()));
        }
        let served = Ran::of(sandbox.command("best --json").arg(spec)).result();
        assert_eq!(served["match"], "exact", "encoding {index}");
    }
    let mut sweep = sandbox.sweep_command("");
    assert_eq!(Ran::of(sweep.args([spec, "--db", "é ?#%/a b.db"])).result()["new_trials"], 1);
}

#[test]
fn other_spellings_mean_the_same() {
    let sandbox = twice(&["RIGHT"]);
    for (from, to) in [
        ("n = 4096", "n = 1e3"),
        ("type = \"f32\"", "type = \"float\""),
        ("type = \"f32\"", "type = \"F32\""),
        ("type = \"u32\"", "type = \"uint\""),
        ("[\"round_up(n, 16)\"]", "\"round_up(n, 16)\""),
    ] {
        sandbox.edit("twice.toml", from, to);
    }
    assert_eq!(sandbox.sweep("twice.toml")["size"]["n"], 1000);
    let sizes = ["1e6", "2^20", "1_000_001", "16M", "16Mi"].map(|n| format!("--size n={n} "));
    let served = sandbox.run(&format!("best twice --json {}", sizes.concat())).list("results");
    let sizes: Vec<_> = served.iter().map(|result| result["size"]["n"].clone()).collect();
    assert_eq!(sizes, [1_000_000, 1 << 20, 1_000_001, 16_000_000, 16 << 20]);
}

/// Both `check` and `sweep` must refuse `twice.toml` with this edit, before any trial.
#[track_caller]
fn assert_refused(from: &str, to: &str, parts: &[&str]) {
    let sandbox = twice(&["RIGHT"]);
    sandbox.edit("twice.toml", from, to);
    for command in ["check twice.toml", "sweep --verbose twice.toml"] {
        let ran = sandbox.run(command);
        ran.exits(2).says(parts);
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("trial: "), "{ran:#?}");
    }
}

#[test]
fn a_misspelling_gets_its_line_and_the_nearest_name() {
    assert_refused("local =", "locl =", &["twice.toml:22", "`local`"]);
    assert_refused("u32 = \"WAY\"", "u32 = \"WAYY\"", &["twice.toml:23", "`WAY`"]);
    assert_refused("kernel = \"twice\"", "kernel = \"twise\"", &["twice.toml:20", "`twice`"]);
    Sandbox::new().run("sweep summ").says(&["`sum`"]);
    Sandbox::new().run("sweep sum --size m=1").exits(2).says(&["`m`", "`n`"]);
}

#[test]
fn constraints_under_parameters_are_pointed_out() {
    let misplaced = "PAD = [0]\nconstraints = [\"PAD < 1\"]";
    assert_refused("PAD = [0]", misplaced, &["`constraints`", "[parameters]"]);
}

#[test]
fn arguments_that_do_not_fit_the_kernel_are_named_before_the_sweep() {
    assert_refused(", { u32 = \"WAY\" }", "", &["twice.toml:", "takes 5", "4"]);
    assert_refused(
        "\"y\", \"x\"",
        "\"y\", { u64 = 1 }",
        &["twice.toml:23", "`float* x`", "buffer"],
    );
    assert_refused("{ u32 = \"n\" }", "\"x\"", &["twice.toml:23", "`uint n`"]);
    assert_refused("{ u32 = \"n\" }", "{ f32 = \"n\" }", &["twice.toml:23", "`uint n`", "f32"]);
}

#[test]
fn the_constraint_that_nothing_satisfies_is_shown() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.edit("twice.toml", "constraints = []", "constraints = [\n\"PAD < 1\",\n\"WAY > 99\"]");
    for command in ["check twice.toml", "sweep twice.toml"] {
        sandbox.run(command).exits(1).says(&["twice.toml:6", "WAY > 99"]);
    }
}

#[test]
fn monstrous_input_is_refused_by_a_limit() {
    let nested = format!("{}1{}", "[".repeat(100_000), "]".repeat(100_000));
    for values in ["range(10**12)", "[9**9**9]", &nested] {
        assert_refused("PAD = [0]", &format!("PAD = \"{values}\""), &["twice.toml:12"]);
    }
    assert_refused("PAD = [0]", &format!("PAD = {nested}"), &["twice.toml"]);
    let sandbox = twice(&["RIGHT"]);
    sandbox.write("ways.h", "#include \"twice.cl\"\n");
    sandbox.run("check twice.toml").exits(2).says(&["ways.h"]);
}

#[test]
fn a_string_value_stays_text_and_never_becomes_a_build_option() {
    let sandbox = custom(
        "#ifdef INJECTED
        #error an option got through
        #endif
        #define IGNORE(...)
        kernel void k(global int *y) { IGNORE(TEXT) y[0] = 1; }",
        r#"parameters = { TEXT = ["1 -DINJECTED", "\"'); DROP TABLE trials; --\"", "<script>=1+1"] }
        args = { y = { type = "i32", len = 1, role = "out" } }
        launch = [{ kernel = "k", global = [1], args = ["y"] }]"#,
    );
    sandbox.sweep("k.toml --strategy exhaustive");
    let trials = sandbox.trials("k");
    assert!(trials.iter().all(|trial| trial["outcome"] == "ok"), "{trials:#?}");
    let dropper = "\"'); DROP TABLE trials; --\"";
    assert!(trials.iter().any(|trial| trial["config"]["TEXT"] == dropper));
    assert_eq!(sandbox.run("best k.toml --defines --db none.db").stdout, "-DTEXT='1 -DINJECTED'\n");
}

#[test]
fn without_a_device_sweeping_says_what_to_install_and_the_rest_works() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.sweep("twice.toml");
    fs::remove_file(sandbox.path("vendors/pocl.icd")).unwrap();
    for has_library in [true, false] {
        let run = |arguments: &str| {
            let mut command = sandbox.command(arguments);
            if !has_library {
                command.env("OPENCL_DYLIB_PATH", sandbox.path("missing.so"));
            }
            Ran::of(&mut command)
        };
        for command in ["devices", "sweep twice.toml"] {
            run(command).exits(1).says(&["install", "pocl-opencl-icd"]);
        }
        assert!(run("kernels --json").list("kernels").iter().any(|it| it["name"] == "twice"));
        assert_eq!(run("check twice.toml --json").exits(0).json()["valid_configs"], 1);
        assert_eq!(run("trials twice --json").list("trials").len(), 1);
        assert_eq!(run("best twice --json").result()["match"], "exact");
    }
}

#[test]
fn bad_options_and_missing_files_exit_with_2() {
    let sandbox = twice(&["RIGHT"]);
    for (arguments, complaint) in [
        ("missing.toml", "missing.toml"),
        ("twice.cl --param NONE=1", "never names `NONE`"),
        ("twice.toml --size 64", "NAME=VALUE"),
        ("twice.toml --size n=-1", "-1"),
        ("twice.toml --budget 0s", "above 0"),
        ("twice.toml --confidence 100%", "less than 100%"),
        ("twice.toml --db .", "folder"),
        ("sum --type REAL=i8", "f32"),
    ] {
        sandbox.run(&format!("sweep {arguments}")).exits(2).says(&[complaint]);
    }
}

#[test]
fn a_device_that_is_not_there_is_answered_with_those_that_are() {
    let sandbox = twice(&["RIGHT"]);
    let swept = sandbox.sweep("twice.toml");
    for command in ["sweep", "best", "trials", "check"] {
        let ran = sandbox.run(&format!("{command} twice --device gpu"));
        ran.exits(1).says(&["no device matches `gpu`"]);
        assert_eq!(ran.stderr.matches(swept["device"]["id"].as_str().unwrap()).count(), 1);
    }
}
