//! Rewritten winners in profiles, stores and exports. The one here is not what today's rewriter
//! would write, as after an upgrade.

// Every handle in these tests is alive, and of the context that it is used with.
#![allow(clippy::undocumented_unsafe_blocks)]

use crate::common::{Sandbox, assert_has};
use crate::host::Host;
use cltune::{Kernel, Problem, Profile};
use opencl3::memory::{Buffer, ClMem};
use serde_json::{Value, json};
use std::sync::LazyLock;

const N: usize = 1024;
/// What each source makes of threes, with the spec's gain.
const OWN: f32 = 6.0;
const REWRITTEN: f32 = 106.0;

fn with_specs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("marked.cl", include_str!("fixtures/marked.cl"));
    sandbox.write("marked.toml", include_str!("fixtures/marked.toml"));
    sandbox
}

/// The profiles of the two specs, joined as docs/profiles.md describes.
fn profile() -> Value {
    static JOINED: LazyLock<Value> = LazyLock::new(|| {
        let own = include_str!("fixtures/marked.toml").replace("rewrite = true", "");
        let [mut own, rewritten] =
            [&own, include_str!("fixtures/marked_rewritten.toml")].map(|spec| {
                let sandbox = with_specs();
                sandbox.write("marked.toml", spec);
                sandbox.sweep("marked.toml --budget 2s");
                sandbox.run("export marked.toml -o -").exits(0).json()
            });
        own["version"] = 3.into();
        own["spec"] = include_str!("fixtures/marked.toml").split('\n').collect();
        let [hash, spec, source] = ["hash", "spec", "source"].map(|key| &rewritten[key]);
        own["rewritten_specs"] = json!([{ "hash": hash, "spec": spec, "source": source }]);
        own["rewritten_winners"] = json!([{
            "spec": 0,
            "winner": rewritten["winners"][0],
            "changes": {
                "rewrites": ["it adds a mark"],
                "reorders_sums": true,
                "passes": 2,
                "constants": [],
                "assumptions": ["`x` and `y` are apart"],
            },
            "gain": { "over": {}, "ratio": 3.0 },
        }]);
        own
    });
    JOINED.clone()
}

/// Its store has the profile, which is also in `marked.json`.
pub fn imported() -> Sandbox {
    let sandbox = with_specs();
    sandbox.write("marked.json", profile().to_string());
    sandbox.run("import marked.json").exits(0);
    sandbox
}

fn prepared(host: &Host, profile: &Value) -> Kernel {
    let profile = Profile::from_json(&profile.to_string()).unwrap();
    host.loader(&profile).prepare(&Problem::new()).unwrap()
}

/// The last element of `y`.
fn run(host: &Host, kernel: &mut Kernel, x: &Buffer<f32>, y: &Buffer<f32>) -> f32 {
    let run = unsafe {
        kernel.set_buffer("x", x.get()).unwrap();
        kernel.set_buffer("y", y.get()).unwrap();
        kernel.enqueue(host.queue.get(), &[]).unwrap()
    };
    host.read(y, N, run.event())[N - 1]
}

fn run_apart(host: &Host, kernel: &mut Kernel) -> f32 {
    run(host, kernel, &host.buffer(&[3f32; N]), &host.buffer(&[0f32; N]))
}

#[test]
fn the_own_source_runs_for_as_long_as_an_output_overlaps_another_buffer() {
    let host = Host::new();
    let mut kernel = prepared(&host, &profile());
    assert_eq!(run_apart(&host, &mut kernel), REWRITTEN);

    let whole = host.buffer(&[3f32; 2 * N]);
    let part = |origin| unsafe { whole.create_sub_buffer(0, origin, N) }.unwrap();
    assert_eq!(run(&host, &mut kernel, &whole, &part(0)), OWN);
    assert!(kernel.choice().rewritten().is_none());
    assert_has(&kernel.choice().reason(), &["rewritten kernel is not used", "overlap"]);

    assert_eq!(run(&host, &mut kernel, &part(N), &part(0)), REWRITTEN);
    assert!(kernel.choice().rewritten().is_some());
}

#[test]
fn a_scalar_reaches_the_rewritten_kernel_only_if_that_was_checked_with_it() {
    let (host, mut profile) = (Host::new(), profile());
    profile["rewritten_winners"][0]["winner"]["coverage"]["scalars"]["gain"] = "same_sign".into();
    let mut kernel = prepared(&host, &profile);
    for (gain, expected) in [(5f32, 115.0), (-5.0, -15.0), (1.0, 103.0)] {
        kernel.set_scalar("gain", gain).unwrap();
        assert_eq!(run_apart(&host, &mut kernel), expected, "{}", kernel.choice().reason());
    }
}

#[test]
fn the_own_source_runs_if_the_driver_refuses_to_build_or_launch_the_rewritten_one() {
    let host = Host::new();
    for fault in [1, 2] {
        let mut profile = profile();
        profile["rewritten_winners"][0]["winner"]["config"]["FAULT"] = fault.into();
        let mut kernel = prepared(&host, &profile);
        assert_eq!(run_apart(&host, &mut kernel), OWN);
        assert_has(&kernel.choice().reason(), &["rewritten kernel is not used", "refused"]);
    }
}

#[test]
fn a_rewritten_winner_is_served_only_within_its_own_range() {
    let (sandbox, mut profile) = (Sandbox::new(), profile());
    profile["winners"][0]["coverage"]["sizes"]["n"] = json!([256, 4096]);
    profile["rewritten_winners"][0]["winner"]["coverage"]["sizes"]["n"] = json!([512, 1024]);
    sandbox.write("marked.json", profile.to_string());
    let best = |n| sandbox.best(&format!("--profile marked.json --size n={n}"));
    let [inside, outside] = [512, 2048].map(best);
    assert_eq!(inside["rewritten"]["config"], json!({ "EACH": 1, "FAULT": 0 }));
    assert_eq!(inside["rewritten"]["time_ns"], Value::Null);
    assert_eq!((&outside["match"], &outside["rewritten"]), (&json!("nearby_size"), &Value::Null));
}

#[test]
fn a_damaged_rewritten_winner_is_refused_with_the_cause() {
    let damages = [
        (
            "/rewritten_specs/0/source/5",
            json!("// edited"),
            "rewritten spec or source has been edited",
        ),
        ("/rewritten_winners/0/spec", json!(1), "not in `rewritten_specs`"),
        ("/rewritten_winners/0/winner/config", json!({}), "does not have this spec's parameters"),
        ("/rewritten_winners/0/winner/problem/size/n", json!(8), "no winner of the kernel's own"),
    ];
    for (place, value, cause) in damages {
        let mut profile = profile();
        *profile.pointer_mut(place).unwrap() = value;
        assert_has(&Profile::from_json(&profile.to_string()).unwrap_err().to_string(), &[cause]);
    }
}

#[test]
fn imports_and_merges_keep_a_rewritten_winner_as_it_was_measured() {
    let sandbox = imported();
    sandbox.run("import store/store.db --db merged.db").exits(0);
    for store in ["store/store.db", "merged.db"] {
        let exported = sandbox.run(&format!("export marked --db {store} -o -")).exits(0).json();
        assert_eq!(exported, profile(), "{store}");
    }
    let own = sandbox.run("kernels --json").list("kernels");
    assert_eq!(own.iter().filter(|kernel| kernel["built_in"] == false).count(), 1);
}

#[test]
fn a_spec_that_forbids_a_stored_rewrite_is_not_served_it_and_keeps_the_old_version() {
    let sandbox = imported();
    assert_eq!(sandbox.best("marked.toml")["rewritten"]["reorders_sums"], true);
    for (from, to) in [("rewrite = true", "rewrite = \"exact\""), ("\"exact\"", "false")] {
        sandbox.edit("marked.toml", from, to);
        assert_eq!(sandbox.best("marked.toml")["rewritten"], Value::Null, "{to}");
        assert_eq!(sandbox.best("marked.toml --profile marked.json")["rewritten"], Value::Null);
        assert_eq!(sandbox.run("export marked.toml -o -").exits(0).json()["version"], 1);
    }
}

#[test]
fn config_and_defines_are_about_the_own_source_and_the_report_shows_both() {
    let sandbox = imported();
    assert_eq!(sandbox.best("marked")["config"], json!({}));
    let defines = sandbox.run("best marked --defines");
    defines.exits(0).says(&["for your own source"]);
    assert_has(&defines.stdout, &["-DMARK=0"]);
    for command in ["best marked", "report -o -"] {
        let parts = ["rewriting added 3.00x", "it adds a mark", "another order", "are apart"];
        assert_has(&sandbox.run(command).exits(0).stdout, &parts);
    }
}

#[test]
fn exported_source_states_its_launches_for_any_size_and_replaces_no_other_source() {
    let sandbox = imported();
    let text = sandbox.run("export marked --format source -o -").exits(0).stdout.clone();
    let comment = "\
//   float between[2 * (n + 1)]: scratch, which needs no content
//   float gain = 2.0
//
// Build it with no options, and enqueue, each after the one before:
//   multiply(x, between, gain)
//     global size {1024}, from {round_up(n, 4)}
//     local size  {4}
//   mark(between, y)
//     global size {1024}, from {n}
//     local size  NULL
";
    assert_has(&text, &[comment, "//   - it adds a mark", "//   - `x` and `y` are apart"]);
    for _ in 0..2 {
        sandbox.run("export marked --format source -o fast.cl").exits(0);
    }
    sandbox.run("export marked --format source -o marked.cl").exits(2).says(&["not overwritten"]);

    sandbox.edit("marked.toml", "rewrite = true", "");
    let own = sandbox.run("export marked.toml --format source -o -").exits(0).stdout.clone();
    assert_has(&own, &["#define MARK 0", "//   multiply(x, y, gain)", "kernel void multiply("]);
}
