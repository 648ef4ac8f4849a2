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
