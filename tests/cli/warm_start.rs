//! Results from elsewhere: what a search starts from, and what answers before any sweep.

use crate::common::{Sandbox, assert_has};
use crate::fixtures::{twice, way};

#[test]
fn a_search_starts_from_the_winner_at_another_size_or_of_an_earlier_source() {
    let sandbox = twice(&["SLOW", "RIGHT"]);
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = [777]");
    assert_eq!(sandbox.sweep("twice.toml")["config"]["WAY"], way("RIGHT"));

    sandbox.edit("twice.toml", "PAD = [777]", "PAD = \"range(1000)\"");
    let nearby = sandbox.sweep("twice.toml --size n=5000 --evals 1");
    sandbox.edit("twice.cl", "2 * x[i];", "x[i] + x[i];");
    for result in [nearby, sandbox.sweep("twice.toml --evals 1")] {
        assert_eq!([&result["config"]["WAY"], &result["config"]["PAD"]], [way("RIGHT"), 777]);
    }
}

#[test]
fn another_tool_s_times_guide_the_search_and_are_never_served() {
    let sandbox = twice(&["SLOW", "RIGHT", "THRICE"]);
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = \"range(1000)\"");
    let cache = |best: usize| {
        let entry = |way, pad, time| serde_json::json!({ "WAY": way, "PAD": pad, "time": time });
        let cache = serde_json::json!({ "a": entry(best, 777.0, 1e-9), "b": entry(way("RIGHT"), 5.0, 2.0) });
        let lists = serde_json::json!({ "WAY": [], "PAD": [] });
        let file = serde_json::json!({ "tune_params_keys": ["WAY", "PAD"], "tune_params": lists, "cache": cache });
        sandbox.write("cache.json", file.to_string());
    };
    cache(way("RIGHT"));
    let result = sandbox.sweep("twice.toml --prior cache.json --evals 1");
    assert_eq!((&result["config"]["PAD"], &result["tried"]), (&777.into(), &2.into()));
    assert!(result["time_ns"].as_u64().unwrap() > 1);

    // Its best is wrong here, and is checked like any other config.
    cache(way("THRICE"));
    let result = sandbox.sweep("twice.toml --prior cache.json --evals 1 --db other.db");
    assert_eq!(
        (&result["config"]["WAY"], &result["failures"]["wrong"]),
        (&way("SLOW").into(), &1.into())
    );

    sandbox.edit("twice.toml", "range(1000)", "range(3)");
    sandbox.try_sweep("twice.toml --prior cache.json").exits(2).says(&["no config in common"]);
}

#[test]
fn a_known_device_is_answered_before_any_sweep_and_told_where_from() {
    let profile: serde_json::Value =
        serde_json::from_str(include_str!("../../tuning-profiles/matmul.json")).unwrap();
    let winner = profile["winners"].as_array().unwrap().last().unwrap();
    let (size, real) =
        (&winner["problem"]["size"], winner["problem"]["types"]["REAL"].as_str().unwrap());
    let device = winner["device"].as_str().unwrap();
    let sandbox = Sandbox::new();
    let answer = sandbox.best(&format!(
        "matmul --device {device} --size m={},n={},k={} --type REAL={real}",
        size["m"], size["n"], size["k"]
    ));
    assert_eq!((&answer["config"], &answer["shipped"]), (&winner["config"], &true.into()));
    assert_has(answer["reason"].as_str().unwrap(), &["shipped with cltune"]);
    assert!(!sandbox.store().exists());
}
