//! However a sweep is ended, it leaves no worker and loses no trial that it has reported.
//! No config is blamed for a signal from outside.

use crate::common::{Ran, Sandbox};
use crate::fixtures::{
    assert_trial, assert_way, faulty_driver, padded, twice, two_launch_sizes, vast, way,
};
use crate::running::{Running, wait_until, workers};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use std::collections::BTreeSet;
use std::process::Command;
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

#[test]
fn a_hang_up_ends_a_sweep_unless_it_runs_under_nohup() {
    let sandbox = vast();
    let mut command = sandbox.program("nohup");
    command.args([env!("CARGO_BIN_EXE_cltune"), "sweep", "twice.toml", "--evals=1e5"]);
    let mut sweep = Running::start(&mut command);
    sweep.wait_for_trials(1);
    sweep.signal(libc::SIGHUP);
    sweep.wait_for_trials(10);
    drop(sweep);

    let mut command = sandbox.program("env");
    command.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_cltune"), "sweep", "twice.toml"]);
    let mut sweep = Running::start(command.arg("--evals=1e5"));
    sweep.wait_for_trials(1);
    sweep.signal(libc::SIGHUP);
    assert_eq!(sweep.finish(), Some(130));
}

/// `faults` is as for the faulty driver. A config's first launch is checked, and its second timed.
fn sweep_with_faults(sandbox: &Sandbox, faults: &str) -> Command {
    let mut sweep = sandbox.sweep_command("k.toml --strategy exhaustive --timeout 1s");
    sweep.env("OPENCL_DYLIB_PATH", faulty_driver(sandbox)).env("FAULTS", faults);
    sweep
}

#[test]
fn a_worker_that_is_killed_gets_a_second_try_and_a_crash_or_a_hang_gets_none() {
    for (faults, outcome) in
        [("k", "ok"), (".k", "ok"), ("kk", "crashed"), ("a", "crashed"), (".h", "timed_out")]
    {
        let sandbox = two_launch_sizes();
        Ran::of(&mut sweep_with_faults(&sandbox, faults)).exits(0);
        assert_trial(&sandbox.trials("k"), ("ITEMS", 37), outcome, &[]);
        let launches = std::fs::read(sandbox.path("launches")).unwrap().len();
        assert_eq!(launches > faults.len(), outcome == "ok", "{faults}: {launches} launches");
    }
}

#[test]
fn time_for_which_a_worker_is_suspended_counts_neither_as_a_hang_nor_as_a_sample() {
    let (sandbox, pause) = (two_launch_sizes(), Duration::from_millis(1500));
    // The host's clock, unlike the events, sees a pause that comes before the kernel starts.
    let mut sweep = Running::start(sweep_with_faults(&sandbox, ".s").env("CLOCK_DIVISOR", "40"));
    let stopped = || {
        let state = |id| std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        workers(&sandbox).into_iter().find(|&id| state(id).contains(") T "))
    };
    wait_until("the worker stops", || stopped().is_some());
    std::thread::sleep(pause);
    // SAFETY: the process is this sweep's worker, which cannot end while it is stopped.
    unsafe { libc::kill(stopped().unwrap() as libc::pid_t, libc::SIGCONT) };
    assert_eq!(sweep.finish(), Some(0), "{:#?}", sweep.said);
    let trials = sandbox.trials("k");
    assert_trial(&trials, ("ITEMS", 37), "ok", &[]);
    let samples = trials.iter().flat_map(|trial| trial["samples_ns"].as_array().unwrap());
    let longest = samples.map(|sample| sample.as_u64().unwrap()).max().unwrap();
    assert!(Duration::from_nanos(longest) < pause, "{trials:#?}");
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
