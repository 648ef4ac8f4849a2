//! A store that a release wrote.

use crate::common::assert_has;
use crate::compare::{Rule, assert_keeps};
use crate::release::{Release, entries, releases};
use rusqlite::types::ValueRef;
use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The commands that show the store, and write nothing beside it.
const SHOWING: [&str; 4] = ["trials", "best", "export", "report"];

/// Every released column. Rows are ordered by their natural keys, since a merge gives new `key`s.
const TABLES: [&str; 7] = [
    "SELECT name, hash, bundle, swept_at FROM specs ORDER BY 1, 2",
    "SELECT id, driver, fields FROM devices ORDER BY 1, 2",
    "SELECT hash, id, driver, problem FROM sweeps JOIN devices ON devices.key = device
     ORDER BY 1, 2, 3, 4",
    "SELECT trials.measured_at, hash, problem, config, outcome, detail AS log, samples_ns,
            estimate_ns, clock, limit_name, limit_ns, origin, is_fresh
     FROM trials JOIN sweeps ON key = sweep ORDER BY 1, 2, 3, 4",
    "SELECT races.measured_at, hash, problem, winner, any_size, evidence, field
     FROM races JOIN sweeps ON key = sweep ORDER BY 1, 2, 3, 4",
    "SELECT hash, problem, count, number, is_finished FROM shards JOIN sweeps ON key = sweep
     ORDER BY 1, 2, 3, 4",
    "SELECT measured_at, id, ceilings.fields FROM ceilings JOIN devices ON key = device
     ORDER BY 1, 2",
];

/// One object for each row. Text that is JSON is parsed, so that it may gain fields.
fn rows(store: &Path, sql: &str) -> Vec<Value> {
    let connection = rusqlite::Connection::open(store).unwrap();
    let mut query = connection.prepare(sql).unwrap();
    let names: Vec<String> = query.column_names().map(String::from).collect();
    let cell = |value: ValueRef| match value.as_str() {
        Ok(text) if text.starts_with(['{', '[']) => serde_json::from_str(text).unwrap(),
        Ok(text) => text.into(),
        Err(_) => Value::from(value.as_i64_or_null().unwrap()),
    };
    let object = |row: &rusqlite::Row| {
        Ok(names.iter().map(|name| (name, cell(row.get_ref_unwrap(name.as_str())))).collect())
    };
    query.query_map([], object).unwrap().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_whole(release: &Release, original: &Path) {
    for sql in TABLES {
        let (released, today) = (rows(original, sql), rows(&release.store(), sql));
        assert!(!released.is_empty(), "{sql}");
        assert_keeps(sql, &released.into(), &today.into(), Rule::SameValue);
    }
    release.assert_reads_as_released(&SHOWING);
}

#[test]
fn a_read_only_store_opens_whole_and_keeps_its_bytes() {
    for release in releases() {
        let (store, folder) = (release.store(), release.path("store"));
        let set_mode = |path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode));
        let before = fs::read(&store).unwrap();
        set_mode(&store, 0o444).unwrap();
        set_mode(&folder, 0o555).unwrap();

        release.assert_reads_as_released(&SHOWING);
        cltune::Profile::from_store(&store, "scale").unwrap();
        release.run("import store/store.db --db new.db").exits(0);

        set_mode(&folder, 0o755).unwrap();
        // Root may write whatever the mode says, so the bytes are the proof.
        assert!(fs::read(&store).unwrap() == before, "reading changed the store");
        assert_eq!(entries(&folder), [store]);
    }
}

#[test]
fn a_store_that_is_opened_to_write_keeps_every_row() {
    for release in releases() {
        // It has all of this profile already.
        let imported = release.run("import profiles/transpose.json --json").list("imported");
        assert_eq!(imported[0]["new_winners"], 0);
        assert_whole(&release, &release.path("store.db"));
    }
}

#[test]
fn a_store_that_is_imported_arrives_with_every_row() {
    for release in releases() {
        fs::rename(release.store(), release.path("theirs.db")).unwrap();
        release.run("import theirs.db").exits(0);
        assert_whole(&release, &release.path("store.db"));
    }
}

#[test]
fn a_report_draws_the_stored_ceilings() {
    for release in releases() {
        let without = release.path("store.db");
        let deleted =
            rusqlite::Connection::open(&without).unwrap().execute("DELETE FROM ceilings", []);
        assert_eq!(deleted, Ok(1));
        let ceilings = rows(&release.store(), "SELECT fields FROM ceilings").remove(0);
        let rate = ceilings["fields"]["memory_gb_per_s"].as_f64().unwrap();
        let decimals = if rate < 10.0 { 2 } else { usize::from(rate < 100.0) };
        let label = format!("{rate:.decimals$} GB/s");
        assert_has(&release.run("report scale -o -").exits(0).stdout, &[&label]);
        assert!(!release.run("report scale -o - --db store.db").exits(0).stdout.contains(&label));
    }
}

#[test]
fn a_sweep_goes_on_from_the_stored_trials_and_keeps_them() {
    const TRIALS: &str =
        "SELECT measured_at, config, outcome, samples_ns FROM trials ORDER BY 1, 2";
    for release in releases() {
        release.move_store_here();
        let before = rows(&release.store(), TRIALS);
        let stored = release.trials("scale --type REAL=f32").len();
        release.edit("specs/scale.toml", "LOCAL = [16, ", "LOCAL = [16, 32, ");
        // The limit is the one under which a config timed out.
        let result = release.sweep("specs/scale.toml --strategy exhaustive --timeout 1s");
        assert_eq!((&result["new_trials"], &result["tried"]), (&1.into(), &(stored + 1).into()));
        assert_eq!(result["config"]["WAY"], 0);
        assert_eq!(release.best("scale --type REAL=f32 --size n=4096")["config"], result["config"]);
        assert_eq!(rows(&release.store(), TRIALS)[..before.len()], before);
    }
}

#[test]
fn the_shards_that_a_release_left_can_be_finished_and_raced() {
    const PROBLEM: &str = "specs/transpose.toml --size rows=400,columns=700";
    for release in releases() {
        release.move_store_here();
        release.run("import store/store.db --db merged.db --all-shards").exits(1);
        // The unfinished shard has tried its one config, and the missing one has not.
        assert_eq!(release.sweep(&format!("{PROBLEM} --shard 1/3"))["new_trials"], 0);
        assert_eq!(release.sweep(&format!("{PROBLEM} --shard 2/3"))["new_trials"], 1);
        release.run("import store/store.db --db merged.db --all-shards").exits(0);
        let result = release.sweep(&format!("{PROBLEM} --db merged.db --evals 0"));
        assert_eq!((&result["tried"], &result["raced"]), (&3.into(), &true.into()));
    }
}
