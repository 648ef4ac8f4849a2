//! A winner belongs to the space that it was chosen from.

use crate::common::Sandbox;
use crate::fixtures::fault;
use std::fs;

/// Each value of `SPIN` is ten times as fast as the one before it.
fn removed_value() -> Sandbox {
    let sandbox = fault("removed_value");
    sandbox.edit("removed_value.toml", "[400, 100, 10]", "[1000, 100, 10]");
    sandbox.edit("removed_value.toml", "n = 4096", "n = 32768");
    sandbox
}

/// The winner's `SPIN` according to `best`, `export` and `report`.
fn winners(sandbox: &Sandbox, kernel: &str) -> [Option<i64>; 3] {
    let profile = sandbox.run(&format!("export {kernel} -o -")).exits(0).json();
    assert_eq!(profile["winners"].as_array().unwrap().len(), 1, "{profile:#}");
    let report = sandbox.run(&format!("report {kernel} -o -"));
    let table = report.exits(0).stdout.split_once("<table class=\"winners\">").unwrap().1;
    let cell = table.split_once("</table>").unwrap().0.split_once("SPIN=");
    [
        sandbox.best(kernel)["config"]["SPIN"].as_i64(),
        profile["winners"][0]["config"]["SPIN"].as_i64(),
        cell.and_then(|(_, value)| value.split('<').next()?.parse().ok()),
    ]
}

#[test]
fn a_value_that_was_taken_out_of_its_list_wins_no_more() {
    let sandbox = removed_value();
    assert_eq!(sandbox.sweep("removed_value.toml")["config"]["SPIN"], 10);
    sandbox.edit("removed_value.toml", "100, 10]", "100]");
    for options in ["", "--fresh"] {
        let swept = sandbox.sweep(&format!("removed_value.toml {options}"));
        assert_eq!(swept["config"]["SPIN"], 100, "{options}");
        assert_eq!(winners(&sandbox, "removed_value.toml"), [Some(100); 3], "{options}");
    }
}

#[test]
fn specs_that_differ_only_in_name_and_lists_each_have_a_winner_of_their_own() {
    let sandbox = removed_value();
    sandbox.write("narrow.toml", fs::read(sandbox.path("removed_value.toml")).unwrap());
    sandbox.edit("narrow.toml", "name = \"removed_value\"", "name = \"narrow\"");
    sandbox.edit("narrow.toml", "100, 10]", "100]");
    assert_eq!(sandbox.sweep("narrow.toml")["config"]["SPIN"], 100);

    // Neither loses its winner to the one that was swept last.
    for (last, spin) in [("removed_value.toml", 10), ("narrow.toml --fresh", 100)] {
        assert_eq!(sandbox.sweep(last)["config"]["SPIN"], spin);
        for (name, spin) in [("narrow", 100), ("removed_value", 10)] {
            for kernel in [name, &format!("{name}.toml")] {
                assert_eq!(winners(&sandbox, kernel), [Some(spin); 3], "{kernel}, after {last}");
            }
        }
    }
}
