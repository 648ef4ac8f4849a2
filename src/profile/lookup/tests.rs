use super::*;
use crate::profile::choice::Match;
use crate::profile::coverage::Coverage;
use crate::profile::winner::Winner;
use crate::spec::config::Config;
use crate::spec::element::ElementType;
use crate::spec::source::Files;
use std::sync::Arc;

const SPEC: &str = r#"
name = "rows"
source = "rows.cl"
constraints = ["n % WIDTH == 0"]
sizes = { m = 64, n = 64 }
types.REAL = ["f32", "f64"]
parameters = { LOCAL = [64, 512], WIDTH = [1, 2, 4] }
baseline = { LOCAL = 0, WIDTH = 1 }
args.y = { type = "REAL", len = "m * n", role = "out" }
launch = { kernel = "rows", global = "round_up(m * n // WIDTH, max(LOCAL, 1))", local = "LOCAL", args = "y" }
"#;

struct Source;

impl Files for Source {
    fn read(&self, _: &std::path::Path) -> std::io::Result<String> {
        Ok("kernel void rows(global REAL *y) { y[0] = WIDTH; }\n".into())
    }
}

fn device(name: &str, driver: &str) -> Device {
    Device::simulated(name, driver)
}

fn problem(m: u64, n: u64) -> Problem {
    Problem::new().size("m", m).size("n", n).element("REAL", ElementType::F32)
}

fn winner(on: &Device, problem: Problem, width: i64) -> (Device, Winner) {
    let config =
        Config::new([("LOCAL".to_string(), 512.into()), ("WIDTH".to_string(), width.into())]);
    (
        on.clone(),
        Winner {
            device: on.id.clone(),
            driver: on.driver.clone(),
            ..Winner::example(config, problem)
        },
    )
}

fn profile(entries: impl IntoIterator<Item = (Device, Winner)>) -> Profile {
    let (devices, winners) =
        entries.into_iter().map(|(device, winner)| (device, Arc::new(winner))).unzip();
    let spec = Spec::from_files("rows.toml", SPEC, &Source).unwrap();
    Profile::new(Arc::new(spec), devices, winners, Vec::new())
}

fn answer(choice: Result<Choice>) -> (Match, i64) {
    let choice = choice.unwrap();
    (choice.kind(), choice.config().get("WIDTH").unwrap().as_int().unwrap())
}

fn baseline_reason(choice: Result<Choice>) -> String {
    assert_eq!(answer(choice.clone()), (Match::Baseline, 1));
    choice.unwrap().reason()
}

#[test]
fn the_match_is_the_weakest_of_device_driver_and_size() {
    let tuned = profile([winner(&device("A", "1"), problem(64, 64), 4)]);
    let cases = [
        (device("A", "1"), 64, Match::Exact, [true, true, true]),
        (device("A", "2"), 64, Match::OtherDriver, [true, false, true]),
        (device("A", "2"), 128, Match::NearbySize, [true, false, false]),
        (device("B", "1"), 64, Match::SimilarDevice, [false, true, true]),
    ];
    for (asking, n, kind, same) in cases {
        let choice =
            tuned.lookup_accepting(&asking, &problem(64, n), Accept::SimilarDevice).unwrap();
        assert_eq!(
            (choice.kind(), [choice.same_device(), choice.same_driver(), choice.same_size()]),
            (kind, same)
        );
        assert_eq!(choice.plan().buffers()[0].elements() as u64, 64 * n);
    }
}

#[test]
fn a_similar_device_is_served_only_on_request() {
    let tuned = profile([winner(&device("A", "1"), problem(64, 64), 4)]);
    assert!(
        baseline_reason(tuned.lookup(&device("B", "1"), &problem(64, 64)))
            .contains("other devices")
    );
    let stranger = Device { vendor: "another".into(), ..device("B", "1") };
    assert_eq!(
        answer(tuned.lookup_accepting(&stranger, &problem(64, 64), Accept::SimilarDevice)).0,
        Match::Baseline
    );
}

#[test]
fn the_caller_sets_the_weakest_match() {
    let tuned = profile([winner(&device("A", "1"), problem(64, 64), 4)]);
    assert!(
        baseline_reason(tuned.lookup_accepting(&device("A", "2"), &problem(64, 64), Accept::Exact))
            .contains("other_driver")
    );
    assert!(
        baseline_reason(tuned.lookup_accepting(
            &device("A", "1"),
            &problem(64, 68),
            Accept::OtherDriver
        ))
        .contains("nearby_size")
    );
}

#[test]
fn distance_is_bounded_on_each_axis() {
    let here = device("A", "1");
    let tuned = profile([winner(&here, problem(16, 4096), 4)]);
    for (m, n) in [(4, 1024), (64, 16384), (4, 16384)] {
        assert_eq!(answer(tuned.lookup(&here, &problem(m, n))), (Match::NearbySize, 4));
    }
    for (m, n) in [(256, 256), (65, 4096), (3, 4096), (16, 16388), (16, 16_000_000)] {
        assert!(
            baseline_reason(tuned.lookup(&here, &problem(m, n)))
                .contains("m=16 n=4096 REAL=f32, is more than 4x away")
        );
    }
}

#[test]
fn the_same_size_beats_the_same_driver_and_the_nearest_size_beats_the_rest() {
    let (old, new) = (device("A", "1"), device("A", "2"));
    let tuned = profile([
        winner(&old, problem(64, 64), 4),
        winner(&new, problem(64, 128), 2),
        winner(&old, problem(64, 128), 4),
    ]);
    assert_eq!(answer(tuned.lookup(&new, &problem(64, 64))), (Match::OtherDriver, 4));
    assert_eq!(answer(tuned.lookup(&new, &problem(64, 128))), (Match::Exact, 2));
    assert_eq!(answer(tuned.lookup(&new, &problem(64, 120))), (Match::NearbySize, 2));
    assert_eq!(answer(tuned.lookup(&new, &problem(64, 72))), (Match::NearbySize, 4));
}

#[test]
fn a_winner_that_breaks_a_constraint_gives_way_to_another_or_the_baseline() {
    let here = device("A", "1");
    let tuned = profile([winner(&here, problem(64, 128), 4), winner(&here, problem(64, 256), 2)]);
    assert_eq!(answer(tuned.lookup(&here, &problem(64, 126))), (Match::NearbySize, 2));
    assert!(baseline_reason(tuned.lookup(&here, &problem(64, 127))).contains("n % WIDTH == 0"));
}

#[test]
fn device_limits_are_checked_on_the_asking_device() {
    let tuned = profile([winner(&device("A", "1"), problem(64, 64), 4)]);
    assert_eq!(answer(tuned.lookup(&device("A", "1"), &problem(64, 64))), (Match::Exact, 4));
    let small = Device { max_work_group_size: 256, ..device("A", "1") };
    assert!(baseline_reason(tuned.lookup(&small, &problem(64, 64))).contains("512 work-items"));
}

#[test]
fn a_winner_that_failed_at_awkward_sizes_serves_its_own_size_alone() {
    let (here, mut confined) = winner(&device("A", "1"), problem(64, 64), 4);
    confined.coverage = Coverage::only(&confined.problem);
    let tuned = profile([(here.clone(), confined)]);
    assert_eq!(answer(tuned.lookup(&here, &Problem::new())), (Match::Exact, 4));
    assert!(
        baseline_reason(tuned.lookup(&here, &problem(64, 68)))
            .contains("not known to be right at other sizes")
    );
}

#[test]
fn a_winner_is_served_within_its_range_and_a_released_loader_is_told_of_no_less_than_all() {
    let (here, mut narrow) = winner(&device("A", "1"), problem(64, 64), 4);
    narrow.coverage.sizes.insert("n".into(), [16, 128]);
    let json = profile([(here.clone(), narrow)]).to_json().unwrap();
    assert!(json.contains("\"any_size\":false") && json.contains("\"version\": 1"));
    let tuned = Profile::from_json(&json).unwrap();
    assert_eq!(answer(tuned.lookup(&here, &problem(256, 128))), (Match::NearbySize, 4));
    let reason = baseline_reason(tuned.lookup(&here, &problem(64, 132)));
    assert!(reason.contains("only at m=16..256 n=16..128"), "{reason}");
}

#[test]
fn a_winner_that_failed_with_a_scalar_is_hidden_from_released_loaders() {
    let (here, mut picky) = winner(&device("A", "1"), problem(64, 64), 4);
    picky.coverage.wrong_with.push("beta".into());
    let json = profile([(here.clone(), picky)]).to_json().unwrap();
    assert!(json.contains("\"version\": 2"));
    let tuned = Profile::from_json(&json).unwrap();
    assert_eq!(answer(tuned.lookup(&here, &problem(64, 64))), (Match::Exact, 4));
}

#[test]
fn types_and_the_cache_mode_must_be_the_same() {
    let here = device("A", "1");
    let tuned = profile([winner(&here, problem(64, 64), 4)]);
    for other in
        [problem(64, 64).element("REAL", ElementType::F64), problem(64, 64).cold_cache(true)]
    {
        assert!(
            baseline_reason(tuned.lookup(&here, &other))
                .contains("other types, or the other cache mode")
        );
    }
    assert!(
        tuned
            .lookup(&here, &Problem::new().size("N", 1))
            .unwrap_err()
            .to_string()
            .contains("did you mean `n`")
    );
}

#[test]
fn a_profile_reads_back_and_does_not_depend_on_the_order_of_its_winners() {
    let entries = [
        winner(&device("B", "1"), problem(64, 64), 2),
        winner(&device("A", "1"), problem(8, 64), 4),
    ];
    let json = profile(entries.clone()).to_json().unwrap();
    assert_eq!(json, profile(entries.into_iter().rev()).to_json().unwrap());
    let read = Profile::from_json(&format!("\u{feff}{}", json.replace('\n', "\r\n"))).unwrap();
    assert_eq!(read.to_json().unwrap(), json);
    assert_eq!(answer(read.lookup(&device("B", "1"), &problem(64, 64))), (Match::Exact, 2));
}

#[test]
fn a_damaged_edited_or_newer_profile_is_refused_with_the_cause() {
    let json = profile([winner(&device("A", "1"), problem(64, 64), 4)]).to_json().unwrap();
    let cases = [
        (json[..json.len() / 2].to_string(), "not valid JSON"),
        ("{}".into(), "not one that `cltune export` wrote"),
        (
            json.replace("\"version\": 1", "\"version\": 4").replace("winners", "champions"),
            "upgrade cltune",
        ),
        (json.replace("y[0] = WIDTH", "y[0] = 1"), "has been edited"),
        (json.replace("\"WIDTH\":4", "\"WIDE\":4"), "does not have this spec's parameters"),
        (json.replace("\"m\":64,", ""), "does not state every size"),
        (json.replace("\"any_size\":true", "\"any_size\":7"), "damaged"),
        (
            json.replace("\"driver\":\"1\",\"problem\"", "\"driver\":\"9\",\"problem\""),
            "not in `devices`",
        ),
    ];
    for (text, cause) in cases {
        let error = Profile::from_json(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_users_own_winners_come_before_shipped_ones_but_not_those_of_another_device() {
    let here = device("A", "1");
    let shipped = profile([winner(&here, problem(64, 64), 4), winner(&here, problem(64, 4096), 4)]);
    let own = profile([
        winner(&here, problem(64, 128), 2),
        winner(&device("B", "1"), problem(64, 4096), 2),
    ]);
    let both = Profile { shipped: vec![shipped.own], ..own };
    assert_eq!(answer(both.lookup(&here, &problem(64, 64))), (Match::NearbySize, 2));
    let far = both.lookup_accepting(&here, &problem(64, 4096), Accept::SimilarDevice).unwrap();
    assert!(
        far.is_shipped()
            && far.kind() == Match::Exact
            && far.reason().starts_with("shipped with cltune")
    );
}
