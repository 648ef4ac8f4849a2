//! Tests against real SQLite files. This file has the fixtures.

mod files;
mod merging;
mod rows;
mod upgrades;

use super::*;
use crate::profile::coverage::Coverage;
use crate::profile::winner::{Clock, Evidence, Verdict, Winner};
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::expr::Value;
use crate::spec::problem::Problem;
use crate::spec::tests::{assert_says, with_space};
use crate::trial::race::{Finalist, Lineup, Race};
use crate::trial::{Timing, Trial};
use tempfile::TempDir;

fn spec() -> Arc<Spec> {
    with_space(&[], "A = [1, 2]")
}

fn device() -> Device {
    Device::simulated("Bob's \"GPU\"; DROP TABLE trials", "1.0")
}

fn problem(n: u64) -> Problem {
    spec().complete(&Problem::new().size("n", n)).unwrap()
}

fn config(value: impl Into<Value>) -> Config {
    Config::new([("A".into(), value.into())])
}

fn timed(value: i64) -> Trial {
    Trial { config: config(value), result: Ok(Timing { samples_ns: vec![5], estimate_ns: 5 }) }
}

fn race(winner: Config, problem: Problem) -> Race {
    let evidence = Evidence {
        verdict: Verdict::Confident,
        confidence: 0.95,
        tolerance: 0.02,
        margin: Some(0.01),
        time_ns: 5,
        time_ci_ns: Some([4, 6]),
        speedup: Some(2.0),
        speedup_ci: Some([1.9, 2.1]),
        tried: 2,
        valid_configs: u64::MAX,
        valid_configs_estimated: true,
        clock: Clock::Device,
        baseline_in_doubt: false,
        measured_at: String::new(),
    };
    let finalist = Finalist { config: winner.clone(), samples_ns: vec![4, 6] };
    let Device { id, driver, .. } = device();
    let coverage = Coverage::only(&problem);
    Race {
        lineup: Lineup {
            baseline: None,
            contenders: vec![winner.clone()],
            finalists: vec![finalist],
            range_limits: Vec::new(),
        },
        winner: Winner {
            device: id,
            driver,
            problem,
            config: winner,
            coverage,
            evidence,
            rewritten: None,
        },
    }
}

/// A path at which there is no file yet, and the folder that keeps it.
fn new_path() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("störe #1?.db");
    (folder, path)
}

fn begin(path: &Path) -> (Store, SweepKey) {
    let store = Store::open_to_write(path).unwrap();
    // Waiting for the disk would take most of the tests' time.
    store.connection.pragma_update(None, "synchronous", "OFF").unwrap();
    let sweep = store.begin_sweep(&spec(), &device(), &problem(1)).unwrap();
    (store, sweep)
}

fn rows_in(store: &Store, table: &str) -> usize {
    store.query(&format!("SELECT 1 FROM {table}"), [], |_| Ok(())).unwrap().len()
}
