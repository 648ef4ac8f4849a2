//! Pages written from made-up stores. `tests/cli/report.rs` opens real ones in a browser.

use super::{Kernel, write};
use crate::profile::winner::Winner;
use crate::spec::builtin;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::store::Store;
use crate::trial::ceilings::Ceilings;
use crate::trial::race::{Lineup, Race};
use crate::trial::{Failure, FailureKind, Timing, Trial};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// A sweep of `axpy`, which moves 12 bytes and does 2 operations for each element. Its trials
/// differ from the baseline, which is the winner, in `LOCAL` and `PER_ITEM`.
struct Sample {
    elements: u64,
    trials: Vec<([i64; 2], Result<u64, Failure>)>,
    race_ns: Option<u64>,
    /// GB/s and GFLOP/s.
    ceilings: Option<[f64; 2]>,
}

const PLAIN: Sample =
    Sample { elements: 1_000_000, trials: Vec::new(), race_ns: Some(240_000), ceilings: None };

impl Sample {
    fn kernel(self) -> Kernel {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_to_write(&folder.path().join("store.db")).unwrap();
        let spec = Arc::new(builtin::spec("axpy").unwrap().unwrap());
        let device = Device::simulated("simulated", "1");
        let problem = spec.complete(&Problem::new().size("n", self.elements)).unwrap();
        let baseline = Scope::new(&spec, &problem, Some(&device)).unwrap().baseline().unwrap();
        let key = store.begin_sweep(&spec, &device, &problem).unwrap();
        for (values, result) in self.trials {
            let kept = baseline.iter().map(|(name, value)| (name.to_string(), value.clone()));
            let changed =
                ["LOCAL", "PER_ITEM"].map(String::from).into_iter().zip(values.map(Into::into));
            let result = result.map(|time| Timing { samples_ns: vec![time], estimate_ns: time });
            let trial = Trial { config: Config::new(kept.chain(changed)), result };
            store.add_trial(key, &trial, &Default::default()).unwrap();
        }
        if let Some(time_ns) = self.race_ns {
            let mut winner = Winner::example(baseline, problem);
            winner.evidence.time_ns = time_ns;
            store.add_race(key, &spec, &mut Race { winner, lineup: Lineup::default() }).unwrap();
        }
        if let Some([memory_gb_per_s, f32_gflop_per_s]) = self.ceilings {
            let ceilings = Ceilings { memory_gb_per_s, f32_gflop_per_s, ..Ceilings::default() };
            store.add_ceilings(&device, &ceilings).unwrap();
        }
        Kernel::read(&store, spec.clone(), store.sweeps(&spec).unwrap()).unwrap()
    }

    fn page(self) -> String {
        write(&[], &[self.kernel()])
    }
}

#[track_caller]
fn assert_has(page: &str, parts: &[&str]) {
    let body = page.split_once("<body>").unwrap().1;
    for part in parts {
        assert!(body.contains(part), "`{part}` is not in:\n{body}");
    }
}

fn wrong(detail: &str) -> Result<u64, Failure> {
    Err(FailureKind::Wrong.because(detail))
}

#[test]
fn the_roofline_names_the_limit_and_the_share_of_it() {
    let page = |ceilings| Sample { ceilings: Some(ceilings), ..PLAIN }.page();
    assert_has(&page([100.0, 1000.0]), &["50% of what memory allows", "winner 8.33"]);
    assert_has(&page([100.0, 10.0]), &["83% of what arithmetic allows"]);
}

#[test]
fn a_point_above_the_roof_is_put_down_to_the_cache_only_if_its_data_fits() {
    let page = |elements| Sample { elements, ceilings: Some([1.0, 1000.0]), ..PLAIN }.page();
    assert_has(&page(40_000), &["200% of what memory", "fit in the device's cache of 4.19 MB"]);
    let large = page(4_000_000);
    assert_has(&large, &["above the roof", "may overstate the work"]);
    assert!(!large.contains("fit in the device's cache"));
}

#[test]
fn the_heat_map_tells_failed_cells_from_untried_ones() {
    let trials = vec![([64, 1], Ok(1000)), ([64, 4], Ok(3000)), ([256, 1], wrong("no"))];
    assert_has(
        &Sample { trials, ..PLAIN }.page(),
        &[
            "<g class=\"cell heat0\"><title>LOCAL=64 PER_ITEM=1\n",
            "<g class=\"cell heat5\"><title>LOCAL=64 PER_ITEM=4\n",
            "<g class=\"cell failed\"><title>LOCAL=256 PER_ITEM=1\n",
            "<g class=\"cell untried\"><title>LOCAL=256 PER_ITEM=4\n",
        ],
    );
}

#[test]
fn the_heat_map_is_one_row_for_one_parameter_and_absent_for_none() {
    let page = |count| {
        Sample { trials: (1..=count).map(|local| ([local, 1], Ok(9))).collect(), ..PLAIN }.page()
    };
    assert_has(&page(3), &["Each value of LOCAL"]);
    assert!(!page(1).contains("class=\"cell"));
}

#[test]
fn a_pause_between_runs_is_marked_and_takes_no_room() {
    let trials = (1..=5).map(|local| ([local, 1], Ok(600 - 100 * local as u64))).collect();
    let mut kernel = Sample { trials, ..PLAIN }.kernel();
    let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
    kernel.subjects[0].tried_at = [0, 1, 2, 7202, 7203].map(at).into();
    assert_has(&write(&[], &[kernel]), &["Trial 5 of 5", "through 4.00 s", "a pause of 2h"]);
}

#[test]
fn a_config_that_is_measured_again_keeps_its_place_in_time() {
    let trials = vec![([1, 1], Ok(900)), ([2, 1], Ok(500)), ([3, 1], Ok(700)), ([1, 1], Ok(100))];
    assert_has(&Sample { trials, ..PLAIN }.page(), &["Trial 1 of 3", "Of 3 configs that worked"]);
}

#[test]
fn failures_that_differ_in_numbers_share_a_group_and_rare_causes_share_another() {
    let alike = (1..=5).map(|local| ([local, 4], wrong(&format!("y[{local}] is 0.{local}"))));
    let rare = (1..=20).map(|local| ([local, 1], wrong(&"z".repeat(local as usize))));
    let page = Sample { trials: alike.chain(rare).collect(), ..PLAIN }.page();
    assert_eq!(page.matches("<details>").count(), 13);
    assert_has(
        &page,
        &["<b>5 configs</b>", "have <code>PER_ITEM=4<", "y[5] is 0.5", "9 other causes"],
    );
    let failures = page.split_once("<details>").unwrap().1;
    assert!((1..=20).all(|local| failures.contains(&format!("LOCAL={local} PER_ITEM=1 "))));
}

#[test]
fn a_log_reaches_the_page_with_no_markup_and_no_control_characters() {
    let trials = vec![([1, 1], wrong("<b>\u{1B}[31m\"red\"\r\n\tnext"))];
    let shown = "<pre>&lt;b&gt;\u{FFFD}[31m&quot;red&quot;\n\tnext</pre>";
    assert_has(&Sample { trials, ..PLAIN }.page(), &[shown]);
}

#[test]
fn extreme_figures_give_a_page_whose_numbers_are_all_finite() {
    let results = [
        vec![],
        vec![Ok(0)],
        vec![Ok(0), Ok(0), Ok(0)],
        vec![Ok(1), Ok(u64::MAX), wrong("")],
        vec![wrong(""), wrong("\0")],
    ];
    let races = [
        (None, [1.0, 1.0]),
        (Some(0), [1e-3, 1e9]),
        (Some(u64::MAX), [9.0, 9.0]),
        (Some(5), [0.0, 0.0]),
    ];
    for (results, (race_ns, ceilings)) in
        results.iter().flat_map(|results| races.map(|race| (results, race)))
    {
        let trials =
            (1..).zip(results).map(|(local, result)| ([local, 1], result.clone())).collect();
        let kernel = Sample { trials, race_ns, ceilings: Some(ceilings), ..PLAIN }.kernel();
        assert_eq!(kernel.is_empty(), results.is_empty() && race_ns.is_none());
        let page = write(&[], &[kernel]);
        assert!(!page.contains("NaN") && !page.contains("inf"), "{page}");
    }
}
