//! A kernel through its edits: `history`, `NAME@VERSION` and `compare`.

use crate::common::{Sandbox, assert_has};
use crate::fixtures::{twice, way};
use serde_json::Value;
use std::fs;

pub fn versions(sandbox: &Sandbox, kernel: &str) -> Vec<String> {
    let listed = sandbox.run(&format!("history --json {kernel}")).list("versions");
    listed.iter().map(|it| it["version"].as_str().unwrap().into()).collect()
}

/// Another version, in which every config is slow.
pub fn slow_down(sandbox: &Sandbox) {
    sandbox.edit("twice.toml", "{ u32 = \"WAY\" }", &format!("{{ u32 = {} }}", way("SLOW")));
}

#[test]
fn comments_and_layout_keep_every_result_and_make_no_version() {
    let sandbox = twice(&["SLOW", "RIGHT", "THRICE"]);
    sandbox.sweep("twice.toml");
    sandbox.run("export twice.toml -o old.json").exits(0);
    let known = versions(&sandbox, "twice");
    sandbox.edit("twice.cl", "y[i] = way", "// doubles\n    y[ i ]\n=way");
    sandbox.edit("twice.toml", "round_up(n, 16)", "round_up( n,16 )");
    for source in ["", "--profile old.json"] {
        assert_eq!(sandbox.best(&format!("twice.toml {source}"))["match"], "exact");
    }
    let again = sandbox.sweep("twice.toml");
    assert_eq!((&again["new_trials"], &again["failures"]["wrong"]), (&0.into(), &1.into()));
    assert_eq!((versions(&sandbox, "twice"), &again["previous"]), (known, &Value::Null));

    let exported = sandbox.run("export twice -o -").exits(0).json();
    assert_has(&exported["source"].to_string(), &["// doubles"]);
    sandbox.run("import store/store.db --db merged.db").exits(0);
    sandbox.run("sweep twice.toml --shard 0/2 --db shard.db").exits(0);
    sandbox.run("import shard.db --db merged.db").exits(0);
    assert_eq!(sandbox.best("twice.toml --db merged.db")["match"], "exact");
}

#[test]
fn a_comment_keeps_the_draft_and_the_winner_of_a_bare_source() {
    let sandbox = Sandbox::new();
    let source = "kernel void k(global float *y, global const float *x, int n) {
        if (get_global_id(0) < n) y[get_global_id(0)] = x[get_global_id(0)];\n}";
    sandbox.write("k.cl", source);
    sandbox.sweep("k.cl --size n=4096 --evals 0");
    sandbox.write("k.cl", format!("/* copies */\n\n{source}"));
    assert_eq!(sandbox.best("k.cl")["match"], "exact");
    assert_eq!(sandbox.sweep("k.cl --size n=4096 --evals 0")["new_trials"], 0);
}

#[test]
fn an_edit_is_told_against_the_version_before_which_stays_within_reach() {
    let sandbox = twice(&["SLOW", "RIGHT"]);
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = [777]");
    sandbox.sweep("twice.toml");
    sandbox.edit("twice.toml", "PAD = [777]", "PAD = \"range(1000)\"");
    slow_down(&sandbox);
    let ran = sandbox.try_sweep("twice.toml --strategy random --evals 1");
    let (result, [new, old]) = (ran.result(), &versions(&sandbox, "twice.toml")[..]) else {
        panic!()
    };
    ran.says(&["`twice` has become slower", old]);
    assert_eq!(result["previous"]["version"], **old);
    assert!(result["previous"]["ratio"].as_f64() > Some(10.0));
    assert!(sandbox.trials("twice").iter().any(|trial| trial["config"]["PAD"] == 777));

    let listed = sandbox.run("history --json twice").list("versions");
    assert_eq!((&listed[0]["served"], &listed[1]["served"]), (&true.into(), &false.into()));
    assert_eq!(listed[0]["winners"][0]["ratio"], result["previous"]["ratio"]);
    for name in ["twice@previous".into(), format!("twice@{old:.4}")] {
        assert_eq!(sandbox.best(&name)["time_ns"], result["previous"]["time_ns"]);
        assert!(sandbox.trials(&name).iter().all(|trial| trial["config"]["PAD"] == 777));
        let exported = sandbox.run(&format!("export {name} -o -")).exits(0).json();
        assert_has(&exported["spec"].to_string(), &["PAD = [777]"]);
        sandbox.run(&format!("report {name} -o -")).exits(0);
        assert_eq!(versions(&sandbox, &name), [&**old]);
    }
    assert_has(&sandbox.run("report -o all.html").exits(0).stdout, &["2 winners", "of 1 kernel "]);
    sandbox.run("best twice@0").exits(1).says(&["no version `0`", new, old]);

    sandbox.sweep("twice@previous");
    assert_eq!(&versions(&sandbox, "twice")[0], old);
}

#[test]
fn the_gate_trips_only_for_a_slower_kernel_and_the_store_stays_as_it_is() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.sweep("twice.toml");
    slow_down(&sandbox);
    let stored = fs::read(sandbox.store()).unwrap();
    let options = "--json --fail-if-slower 5% --tolerance 90% --budget 0.1s";
    let slower = sandbox.run(&format!("compare twice twice.toml {options}"));
    let result = &slower.exits(1).says(&["more than 5%"]).json()["results"][0];
    let [low, ratio, high] =
        [&result["ratio_ci"][0], &result["ratio"], &result["ratio_ci"][1]].map(Value::as_f64);
    assert!(Some(10.0) < low && low <= ratio && ratio <= high, "{result}");

    let faster = sandbox.run(&format!("compare twice.toml twice@latest {options}")).result();
    assert!(faster["ratio"].as_f64() < Some(0.1));
    assert_eq!(fs::read(sandbox.store()).unwrap(), stored);

    sandbox.run("compare twice twice --fail-if-slower 5").exits(2).says(&["such as 5%"]);
    sandbox.run("compare twice twice --size m=3").exits(2).says(&["no size `m`"]);
}
