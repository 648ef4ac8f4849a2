//! `cltune export` of trials, and its filters. `scripts/check-formats` tests the files on Kernel Tuner.

use crate::common::{Sandbox, assert_has};
use crate::fixtures::{custom, padded, twice};
use serde_json::{Value, json};

const TRIAL_FORMATS: [&str; 3] = ["t4", "kernel-tuner", "csv"];

fn exported(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.run(&format!("export {arguments} -o -")).exits(0).stdout.clone()
}

fn exported_json(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&exported(sandbox, arguments)).unwrap()
}

fn csv_rows(text: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

/// `twice.toml`, with more parameters that do nothing.
fn with_parameters(ways: &[&str], parameters: &str) -> Sandbox {
    let sandbox = twice(ways);
    sandbox.edit("twice.toml", "PAD = [0]", parameters);
    sandbox
}

#[test]
fn a_file_that_is_replaced_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = crate::fixtures::padded(1);
    sandbox.sweep("twice.toml");
    for mode in [0o600, 0o666] {
        sandbox.write("trials.csv", "");
        let path = sandbox.path("trials.csv");
        std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        sandbox.run("export twice --format csv -o trials.csv").exits(0);
        let written = path.metadata().unwrap();
        assert!(written.len() > 0);
        assert_eq!(written.permissions().mode() & 0o777, mode);
    }
}

#[test]
fn each_format_has_the_stored_times_in_milliseconds_and_no_time_for_a_failure() {
    let sandbox = with_parameters(&["RIGHT", "THRICE"], "A = [true]\nB = [1e-7]");
    sandbox.sweep("twice.toml");
    let trials = sandbox.trials("twice.toml");
    let in_ms = |ns: &Value| ns.as_f64().unwrap() / 1e6;
    let time = in_ms(&trials[0]["time_ns"]);
    let samples: Value = trials[0]["samples_ns"].as_array().unwrap().iter().map(in_ms).collect();

    let t4 = exported_json(&sandbox, "twice.toml --format t4");
    let [right, wrong] = [0, 1].map(|index| &t4["results"][index]);
    assert_eq!(right["measurements"], json!([{ "name": "time", "value": time, "unit": "ms" }]));
    assert_eq!(right["times"], json!({ "runtimes": samples }));
    assert_eq!((&wrong["invalidity"], &wrong["measurements"]), (&json!("correctness"), &json!([])));

    let cache = exported(&sandbox, "twice.toml --format kernel-tuner");
    assert!(cache.ends_with("}}\n}\n"), "{cache}");
    let failed = "RuntimeFailedConfig";
    let entries = json!({
        "0,True,1e-07": { "WAY": 0, "A": true, "B": 1e-7, "time": time, "times": samples },
        "3,True,1e-07": { "WAY": 3, "A": true, "B": 1e-7, "time": failed, "__error__": failed },
    });
    assert_eq!(serde_json::from_str::<Value>(&cache).unwrap()["cache"], entries);

    let rows = csv_rows(&exported(&sandbox, "twice.toml --format csv"));
    assert_eq!(rows[0][4..], ["n", "cold_cache", "WAY", "A", "B", "outcome", "time_ms", "detail"]);
    assert_eq!(rows[1][4..], ["4096", "False", "0", "True", "1e-07", "ok", &time.to_string(), ""]);
    assert_eq!(rows[2][9..], ["wrong", "", trials[1]["detail"].as_str().unwrap()]);
}

#[test]
fn awkward_names_and_values_stay_apart_stay_text_and_are_read_back() {
    let parameters = r#"time = [-1]
        time_ = [-0.5]
        outcome = ["=1+1", "+x", "@x", "-x", "'=x", "\"a\", b"]"#;
    let sandbox = with_parameters(&["RIGHT"], parameters);
    sandbox.edit("twice.toml", "name = \"twice\"", "name = \"=cmd()\"");
    sandbox.sweep("twice.toml --strategy exhaustive");
    let rows = csv_rows(&exported(&sandbox, "twice.toml --format csv"));
    assert_eq!(rows[0][7..11], ["time", "time_", "outcome_", "outcome"]);
    assert_eq!([&rows[1][0], &rows[1][7], &rows[1][8]], ["'=cmd()", "-1", "-0.5"]);
    let mut words: Vec<&str> = rows[1..].iter().map(|row| row[9].as_str()).collect();
    words.sort_unstable();
    assert_eq!(words, ["\"a\", b", "''=x", "'+x", "'-x", "'=1+1", "'@x"]);
    let cache = exported_json(&sandbox, "twice.toml --format kernel-tuner");
    assert_eq!(cache["tune_params_keys"], json!(["WAY", "time_", "time__", "outcome"]));

    // A prior finds the optimum at once only if its names and values are those of the recording.
    for format in TRIAL_FORMATS {
        sandbox.run(&format!("export twice.toml --format {format} -o {format}")).exits(0);
        let ran = sandbox.run(&format!("replay t4 --prior {format} --evals 1 --json"));
        assert_eq!(ran.exits(0).json()["fraction_of_optimum"], 1.0, "{format}");
        let ran = sandbox.run(&format!("replay {format} --json"));
        assert_eq!(ran.exits(0).json()["valid_configs"], 6, "{format}");
    }
}

#[test]
fn trials_are_exported_without_a_winner_and_a_log_stays_in_its_cell() {
    let source = "#if BAD\n#error \"one\", two\n#error three\n#endif\n\
                  kernel void k(global int *y) { y[0] = 1; }\n\
                  kernel void other(global int *y) { y[0] = 2; }";
    let spec = "[parameters]\nBAD = [0, 1]\n[args]\ny = { type = \"i32\", len = 1, role = \"out\" }\n\
                [[launch]]\nkernel = \"k\"\nglobal = [1]\nargs = [\"y\"]\n\
                [[reference]]\nkernel = \"other\"\nglobal = [1]\nargs = [\"y\"]";
    let sandbox = custom(source, spec);
    for format in TRIAL_FORMATS {
        sandbox
            .run(&format!("export k.toml --format {format} -o out"))
            .exits(1)
            .says(&["no such trials"]);
    }
    sandbox.try_sweep("k.toml").exits(1);
    for format in TRIAL_FORMATS {
        let ran = sandbox.run(&format!("export k.toml --json --format {format} -o out"));
        assert_eq!(ran.exits(0).json()["trials"], 2);
    }
    let rows = csv_rows(&exported(&sandbox, "k.toml --format csv"));
    assert_has(rows[2].last().unwrap(), &["\"one\", two", "\n", "three"]);
}

#[test]
fn a_cache_keeps_the_specs_lists_and_invents_no_entry_for_an_untried_config() {
    let sandbox = padded(4);
    sandbox.edit("twice.toml", "[args]", "[baseline]\nPAD = 99\n[args]");
    sandbox.sweep("twice.toml --evals 2");
    let ran = sandbox.run("export twice.toml --format kernel-tuner -o -");
    let cache = ran.exits(0).says(&["only 2 of 4 configs", "tune_cache"]).json();
    assert_eq!(cache["tune_params"]["PAD"], json!([0, 1, 2, 3]));
    assert_eq!(cache["cache"].as_object().unwrap().len(), 3);
    assert_eq!(cache["cache"]["0,99"]["PAD"], 99);
}

#[test]
fn two_configs_never_share_a_key_in_a_cache() {
    let sandbox = with_parameters(&["RIGHT"], "A = [\"a\", \"a,b\"]\nB = [\"c\", \"b,c\"]");
    sandbox.sweep("twice.toml --strategy exhaustive");
    sandbox.run("export twice.toml --format kernel-tuner -o -").exits(2).says(&["`0,a,b,c`"]);
}

#[test]
fn a_format_for_one_problem_takes_the_default_one_or_lists_the_choices() {
    let sandbox = padded(1);
    sandbox.try_sweep("twice.toml --size n=64 --size n=128").exits(0);
    let ran = sandbox.run("export twice.toml --format t4 -o -");
    ran.exits(2).says(&["choose one", "--size n=64", "--size n=128"]);
    let size = |options: &str| {
        exported_json(&sandbox, &format!("twice.toml --format kernel-tuner {options}"))["problem_size"].clone()
    };
    assert_eq!(size(ran.stderr.lines().last().unwrap()), json!([64]));
    sandbox.sweep("twice.toml");
    assert_eq!(size(""), json!([4096]));
    sandbox.run("export twice.toml --format csv -o all.csv").exits(0);
    assert_eq!(csv_rows(&std::fs::read_to_string(sandbox.path("all.csv")).unwrap()).len(), 4);
    sandbox.run("replay all.csv").exits(2).says(&["line 3", "another device or problem"]);
}

#[test]
fn no_export_replaces_a_store_a_spec_or_winners() {
    let sandbox = padded(1);
    sandbox.try_sweep("twice.toml --size n=64 --size n=128").exits(0);
    sandbox.run("export twice -o all.json").exits(0);
    std::fs::copy(sandbox.store(), sandbox.path("other.db")).unwrap();
    for target in ["store/store.db", "other.db", "twice.toml", "twice.cl", "ways.h", "all.json"] {
        let before = std::fs::read(sandbox.path(target)).unwrap();
        for format in TRIAL_FORMATS.into_iter().chain(["profile"]) {
            let ran =
                sandbox.run(&format!("export twice --size n=64 --format {format} -o {target}"));
            ran.exits(2).says(&["is not overwritten"]);
        }
        assert_eq!(std::fs::read(sandbox.path(target)).unwrap(), before);
    }
    assert_has(
        &sandbox.run("export twice --size n=64 -o one.json").exits(0).stdout,
        &["1 winner "],
    );
    sandbox.run("export twice --size n=5 -o none.json").exits(1).says(&["no winner for these"]);
}

#[test]
fn of_two_drivers_the_later_is_exported_and_two_devices_need_a_choice() {
    let sandbox = padded(1);
    let sweep_and_rename = |field: &str| {
        let device = sandbox.sweep("twice.toml")["device"].clone();
        let exported = exported_json(&sandbox, "twice.toml --format t4");
        assert_eq!(exported["metadata"]["cltune"]["device"], device);
        let sql = format!(
            "UPDATE devices SET {field} = 'other', fields = json_set(fields, '$.{field}', 'other')"
        );
        rusqlite::Connection::open(sandbox.store()).unwrap().execute(&sql, []).unwrap();
    };
    sweep_and_rename("driver");
    sweep_and_rename("id");
    sandbox.sweep("twice.toml");
    sandbox.run("export twice.toml --format t4 -o -").exits(2).says(&["--device other --size"]);
}
