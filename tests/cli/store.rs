//! What the store serves, what it refuses, and what it leaves alone.

use crate::common::{Ran, Sandbox, assert_has};
use crate::fixtures::{twice, vast, way};
use rusqlite::Connection;
use serde_json::Value;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::time::SystemTime;

/// `twice`, swept, with RIGHT as its winner.
fn swept() -> Sandbox {
    let sandbox = twice(&["SLOW", "RIGHT"]);
    assert_eq!(sandbox.sweep("twice.toml")["config"]["WAY"], way("RIGHT"));
    sandbox
}

/// The store's folder and all in it. A file that came and went shows in the folder's time.
fn snapshot(sandbox: &Sandbox) -> Vec<(PathBuf, SystemTime, Option<Vec<u8>>)> {
    let folder = sandbox.path("store");
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let describe = |path: PathBuf| {
        (path.clone(), path.metadata().unwrap().modified().unwrap(), fs::read(path).ok())
    };
    files.chain([folder]).map(describe).collect()
}

fn execute(sandbox: &Sandbox, sql: &str) {
    fs::create_dir_all(sandbox.path("store")).unwrap();
    Connection::open(sandbox.store()).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn reading_works_on_a_read_only_store_and_changes_nothing() {
    let sandbox = swept();
    let permit = |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    permit(sandbox.store(), 0o444);
    permit(sandbox.path("store"), 0o555);
    let before = snapshot(&sandbox);
    assert_eq!(sandbox.best("twice")["match"], "exact");
    assert_eq!(sandbox.trials("twice").len(), 2);
    sandbox.run("kernels").exits(0);
    assert!(before == snapshot(&sandbox));
    permit(sandbox.path("store"), 0o755);
}

#[test]
fn reading_makes_no_store() {
    let sandbox = twice(&["RIGHT"]);
    for (command, status) in [
        ("kernels", 0),
        ("best sum", 0),
        ("best --size n=10000", 1),
        ("trials sum", 1),
        ("check twice.toml", 0),
    ] {
        sandbox.run(command).exits(status);
    }
    assert!(!sandbox.path("store").exists());
}

#[test]
fn a_file_that_is_not_this_releases_store_is_refused_and_untouched() {
    let [text, foreign] = [(); 2].map(|()| twice(&["RIGHT"]));
    text.write("store/store.db", "a shopping list\n".repeat(100));
    execute(&foreign, "CREATE TABLE songs (title)");
    let newer = swept();
    execute(&newer, "PRAGMA user_version = 999");
    for (sandbox, cause) in
        [(text, "not a SQLite database"), (foreign, "another program"), (newer, "newer")]
    {
        let before = snapshot(&sandbox);
        for command in ["sweep twice.toml", "best twice.toml", "trials twice.toml", "kernels"] {
            sandbox.run(command).exits(2).says(&[sandbox.store().to_str().unwrap(), cause]);
        }
        assert!(before == snapshot(&sandbox), "{cause}");
    }
}

#[test]
fn a_full_disk_is_named_and_what_was_stored_is_safe() {
    let sandbox = vast();
    sandbox.sweep("twice.toml --evals 1");
    // The limit is on every file, so the store must be larger than any of the driver's.
    execute(&sandbox, "CREATE TABLE ballast AS SELECT zeroblob(4000000)");
    let size = sandbox.store().metadata().unwrap().len();
    let limit = libc::rlimit { rlim_cur: size, rlim_max: size };
    let mut sweep = sandbox.sweep_command("twice.toml --strategy exhaustive --verbose");
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe {
        sweep.pre_exec(move || match libc::setrlimit(libc::RLIMIT_FSIZE, &limit) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    };
    let ran = Ran::of(&mut sweep);
    ran.exits(2).says(&[sandbox.store().to_str().unwrap(), "disk"]);
    assert_eq!(sandbox.trials("twice").len(), 2 + ran.stderr.matches("trial: ").count());
    assert_eq!(sandbox.best("twice")["match"], "exact");
}

#[test]
fn a_change_to_what_runs_hides_the_old_results_until_it_is_undone() {
    let sandbox = swept();
    for (file, from, to) in [
        ("twice.cl", "2 * x[i]", "x[i] + x[i]"),
        ("ways.h", "RIGHT", "RIGHT = 0"),
        ("twice.toml", "options = []", "options = [\"-cl-mad-enable\"]"),
        ("twice.toml", "local = [16]", "local = [8]"),
    ] {
        sandbox.edit(file, from, to);
        assert_eq!(sandbox.best("twice.toml")["match"], "baseline", "{to}");
        assert_eq!(sandbox.best("twice")["match"], "exact", "a name means the latest swept");
        sandbox.edit(file, to, from);
    }
    assert_eq!(sandbox.best("twice.toml")["match"], "exact");
}

#[test]
fn a_spec_that_is_refused_does_not_take_over_its_name() {
    let sandbox = swept();
    sandbox.edit("twice.toml", ", { u32 = \"WAY\" }", "");
    sandbox.try_sweep("twice.toml").exits(2);
    assert_eq!(sandbox.best("twice")["match"], "exact");
}

#[test]
fn a_value_added_to_a_list_is_all_that_is_tried_and_then_it_races() {
    let sandbox = twice(&["SLOW"]);
    sandbox.sweep("twice.toml");
    sandbox.edit("twice.toml", "WAY = [1]", "WAY = [1, 0]");
    let result = sandbox.sweep("twice.toml");
    assert_eq!((&result["new_trials"], &result["raced"]), (&1.into(), &true.into()));
    assert_eq!(sandbox.best("twice")["config"]["WAY"], way("RIGHT"));
}

#[test]
fn after_a_driver_change_the_old_winner_is_served_as_such_and_tried_first() {
    let sandbox = swept();
    execute(
        &sandbox,
        "UPDATE devices SET driver = '0.1', fields = json_set(fields, '$.driver', '0.1')",
    );
    let served = sandbox.best("twice");
    assert_eq!(served["match"], "other_driver");
    assert_eq!(served["config"]["WAY"], way("RIGHT"));
    assert_eq!(served["time_ns"], Value::Null);
    assert_eq!(sandbox.best("twice --accept exact")["match"], "baseline");

    sandbox.edit("twice.toml", "PAD = [0]", "PAD = \"range(1000)\"");
    assert_eq!(sandbox.sweep("twice.toml --evals 1 --seed 1")["config"], served["config"]);
    assert_eq!(sandbox.best("twice")["match"], "exact");
}

#[test]
fn a_winner_is_served_for_nearby_sizes_but_not_for_far_ones() {
    let sandbox = swept();
    let near = sandbox.best("twice --size n=5000");
    assert_eq!(near["match"], "nearby_size");
    assert_eq!(near["config"]["WAY"], way("RIGHT"));
    let far = sandbox.best("twice --size n=16M");
    assert_eq!(far["match"], "baseline");
    assert_eq!(far["config"]["WAY"], way("SLOW"));
    assert_has(far["reason"].as_str().unwrap(), &["n=4096", "away"]);
}

#[test]
fn a_winner_is_not_served_where_it_breaks_a_constraint() {
    let sandbox = twice(&["SLOW", "NO_TAIL"]);
    let constraint = format!("constraints = [\"WAY != {} or n % 4 == 0\"]", way("NO_TAIL"));
    sandbox.edit("twice.toml", "constraints = []", &constraint);
    sandbox.sweep("twice.toml --size n=128");
    assert_eq!(sandbox.best("twice --size n=124")["config"]["WAY"], way("NO_TAIL"));
    assert_eq!(sandbox.best("twice --size n=126")["config"]["WAY"], way("SLOW"));
}

#[test]
fn the_store_is_named_by_the_option_then_the_variable_then_the_data_folder() {
    let sandbox = twice(&["RIGHT"]);
    sandbox.sweep("twice.toml --db named.db");
    assert!(sandbox.path("named.db").exists() && !sandbox.store().exists());
    let mut sweep = sandbox.sweep_command("twice.toml");
    Ran::of(sweep.env_remove("CLTUNE_DB").env("XDG_DATA_HOME", sandbox.path("data"))).exits(0);
    assert!(sandbox.path("data/cltune/store.db").exists());
}
