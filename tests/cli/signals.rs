//! However a sweep is ended, it leaves no worker and loses no trial that it has reported.

use crate::common::Sandbox;
use crate::fixtures::{assert_way, padded, twice, way};
use crate::running::{Running, wait_until, workers};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use std::collections::BTreeSet;
use std::time::Duration;

#[test]
fn a_signal_during_a_hang_leaves_no_worker_and_blames_no_config() {
    for (signal, status) in
        [(libc::SIGINT, Some(130)), (libc::SIGTERM, Some(130)), (libc::SIGKILL, None)]
    {
        let sandbox = twice(&["RIGHT", "HANGS"]);
        let mut sweep = Running::start(&mut sandbox.sweep_command("twice.toml --timeout 1h"));
        sweep.wait_for_trials(1);
        std::thread::sleep(Duration::from_millis(200));
        assert!(!workers(&sandbox).is_empty());
        sweep.signal(signal);
        assert_eq!(sweep.finish(), status, "{:#?}", sweep.said);
        wait_until("no worker is left", || workers(&sandbox).is_empty());
        let trials = sandbox.trials("twice");
        assert_eq!(trials.len(), 1);
        assert_way(&trials, "RIGHT", "ok", &[]);
    }
}

#[test]
fn the_same_command_resumes_after_an_interruption() {
    let sandbox = twice(&["SLOW"]);
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = \"range(30)\"");
    let arguments = "twice.toml --strategy exhaustive";
    let mut sweep = Running::start(&mut sandbox.sweep_command(arguments));
    sweep.wait_for_trials(3);
    sweep.signal(libc::SIGINT);
    assert_eq!(sweep.finish(), Some(130));
    let kept = sandbox.trials("twice").len();
    let resumed = sandbox.sweep(arguments);
    assert_eq!(resumed["tried"], 30);
    assert_eq!(resumed["new_trials"], 30 - kept);
}

/// Sweeps a problem of its own again and again, and kills each sweep.
fn kill_repeatedly(sandbox: &Sandbox, writer: u64, kills: usize) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(writer);
    let problem = format!("twice.toml --size n={}", 64 + writer);
    // With lock files of its own, it writes while the others do.
    let locks = tempfile::tempdir_in(sandbox.root()).unwrap();
    let mut reported = BTreeSet::new();
    for kill in 0..kills {
        let mut command = sandbox.sweep_command(&format!("{problem} --evals 1e5 --seed 1"));
        let mut sweep = Running::start(command.env("TMPDIR", locks.path()));
        // Every third falls in the start-up, where the store is made, and the rest among commits.
        let (trials, longest) = if kill % 3 == 0 { (0, 300_000) } else { (1, 30_000) };
        sweep.wait_for_trials(trials);
        std::thread::sleep(Duration::from_micros(rng.random_range(0..longest)));
        sweep.signal(libc::SIGKILL);
        assert_eq!(sweep.finish(), None, "{:#?}", sweep.said);

        let prefix = format!("trial: WAY={} PAD=", way("RIGHT"));
        for line in &sweep.said {
            let pad = line.strip_prefix(&prefix).and_then(|rest| rest.split_once(": ok"));
            let pad: u64 = pad.expect(line).0.parse().unwrap();
            assert!(reported.insert(pad), "PAD={pad} was tried twice");
        }
        let listed = sandbox.run(&format!("trials --json {problem}")).json();
        let stored = listed["trials"].as_array().unwrap().iter();
        let stored = stored.map(|trial| trial["config"]["PAD"].as_u64().unwrap()).collect();
        assert!(reported.is_subset(&stored), "{reported:?} against {stored:?}");
    }
}

#[test]
fn writers_that_are_killed_at_random_lose_nothing_and_repeat_nothing() {
    let sandbox = &padded(2000);
    std::thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || kill_repeatedly(sandbox, writer, 13));
        }
    });
    wait_until("no worker is left", || workers(sandbox).is_empty());
    let store = rusqlite::Connection::open(sandbox.store()).unwrap();
    let ask = |sql| store.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap();
    assert_eq!(ask("PRAGMA integrity_check"), "ok");
    let repeats = "SELECT json_group_array(config) FROM
        (SELECT config FROM trials GROUP BY sweep, config HAVING count(*) > 1)";
    assert_eq!(ask(repeats), "[]");
}
