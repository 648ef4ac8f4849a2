//! What is timed, and what is done about clocks and neighbours.

use crate::common::Ran;
use crate::fixtures::{faulty_driver, padded, twice, vast, way};
use crate::running::Running;
use std::time::{Duration, Instant};

#[test]
fn the_time_covers_every_pass() {
    // PAD=0 adds a slow pass between two quick ones.
    let sandbox = twice(&["RIGHT"]);
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = [0, 1]");
    let spec = std::fs::read_to_string(sandbox.path("twice.toml")).unwrap();
    let quick = &spec[spec.find("[[launch]]").unwrap()..];
    let slow = quick.replace("\"WAY\"", &way("SLOW").to_string());
    sandbox.write("twice.toml", format!("{spec}{slow}when = \"PAD == 0\"\n{quick}"));
    let result = sandbox.sweep("twice.toml");
    assert_eq!(result["config"]["PAD"], 1);
    assert!(result["speedup"].as_f64().unwrap() > 2.0, "{result:#}");
}

#[test]
fn a_parameter_that_is_ignored_rarely_displaces_the_baseline() {
    let sizes = "--size n=64 --size n=65 --size n=66";
    let ran = padded(4).try_sweep(&format!("twice.toml {sizes} --confidence 99.9%"));
    let results = ran.list("results");
    let kept = results.iter().filter(|result| result["config"]["PAD"] == 0).count();
    assert!(kept >= 2, "{results:#?}");
}

#[test]
fn a_config_that_is_far_slower_is_dropped_after_a_run_or_two() {
    let sandbox = twice(&["RIGHT", "SLOW"]);
    sandbox.edit("twice.cl", "dawdle(5000000)", "dawdle(100000000)");
    sandbox.sweep("twice.toml --size n=16");
    let slowest = sandbox.trials("twice").pop().unwrap();
    assert_eq!(slowest["config"]["WAY"], way("SLOW"));
    assert!(slowest["samples_ns"].as_array().unwrap().len() <= 2, "{slowest:#}");
}

#[test]
fn event_times_that_are_too_short_or_zero_give_way_to_the_hosts_clock() {
    for divisor in [40, u64::MAX] {
        let sandbox = twice(&["SLOW", "RIGHT"]);
        let mut sweep = sandbox.sweep_command("twice.toml");
        sweep.env("OPENCL_DYLIB_PATH", faulty_driver(&sandbox));
        let result = Ran::of(sweep.env("CLOCK_DIVISOR", divisor.to_string())).result();
        assert_eq!(result["config"]["WAY"], way("RIGHT"));
        assert_eq!(sandbox.best("twice")["clock"], "host");
    }
}

#[test]
fn two_sweeps_take_turns_and_waiting_is_not_counted() {
    let sandbox = vast();
    let mut first = Running::start(&mut sandbox.sweep_command("twice.toml --evals 1e5"));
    first.wait_for_trials(1);
    // Stopped, it keeps its turn for as long as the test likes.
    first.signal(libc::SIGSTOP);
    let (started, held) = (Instant::now(), Duration::from_secs(2));
    let mut second = Running::start(&mut sandbox.sweep_command("twice.toml --size n=64 --evals 1"));
    second.wait_for("take turns");
    std::thread::sleep(held);
    assert_eq!(second.said.len(), 1, "{:#?}", second.said);

    first.signal(libc::SIGCONT);
    first.wait_for("take turns");
    drop(first);
    assert_eq!(second.finish(), Some(0));
    let printed: serde_json::Value =
        serde_json::from_reader(second.child.stdout.take().unwrap()).unwrap();
    let counted = Duration::from_nanos(printed["results"][0]["elapsed_ns"].as_u64().unwrap());
    assert!(counted + held < started.elapsed(), "{counted:?}");
}
