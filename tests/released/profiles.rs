//! Profiles that a release exported.

use crate::compare::{Rule, assert_keeps};
use crate::keys::as_reported;
use crate::release::{Release, entries, releases};
use cltune::{Match, Problem, Profile};
use serde_json::{Value, json};

/// Each of `profiles/`, with its kernel's name.
fn exported(release: &Release) -> Vec<(String, Value)> {
    let read = |path: &std::path::PathBuf| release.json(path.to_str().unwrap());
    let named = |profile: Value| (profile["kernel"].as_str().unwrap().into(), profile);
    entries(&release.path("profiles")).iter().map(read).map(named).collect()
}

#[track_caller]
fn assert_serves_each_winner(profile: &Profile, released: &Value) {
    for winner in released["winners"].as_array().unwrap() {
        let is_its = |device: &&Value| {
            device["id"] == winner["device"] && device["driver"] == winner["driver"]
        };
        let device = released["devices"].as_array().unwrap().iter().find(is_its).unwrap();
        let problem: Problem = serde_json::from_value(winner["problem"].clone()).unwrap();
        let choice = profile.lookup(&as_reported(device), &problem).unwrap();
        let what = format!("{} {problem} on {}", profile.name(), winner["device"]);
        assert_eq!((choice.kind(), choice.is_shipped()), (Match::Exact, false), "{what}");
        assert_eq!(json!(choice.config()), winner["config"], "{what}");
        assert_keeps(&what, &winner["evidence"], &json!(choice.evidence()), Rule::SameValue);
    }
}

#[test]
fn a_released_profile_serves_each_winner_at_its_own_size() {
    for release in releases() {
        for path in entries(&release.path("profiles"))
            .iter()
            .chain(&entries(&release.path("tuning-profiles")))
        {
            let profile = Profile::from_file(path).unwrap();
            assert_serves_each_winner(&profile, &release.json(path.to_str().unwrap()));
        }
    }
}

#[test]
fn a_released_store_serves_each_winner_at_its_own_size() {
    for release in releases() {
        for (kernel, released) in exported(&release) {
            let profile = Profile::from_store(release.store(), &kernel).unwrap();
            assert_serves_each_winner(&profile, &released);
        }
    }
}

#[test]
fn a_released_store_exports_what_it_did() {
    for release in releases() {
        for (kernel, mut released) in exported(&release) {
            // A built-in spec's text may change in ways that keep its hash.
            if Profile::built_in(&kernel).is_ok() {
                released.as_object_mut().unwrap().remove("spec");
            }
            let today = release.run(&format!("export {kernel} -o -")).exits(0).json();
            assert_keeps(&kernel, &released, &today, Rule::SameValue);
        }
    }
}

#[test]
fn a_released_profile_is_imported_and_exported_over_itself_with_no_winner_lost() {
    for release in releases() {
        for (kernel, released) in exported(&release) {
            let file = format!("profiles/{kernel}.json");
            release.run(&format!("import {file} --db new.db")).exits(0);
            release.run(&format!("export {kernel} -o {file} --db new.db")).exits(0);
            assert_serves_each_winner(&Profile::from_file(release.path(&file)).unwrap(), &released);
        }
    }
}
