//! Sweeps one way of a kernel, and judges what the loader then serves against answers that the host
//! computes. It knows only the `cltune` command and the loader's public interface.

mod answers;
mod data;
mod finding;
mod grid;
mod run;
mod spec;
mod subjects;

pub use finding::{Fate, Finding};
pub use subjects::{SUBJECTS, Subject, Way};

use crate::common::{Ran, Sandbox};
use crate::host::Host;
use cltune::{Device, Profile};
use grid::Point;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Noise can cost a way its race, however wide its lead, so it gets this many sweeps.
const MOST_SWEEPS: usize = 3;
/// A fault is deterministic if a case that it got wrong goes wrong this many more times.
const REPEATS: usize = 5;
/// The first sweep of a kernel pays for the builds, which the later ones find in PoCL's cache.
const FIRST_BUDGET: &str = "2m";

pub struct Tuner {
    pub command: PathBuf,
    pub budget: String,
}

pub struct Judge<'a> {
    subject: &'static Subject,
    tuner: &'a Tuner,
    host: Host,
    /// Any profile of the kernel: the lists of parameters are no part of a spec's hash.
    exported: Value,
    grid: Vec<Point>,
}

struct Swept {
    /// Why the way's trial failed.
    rejection: Option<String>,
    has_won: bool,
    /// `None` if there is nothing to export.
    profile: Option<Value>,
}

impl<'a> Judge<'a> {
    pub fn new(subject: &'static Subject, tuner: &'a Tuner) -> Judge<'a> {
        let first = sweep(subject, tuner, subjects::OTHER_GROUPS, FIRST_BUDGET);
        let exported = first.profile.expect("the right kernel has a winner");
        let host = Host::new();
        let baseline = forced(&exported, subjects::BASELINE);
        // SAFETY: the host's device is a valid handle.
        let device = unsafe { Device::from_handle(host.device) }.unwrap();
        let grid = grid::points(subject, &baseline, &device);
        let tally = run::grid(&host, &host.loader(&baseline), &grid, run::Baseline::Run);
        if let Some(wrong) = tally.first_wrong() {
            panic!("the baseline of {} and the host disagree: {wrong}", subject.name);
        }
        Judge { subject, tuner, host, exported, grid }
    }

    pub fn judge(&self, way: Way) -> Finding {
        let Judge { subject, tuner, host, grid, .. } = self;
        let loader = host.loader(&forced(&self.exported, way.number));
        let direct = run::grid(host, &loader, grid, run::Baseline::Run);
        if let Some(wrong) = direct.first_wrong().filter(|_| way.is_right()) {
            panic!("{} {} is not right: {wrong}", subject.name, way.name);
        }

        let mut swept = sweep(subject, tuner, way.number, &tuner.budget);
        for _ in 1..MOST_SWEEPS {
            if !swept.has_won && swept.rejection.is_none() {
                swept = sweep(subject, tuner, way.number, &tuner.budget);
            }
        }

        let (mut served, mut is_deterministic) = Default::default();
        if let Some(profile) = swept.profile {
            let loader = host.loader(&Profile::from_json(&profile.to_string()).unwrap());
            served = run::grid(host, &loader, grid, run::Baseline::Skip);
            is_deterministic = served.first_wrong().is_some_and(|wrong| {
                let again =
                    || run::grid(host, &loader, &grid[wrong.point..][..1], run::Baseline::Run);
                (0..REPEATS).all(|_| again().wrong.iter().any(|other| other.case == wrong.case))
            });
        }
        let rejection = swept.rejection;
        Finding { kernel: subject.name, way, rejection, direct, served, is_deterministic }
    }
}

/// Sweeps the baseline and one other way, in a store of their own.
fn sweep(subject: &Subject, tuner: &Tuner, way: usize, budget: &str) -> Swept {
    let sandbox = Sandbox::new();
    subject.write(&sandbox, way);
    let run = |arguments: &str| Ran::of(sandbox.program(&tuner.command).args(arguments.split(' ')));
    let swept = run(&format!("sweep spec.toml --json --tolerance 90% --budget {budget}"));
    assert!(matches!(swept.status, Some(0 | 1)), "{swept:#?}");

    let trials = run("trials spec.toml --json").list("trials");
    let failed = trials.iter().find(|one| one["config"]["WAY"] == way && one["outcome"] != "ok");
    let rejection = failed.map(|trial| {
        let [outcome, detail] = ["outcome", "detail"].map(|key| trial[key].as_str().unwrap_or(""));
        format!("{outcome}: {}", detail.lines().next().unwrap_or(""))
    });
    let exported = run("export spec.toml -o -");
    let profile = (exported.status != Some(1)).then(|| exported.exits(0).json());
    Swept { rejection, has_won: swept.json()["results"][0]["config"]["WAY"] == way, profile }
}

/// A profile that serves `way` for every problem: it has no winners, and that way as its baseline.
fn forced(exported: &Value, way: usize) -> Profile {
    let mut profile = json!({ "devices": [], "winners": [] });
    for key in ["format", "version", "kernel", "hash", "spec", "source", "data"] {
        profile[key] = exported[key].clone();
    }
    for line in profile["spec"].as_array_mut().unwrap() {
        *line = subjects::with_ways(line.as_str().unwrap(), &[way]).into();
    }
    Profile::from_json(&profile.to_string()).unwrap()
}
