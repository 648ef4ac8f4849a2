//! Rust programs that were written against a release.

mod items;

use crate::common::{Ran, assert_has};
use crate::release::{ROOT, Release, deps, entries, releases};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Cargo may have left several builds of opencl3. No type of it crosses cltune's interface, so any
/// by this compiler will do.
fn latest_opencl3() -> PathBuf {
    let is_build = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libopencl3-") && name.ends_with(".rlib")
    };
    let builds = entries(&deps()).into_iter().filter(is_build);
    builds.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

/// Builds a released example against today's crate, and gives what it prints.
fn run_example(release: &Release, name: &str, n: &str) -> String {
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.args(["--edition=2024", "--cap-lints=allow", "-Cstrip=debuginfo", "-L"]).arg(deps());
    rustc.arg(format!("--extern=cltune={}", deps().join("libcltune.rlib").display()));
    rustc.arg(format!("--extern=opencl3={}", latest_opencl3().display()));
    rustc.arg(release.path(&format!("examples/{name}.rs"))).arg("-o").arg(release.path(name));
    Ran::of(&mut rustc).exits(0);
    Ran::of(release.program(release.path(name)).arg(n)).exits(0).stdout.clone()
}

#[test]
fn the_released_example_runs_the_winner_of_its_embedded_profile() {
    for release in releases() {
        let (n, config) = release.sum_winner();
        release.move_profile_here("profiles/sum.json");
        release.write("tuning-profiles/sum.json", release.text("profiles/sum.json"));
        assert_has(&run_example(&release, "embedded_profile", &n), &[&config, "agrees"]);
    }
}

#[test]
fn the_released_example_runs_the_winner_of_the_released_store() {
    for release in releases() {
        let (n, config) = release.sum_winner();
        release.move_store_here();
        let printed = run_example(&release, "sum_from_store", &n);
        assert_has(&printed, &[&config, "match:  exact", "agrees"]);
    }
}

#[test]
fn every_released_feature_exists_and_enables_what_it_did() {
    fn enables(features: &Value, feature: &str, other: &str) -> bool {
        let mut direct = features[feature].as_array().into_iter().flatten();
        feature == other || direct.any(|next| enables(features, next.as_str().unwrap(), other))
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(ROOT).args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let packages = Ran::of(&mut cargo).list("packages");
    let today = &packages.iter().find(|package| package["name"] == "cltune").unwrap()["features"];
    for release in releases() {
        for (feature, enabled) in release.json("features.json").as_object().unwrap() {
            assert!(today[feature].is_array(), "the feature `{feature}` is gone");
            for other in enabled.as_array().unwrap().iter().filter_map(Value::as_str) {
                assert!(enables(today, feature, other), "`{feature}` no longer enables `{other}`");
            }
        }
    }
}
