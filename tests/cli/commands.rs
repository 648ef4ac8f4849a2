//! What each command prints.

use crate::common::{Ran, Sandbox, assert_has};
use crate::fixtures::{custom, padded, twice};
use serde_json::{Value, json};
use std::process::Command;

#[test]
fn sweep_and_best_print_the_same_result() {
    let sandbox = twice(&["SLOW", "RIGHT", "IDLE"]);
    sandbox.edit("twice.toml", "[args]", "[work]\nbytes = \"8 * n\"\n[args]");
    let swept = sandbox.sweep("twice.toml");
    let device = &sandbox.run("devices --json").list("devices")[0];
    assert_eq!(device["platform"], "Portable Computing Language");
    let text = |field: &str| device[field].as_str().unwrap();
    let expected = json!({
        "kernel": "twice",
        "device": { "id": text("id"), "name": text("name"), "driver": text("driver") },
        "size": { "n": 4096 },
        "types": {},
        "config": { "WAY": 0, "PAD": 0 },
        "verdict": "confident",
        "tried": 3,
        "valid_configs": 3,
        "new_trials": 3,
        "builds": 1,
        "failures": { "wrong": 1 },
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&swept[field], value, "{field}");
    }
    let number = |value: &Value| value.as_f64().unwrap_or_else(|| panic!("{swept:#}"));
    for (field, interval) in [("time_ns", "time_ci_ns"), ("speedup", "speedup_ci")] {
        let ends = number(&swept[interval][0])..=number(&swept[interval][1]);
        assert!(ends.contains(&number(&swept[field])), "{swept:#}");
    }
    assert_eq!(number(&swept["gb_per_s"]), 8.0 * 4096.0 / number(&swept["time_ns"]));

    let served = sandbox.best("");
    assert_eq!(served["match"], "exact");
    for (field, value) in served.as_object().unwrap() {
        assert_eq!(swept.get(field).unwrap_or(value), value, "{field}");
    }
}

#[test]
fn best_answers_for_an_untuned_kernel_with_its_baseline_and_nulls() {
    let served = twice(&["SLOW", "RIGHT"]).best("twice.toml");
    assert_eq!((&served["match"], &served["config"]["WAY"]), (&"baseline".into(), &1.into()));
    for field in ["verdict", "time_ns", "time_ci_ns", "speedup", "speedup_ci"] {
        assert_eq!(served.get(field), Some(&Value::Null), "{field}");
    }
    Sandbox::new().run("best unheard_of").exits(1).says(&["unheard_of"]);
}

#[test]
fn text_goes_to_standard_output_and_nothing_to_standard_error_off_a_terminal() {
    let sandbox = twice(&["SLOW", "RIGHT", "IDLE"]);
    let summary = ["WAY=0 PAD=0", "x the baseline", "interval", "tried 3 of 3", "1 wrong", "cache"];
    for (command, parts) in [
        ("sweep twice.toml --tolerance 90%", &summary[..]),
        ("best twice", &["WAY=0 PAD=0", "exact"]),
        ("trials twice", &["WAY", "ok", "wrong", "unwritten"]),
        ("check twice.toml", &["3 valid configs"]),
        ("kernels", &["copy", "axpy", "multiply", "sum", "twice"]),
        ("devices", &["pthread", "cpu"]),
    ] {
        let ran = sandbox.run(command);
        assert_has(&ran.exits(0).stdout, parts);
        assert_eq!(ran.stderr, "", "{command}");
    }
}

#[test]
fn defines_prints_the_options_alone() {
    let sandbox = custom(
        "kernel void k(global T *y) { y[0] = (VECTOR)(SCALE * FLAG * TWICE).x; }",
        r#"types = { T = ["f32"] }
        parameters = { SCALE = [0.5], FLAG = [true], VECTOR = ["float4"], WIDTH = [4] }
        defines = { TWICE = "2 * WIDTH" }
        args = { y = { type = "T", len = 1, role = "out" } }
        launch = [{ kernel = "k", global = [1], args = ["y"] }]"#,
    );
    let ran = sandbox.run("best k.toml --defines");
    let options: Vec<_> = ran.exits(0).stdout.split_whitespace().collect();
    assert!(options.iter().all(|option| option.starts_with("-D")), "{options:?}");
    assert_has(
        &ran.stdout,
        &["-DT=float", "-DSCALE=0.5", "-DFLAG=1", "-DVECTOR=float4", "-DTWICE=8"],
    );
    sandbox.run("best sum --defines --size n=1 --size n=2").exits(2).says(&["one config"]);
}

#[test]
fn a_baseline_for_lack_of_a_winner_is_a_warning_with_defines_and_a_failure_when_strict() {
    let sandbox = twice(&["RIGHT"]);
    let ran = sandbox.run("best twice.toml --defines");
    assert_has(&ran.exits(0).says(&["warning: ", "has no winner"]).stdout, &["-DWAY=0"]);
    // The winner is the baseline's config, which is no lack of one.
    sandbox.sweep("twice.toml");
    sandbox.run("export twice -o twice.json").exits(0);
    for form in ["", "--defines", "--json", "--profile twice.json"] {
        assert_eq!(sandbox.run(&format!("best twice --strict {form}")).exits(0).stderr, "");
        let far = sandbox.run(&format!("best twice --strict --size n=2^26 {form}"));
        assert!(!far.exits(1).says(&["n=67108864", "has no winner"]).stdout.is_empty());
    }
    sandbox.run("best twice --strict --size n=4096 --size n=2^26").exits(1);
}

#[test]
fn a_users_kernel_with_a_built_in_name_is_listed_beside_that_one_and_kept_apart() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.edit("twice.toml", "name = \"twice\"", "name = \"copy\"");
    sandbox.sweep("twice.toml");
    sandbox.sweep("copy --size n=64 --evals 0");
    let copies = |command: &str, list: &str, name: &str| -> Vec<Value> {
        let entries = sandbox.run(command).list(list).into_iter().filter(|it| it[name] == "copy");
        entries.map(|it| json!([it["built_in"], it["size"]["n"] == 4096])).collect()
    };
    let both = [json!([true, false]), json!([false, true])];
    assert_eq!(copies("kernels --json", "kernels", "name"), both);
    assert_eq!(copies("best --json", "results", "kernel"), both);
    assert_has(&sandbox.run("best").stdout, &["your own, and not the built-in"]);
    sandbox.run("best copy").exits(0).says(&["this is the built-in `copy`"]);
}

#[test]
fn check_counts_valid_configs_and_shows_a_baseline_that_does_not_build() {
    let sandbox = padded(10);
    sandbox.edit("twice.toml", "constraints = []", "constraints = [\"PAD < n\"]");
    let count = |arguments: &str| {
        sandbox.run(&format!("check --json {arguments}")).exits(0).json()["valid_configs"].clone()
    };
    assert_eq!([count("twice.toml"), count("twice.toml --size n=3")], [10, 3]);
    sandbox.write("ways.h", "\n#error in the header\n");
    sandbox.run("check twice.toml").exits(2).says(&["ways.h:2:", "in the header"]);
    sandbox.run("sweep twice.toml").exits(1).says(&["ways.h:2:", "in the header"]);
}

#[test]
fn a_reader_that_goes_away_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ran::of(Sandbox::new().command("kernels").stdout(writer)).exits(0).stderr, "");
}

/// Builds an example, since `cargo test --test` does not. With this test's features and profile,
/// the library is not built again.
fn example(name: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["build", "--offline", "--message-format=json", "--example", name]);
    cargo.args(cfg!(feature = "internals").then_some("--all-features"));
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    let built = Ran::of(&mut cargo);
    let messages = built.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap());
    messages.rev().find_map(|it: Value| Some(it["executable"].as_str()?.into())).unwrap()
}

#[test]
fn the_example_runs_the_config_that_was_swept() {
    let sandbox = Sandbox::new();
    let swept = sandbox.sweep("sum --size n=100003 --evals 2 --seed 1");
    let ran = Ran::of(sandbox.program(example("sum_from_store")).arg("100003"));
    assert_has(&ran.exits(0).stdout, &["match:  exact", "agrees"]);
    for (name, value) in swept["config"].as_object().unwrap() {
        assert_has(&ran.stdout, &[&format!("{name}={value}")]);
    }
}
