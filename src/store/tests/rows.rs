//! What is written reads back, and which row counts.

use super::*;
use crate::spec::tests::seeded;
use crate::store::stamp::stamp_after;
use crate::trial::{Deadline, Failure, FailureKind};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::time::Duration;

#[derive(Clone, Debug)]
enum Event {
    Trial(Result<Timing, Failure>),
    Race { speedup: f64 },
}

fn floats() -> impl Strategy<Value = f64> {
    any::<u64>().prop_map(f64::from_bits).prop_filter("finite", |number| number.is_finite())
}

fn texts() -> impl Strategy<Value = String> {
    vec(any::<char>(), 0..12).prop_map(String::from_iter)
}

fn values() -> impl Strategy<Value = Value> {
    let alike = vec![1.into(), 1.0.into(), true.into(), "1".into(), 0.0.into(), (-0.0).into()];
    prop_oneof![
        select(alike),
        any::<i64>().prop_map(Value::Int),
        floats().prop_map(Value::Float),
        texts().prop_map(|text| text.as_str().into()),
    ]
}

fn events() -> impl Strategy<Value = Event> {
    let timing = (vec(any::<u64>(), 1..4), 0..=i64::MAX as u64)
        .prop_map(|(samples_ns, estimate_ns)| Event::Trial(Ok(Timing { samples_ns, estimate_ns })));
    let deadline = select(vec![Deadline::Launch, Deadline::Build]);
    let limit = proptest::option::of((deadline, (0..1u64 << 62).prop_map(Duration::from_nanos)));
    let failure = (select(FailureKind::ALL.to_vec()), texts(), limit)
        .prop_map(|(kind, detail, limit)| Event::Trial(Err(Failure { kind, detail, limit })));
    prop_oneof![timing, failure, floats().prop_map(|speedup| Event::Race { speedup })]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_history_reads_back_as_its_latest_rows_and_loses_none(
        values in vec(values(), 1..5),
        history in vec((0..2usize, any::<Index>(), events()), 0..30),
    ) {
        let (_folder, path) = new_path();
        let (store, first) = begin(&path);
        let problems = [problem(1), problem(2)];
        let sweeps = [first, store.begin_sweep(&spec(), &device(), &problems[1]).unwrap()];
        let mut latest: [Vec<Trial>; 2] = Default::default();
        let mut standing: [Option<Race>; 2] = Default::default();
        for (sweep, value, event) in history.clone() {
            let config = config(value.get(&values).clone());
            match event {
                Event::Trial(result) => {
                    let trial = Trial { config, result };
                    store.add_trial(sweeps[sweep], &trial, &Provenance { clock: Some(Clock::Host), origin: None, is_fresh: true }).unwrap();
                    let disproves = ["wrong", "crashed"].contains(&trial.outcome());
                    standing[sweep].take_if(|race| disproves && race.winner.config == trial.config);
                    latest[sweep].retain(|earlier| earlier.config != trial.config);
                    latest[sweep].push(trial);
                }
                Event::Race { speedup } => {
                    let mut race = race(config, problems[sweep].clone());
                    race.winner.evidence.speedup = Some(speedup);
                    store.add_race(sweeps[sweep], &spec(), &mut race).unwrap();
                    standing[sweep] = Some(race);
                }
            }
        }

        for (standing, latest) in standing.iter_mut().zip(&latest) {
            let mut wrong = latest.iter().filter(|trial| trial.outcome() == "wrong");
            standing.take_if(|race| wrong.any(|trial| trial.config == race.winner.config));
        }
        let store = Store::open_to_read(&path).unwrap();
        for (sweep, (latest, standing)) in sweeps.into_iter().zip(latest.iter().zip(&standing)) {
            prop_assert_eq!(&store.trials(sweep).unwrap(), latest);
            prop_assert_eq!(&store.standing_race(sweep, None).unwrap(), standing);
        }
        let served = store.profile(spec()).unwrap();
        let winners = standing.iter().flatten().map(|race| &race.winner);
        prop_assert!(served.own.winners.iter().map(Arc::as_ref).eq(winners));
        prop_assert_eq!(rows_in(&store, "trials") + rows_in(&store, "races"), history.len());
    }
}

#[test]
fn a_winner_later_found_wrong_is_not_served_until_it_wins_again() {
    let (_folder, path) = new_path();
    let (store, sweep) = begin(&path);
    let served = || Profile::from_store(&path, "shift").unwrap().own.winners.len();
    let wrong = Trial { config: config(1), result: Err(FailureKind::Wrong.because("NaN")) };
    store.add_race(sweep, &spec(), &mut race(config(1), problem(1))).unwrap();
    assert_eq!(served(), 1);
    store.add_trial(sweep, &wrong, &Default::default()).unwrap();
    store
        .add_trial(sweep, &timed(1), &Provenance { is_fresh: true, ..Default::default() })
        .unwrap();
    assert_eq!(served(), 0);
    store.add_race(sweep, &spec(), &mut race(config(1), problem(1))).unwrap();
    assert_eq!(served(), 1);
}

#[test]
fn an_unbounded_interval_does_not_make_the_store_unreadable() {
    let (_folder, path) = new_path();
    let (store, sweep) = begin(&path);
    let mut race = race(config(1), problem(1));
    race.winner.evidence.speedup_ci = Some([1.0, f64::INFINITY]);
    store.add_race(sweep, &spec(), &mut race).unwrap();
    assert_eq!(store.standing_race(sweep, None).unwrap().unwrap().winner.evidence.speedup_ci, None);
}

#[test]
fn a_new_row_supersedes_one_from_a_clock_that_ran_ahead() {
    let (_folder, path) = new_path();
    let (store, sweep) = begin(&path);
    store.add_race(sweep, &spec(), &mut race(config(1), problem(1))).unwrap();
    store
        .connection
        .execute("UPDATE races SET measured_at = '2999-01-01T00:00:00.000000Z'", [])
        .unwrap();
    store.add_race(sweep, &spec(), &mut race(config(2), problem(1))).unwrap();
    assert_eq!(store.standing_race(sweep, None).unwrap().unwrap().winner.config, config(2));
}

#[test]
fn a_stamp_sorts_after_any_earlier_one_and_has_a_four_digit_year() {
    for earlier in ["2999-01-01T00:00:00Z", "2999-01-01T00:00:00.5Z", "2999-01-01T00:00:00.000001Z"]
    {
        assert!(*stamp_after(Some(earlier.into())) > *earlier, "{earlier}");
    }
    let last = "9999-12-31T23:59:59.999999Z";
    assert_eq!(stamp_after(Some(last.into())), last);
}

#[test]
fn each_hash_device_driver_and_problem_has_a_sweep_of_its_own() {
    let (_folder, path) = new_path();
    let (store, first) = begin(&path);
    let key =
        |spec: Arc<Spec>, device, problem| store.begin_sweep(&spec, &device, &problem).unwrap();
    assert_eq!(key(with_space(&[], "A = [1, 2, 3]"), device(), problem(1)), first);
    key(with_space(&[], "B = [1, 2]"), device(), problem(1));
    key(spec(), Device::simulated("other", "1.0"), problem(1));
    key(spec(), Device { driver: "2.0".into(), ..device() }, problem(1));
    key(spec(), device(), problem(2));
    key(spec(), device(), problem(1).cold_cache(true));
    assert_eq!(rows_in(&store, "sweeps"), 6);
    let sweeps = store.sweeps(&spec()).unwrap();
    assert_eq!((sweeps.len(), &sweeps[0].device), (5, &device()));
}

#[test]
fn a_bare_name_means_the_version_that_was_swept_last() {
    let (_folder, path) = new_path();
    let (store, _) = begin(&path);
    for version in [with_space(&[], "B = 1"), spec(), with_space(&[], "A = [7]")] {
        store.begin_sweep(&version, &device(), &problem(1)).unwrap();
        assert_eq!(store.spec_named("shift").unwrap().bundle, version.bundle);
    }
    assert_says(&store.spec_named("shfit").unwrap_err().to_string(), &["did you mean `shift`?"]);
}
