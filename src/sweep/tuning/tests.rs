use super::*;
use crate::profile::winner::{Evidence, Winner};
use crate::race::noise::{Noise, NoiseSource};
use crate::sweep::simulated::{Behaviour, EFFORT, Simulated, number};
use crate::trial::{Failure, FailureKind};

const MS: f64 = 1e6;

fn device<'a>(configs: usize, behaviour: Behaviour<'a>) -> Simulated<'a> {
    Simulated::new(configs, NoiseSource::new(Noise::LogNormal, 1), behaviour)
}

/// Runs a tuning, and returns its winner's number with the history that it leaves.
fn sweep(device: &mut Simulated<'_>, effort: Effort, history: &History) -> (usize, History) {
    let mut trials = history.trials.clone();
    let Ending::Raced(finish, lineup, _) = device.tune(effort, history, &mut trials).unwrap()
    else {
        panic!("there was no race")
    };
    let config = lineup.finalists[finish.winner].config.clone();
    let verdict = if finish.confident { Verdict::Confident } else { Verdict::Inconclusive };
    let winner = Winner {
        evidence: Evidence { verdict, ..Evidence::example() },
        ..Winner::example(config.clone(), Problem::new())
    };
    (number(&config), History { trials, race: Some(Race { winner, lineup }), ..History::default() })
}

fn broken() -> Result<f64, Failure> {
    Err(FailureKind::Wrong.because("garbage"))
}

#[test]
fn a_variant_a_hundred_times_slower_is_dropped_after_two_runs() {
    let mut device = device(4, &|config, _| Ok(if config == 2 { 100.0 * MS } else { MS }));
    sweep(&mut device, EFFORT, &History::default());
    assert_eq!(device.runs[2], 2);
}

#[test]
fn a_dead_device_stops_the_sweep_and_marks_no_config_bad() {
    for dies_at in [20, 60, 150] {
        let behaviour = move |_, run| if run < dies_at { Ok(MS) } else { broken() };
        let mut trials = Vec::new();
        let Err(error) = device(10, &behaviour).tune(EFFORT, &History::default(), &mut trials)
        else {
            panic!("it went on")
        };
        assert!(error.to_string().contains("the device has stopped working"), "{error}");
        assert!(!trials.is_empty() && trials.iter().all(|trial| trial.result.is_ok()));
    }
}

#[test]
fn a_finalist_that_fails_once_is_disqualified_and_the_next_best_wins() {
    let runs = std::cell::Cell::new(0);
    let behaviour = |config, _| match config {
        3 if runs.replace(runs.get() + 1) == 30 => broken(),
        3 => Ok(0.5 * MS),
        5 => Ok(0.7 * MS),
        _ => Ok(MS),
    };
    let (winner, history) = sweep(&mut device(8, &behaviour), EFFORT, &History::default());
    let outcomes: Vec<_> = history
        .trials
        .iter()
        .filter(|trial| number(&trial.config) == 3)
        .map(Trial::outcome)
        .collect();
    assert_eq!((winner, outcomes), (5, vec!["ok", "wrong"]));
}

#[test]
fn the_budget_includes_the_race() {
    // Equal configs with no tolerance never settle, so the race takes all that it is given.
    let mut device = device(1000, &|_, _| Ok(10.0 * MS));
    let budget = Duration::from_secs(20);
    let (_, history) = sweep(
        &mut device,
        Effort { budget: Some(budget), tolerance: 0.0, ..EFFORT },
        &History::default(),
    );
    assert!(
        device.elapsed > budget.mul_f64(0.95) && device.elapsed <= budget,
        "{:?}",
        device.elapsed
    );
    assert!(
        history
            .race
            .unwrap()
            .lineup
            .finalists
            .iter()
            .all(|finalist| !finalist.samples_ns.is_empty())
    );
}

#[test]
fn evals_counts_new_configs_apart_from_the_baseline() {
    let mut device = device(50, &|_, _| Ok(MS));
    let effort = Effort { evals: Some(5), budget: None, tolerance: 0.2, ..EFFORT };
    let (_, first) = sweep(&mut device, effort, &History::default());
    let (_, second) = sweep(&mut device, effort, &first);
    assert_eq!((first.trials.len(), second.trials.len()), (6, 11));
    assert_eq!(device.runs.iter().filter(|&&runs| runs > 0).count(), 11);
}

#[test]
fn a_confident_result_races_again_only_for_a_new_finalist_or_stricter_terms() {
    let behaviour = |config, _| Ok([2.0, 1.0, 1.5, 50.0, 0.5][config] * MS);
    let (winner, history) = sweep(&mut device(3, &behaviour), EFFORT, &History::default());
    assert_eq!(winner, 1);
    let stands = |configs, effort| {
        matches!(
            device(configs, &behaviour).tune(effort, &history, &mut Vec::new()),
            Ok(Ending::Standing(_))
        )
    };
    assert!(stands(3, EFFORT));
    assert!(stands(4, EFFORT));
    assert!(!stands(3, Effort { tolerance: 0.01, ..EFFORT }));
    assert_eq!(sweep(&mut device(5, &behaviour), EFFORT, &history).0, 4);
}

#[test]
fn an_inconclusive_result_races_again_and_a_tie_keeps_the_stored_winner() {
    let behaviour = |config, _| Ok(if config == 0 { 2.0 * MS } else { MS });
    let mut device = device(6, &behaviour);
    let (first, mut history) = sweep(&mut device, EFFORT, &History::default());
    history.race.as_mut().unwrap().winner.evidence.verdict = Verdict::Inconclusive;
    let (second, later) = sweep(&mut device, EFFORT, &history);
    assert_eq!((second, later.trials.len()), (first, 6));
}

#[test]
fn nominees_are_tried_first() {
    let nominee = Config::new([("K".to_string(), 777.into())]);
    let history = History { nominees: vec![nominee], ..History::default() };
    let behaviour = |config, _| Ok(if config == 777 { MS } else { 2.0 * MS });
    assert_eq!(
        sweep(&mut device(1000, &behaviour), Effort { evals: Some(1), ..EFFORT }, &history).0,
        777
    );
}

#[test]
fn a_config_that_always_reads_zero_never_wins() {
    let behaviour = |config, _| Ok(if config == 1 { 0.0 } else { MS });
    let (winner, history) = sweep(&mut device(2, &behaviour), EFFORT, &History::default());
    assert_eq!((winner, history.trials[1].outcome()), (0, "launch_failed"));
}

#[test]
fn without_a_working_baseline_the_fastest_config_wins() {
    let behaviour = |config, _| if config == 0 { broken() } else { Ok(config as f64 * MS) };
    assert_eq!(sweep(&mut device(4, &behaviour), EFFORT, &History::default()).0, 1);
}

#[test]
fn a_guided_search_stops_early_only_if_it_cannot_try_everything() {
    let behaviour = |config, _| Ok(if config % 10 == 3 { MS } else { 3.0 * MS });
    let effort = Effort {
        strategy: Strategy::Auto,
        budget: Some(Duration::from_secs(100)),
        tolerance: 0.2,
        ..EFFORT
    };
    let tried = |configs, effort| {
        sweep(&mut device(configs, &behaviour), effort, &History::default()).1.trials.len()
    };
    assert!((100..140).contains(&tried(600, effort)));
    assert_eq!(tried(150, effort), 150);
    assert_eq!(tried(600, Effort { evals: Some(160), ..effort }), 161);
}

#[test]
fn a_slow_node_s_leader_is_timed_here_however_little_time_is_left() {
    let mut device =
        device(24, &|config, _| Ok(if config == 13 { 100.0 * MS } else { 170.0 * MS }));
    let (_, mut history) =
        sweep(&mut device, Effort { evals: Some(24), budget: None, ..EFFORT }, &History::default());
    for trial in history.trials.iter_mut().filter(|trial| number(&trial.config) == 13) {
        trial.result.as_mut().unwrap().estimate_ns = (200.0 * MS) as u64;
        history.leaders = vec![trial.config.clone()];
    }
    history.race = None;
    assert_eq!(
        sweep(&mut device, Effort { evals: Some(0), budget: None, ..EFFORT }, &history).0,
        13
    );
}

#[test]
fn a_result_does_not_stand_for_another_baseline() {
    let mut device = device(4, &|config, _| Ok(if config == 2 { 0.5 * MS } else { MS }));
    let (_, mut history) = sweep(&mut device, EFFORT, &History::default());
    assert!(matches!(device.tune(EFFORT, &history, &mut Vec::new()), Ok(Ending::Standing(_))));
    history.race.as_mut().unwrap().lineup.baseline = Some(history.trials[1].config.clone());
    assert_eq!(sweep(&mut device, EFFORT, &history).0, 2);
}
