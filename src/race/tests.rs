use super::noise::{Noise, NoiseSource};
use super::*;
use rand::SeedableRng;

const MS: u64 = 1_000_000;
const RULES: Rules = Rules { confidence: 0.95, tolerance: 0.02, budget: Duration::from_secs(8) };
const NO_BUDGET: Rules = Rules { budget: Duration::ZERO, ..RULES };
/// A time that is just beyond the tolerance from 1.
const PAST: f64 = 1.0205;

/// A track whose laps come from a function of the entrant and the laps that it has run.
struct Script<F> {
    next: F,
    order: Vec<usize>,
    laps: Vec<usize>,
    clock: Duration,
}

impl<F: FnMut(usize, usize) -> Lap> Track for Script<F> {
    fn lap(&mut self, entrant: usize) -> Result<Lap> {
        let lap = (self.next)(entrant, self.laps[entrant]);
        self.laps[entrant] += 1;
        self.order.push(entrant);
        self.clock += Duration::from_nanos(if let Lap::Time(ns) = lap { ns } else { MS });
        Ok(lap)
    }

    fn elapsed(&self) -> Duration {
        self.clock
    }
}

struct Run {
    finish: Option<Finish>,
    order: Vec<usize>,
    laps: Vec<usize>,
    spent: Duration,
}

/// Entrant 0 is the baseline.
fn field(entrants: usize) -> Entrants {
    Entrants { entrants, baseline: Some(0), holder: None }
}

fn run(field: Entrants, rules: Rules, seed: u64, next: impl FnMut(usize, usize) -> Lap) -> Run {
    let origin = Duration::from_secs(1000);
    let laps = vec![0; field.entrants];
    let mut track = Script { next, order: Vec::new(), laps, clock: origin };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
    Run {
        finish: race(&mut track, &field, &rules, &mut rng).unwrap(),
        order: track.order,
        laps: track.laps,
        spent: track.clock - origin,
    }
}

fn time(ms: f64) -> Lap {
    Lap::Time((ms * MS as f64).round() as u64)
}

fn steady(field: Entrants, rules: Rules, ms: &[f64]) -> Run {
    run(field, rules, 0, |entrant, _| time(ms[entrant]))
}

/// How many of some seeded races ended in each way.
#[derive(Debug, Default)]
struct Tally {
    confident: u64,
    confident_and_wrong: u64,
    replaced: u64,
    best_won: u64,
    time_covered: u64,
    speedup_covered: u64,
}

fn tally(noise: Noise, ms: &[f64], races: u64) -> Tally {
    let best = ms.iter().copied().fold(f64::INFINITY, f64::min);
    let covers = |estimate: Estimate, truth: f64| {
        u64::from(estimate.interval.is_some_and(|[low, high]| (low..=high).contains(&truth)))
    };
    let mut tally = Tally::default();
    for seed in 0..races {
        let mut source = NoiseSource::new(noise, seed);
        let next = |entrant: usize, _| Lap::Time(source.sample(ms[entrant] * MS as f64));
        let finish = run(field(ms.len()), RULES, seed, next).finish.unwrap();
        let won = ms[finish.winner];
        let within = finish.margin.is_some_and(|margin| margin <= RULES.tolerance);
        assert_eq!(finish.confident, within, "{finish:?}");
        tally.confident += u64::from(finish.confident);
        tally.confident_and_wrong +=
            u64::from(finish.confident && won > best * (1.0 + RULES.tolerance));
        tally.replaced += u64::from(finish.winner != 0);
        tally.best_won += u64::from(won == best);
        tally.time_covered += covers(finish.time_ns, source.true_median(won * MS as f64));
        tally.speedup_covered += covers(finish.speedup.unwrap(), ms[0] / won);
    }
    tally
}

#[test]
fn a_confident_winner_is_rarely_beyond_the_tolerance() {
    let tallies = Noise::ALL.map(|noise| tally(noise, &[PAST, PAST, PAST, 1.0], 20));
    let wrong: u64 = tallies.iter().map(|tally| tally.confident_and_wrong).sum();
    assert!(wrong <= 6, "{tallies:?}");
}

#[test]
fn an_equal_config_rarely_replaces_the_baseline() {
    let tallies = Noise::ALL.map(|noise| tally(noise, &[1.0; 4], 20));
    let replaced: u64 = tallies.iter().map(|tally| tally.replaced).sum();
    assert!(replaced <= 6, "{tallies:?}");
}

#[test]
fn equal_configs_reach_a_confident_verdict() {
    let tally = tally(Noise::LogNormal, &[1.0; 8], 20);
    assert!(tally.confident >= 18, "{tally:?}");
}

#[test]
fn a_config_ten_percent_faster_wins_and_its_intervals_cover() {
    for noise in Noise::ALL {
        let tally = tally(noise, &[1.1, 1.1, 1.0, 1.1], 100);
        let covered = tally.time_covered.min(tally.speedup_covered);
        assert!(tally.best_won >= 99, "{}: {tally:?}", noise.name());
        assert!(covered >= 93 || !noise.is_stationary(), "{}: {tally:?}", noise.name());
    }
}

#[test]
fn a_single_entrant_is_confident() {
    let finish = steady(field(1), RULES, &[1.0]).finish.unwrap();
    assert_eq!((finish.confident, finish.margin), (true, Some(0.0)));
    assert_eq!(finish.time_ns, Estimate { value: 1e6, interval: Some([1e6, 1e6]) });
    assert_eq!(finish.speedup, Some(Estimate { value: 1.0, interval: Some([1.0, 1.0]) }));
}

#[test]
fn the_holder_yields_only_to_one_shown_faster() {
    let held = Entrants { holder: Some(1), ..field(3) };
    let winner = |ms: [f64; 3]| steady(held, RULES, &ms).finish.unwrap().winner;
    assert_eq!(winner([1.0, 1.0, 1.0]), 1);
    assert_eq!(winner([2.0, 1.0, 1.0]), 1);
    assert_eq!(winner([1.0, 2.0, 1.0]), 0);
    assert_eq!(winner([2.0, 1.5, 1.0]), 2);
}

#[test]
fn without_a_baseline_the_fastest_wins_and_has_no_speedup() {
    let open = Entrants { baseline: None, ..field(3) };
    let finish = steady(open, NO_BUDGET, &[1.02, 1.0, 1.01]).finish.unwrap();
    assert_eq!((finish.winner, finish.speedup), (1, None));
}

#[test]
fn a_cheap_beaten_baseline_runs_until_the_speedup_has_an_interval() {
    let run = steady(field(3), RULES, &[50.0, 1.0, 1.5]);
    assert_eq!(run.laps[0], 7);
    assert_eq!(steady(field(3), RULES, &[3.0, 1.0, 1.5]).laps[0], 40);
    assert_eq!(run.laps[2], least_rounds(3, RULES.confidence) as usize);
    let speedup = Estimate { value: 50.0, interval: Some([50.0, 50.0]) };
    assert_eq!(run.finish.unwrap().speedup, Some(speedup));
}

#[test]
fn a_baseline_that_eats_the_budget_runs_twice_and_the_rest_still_race() {
    for baseline_ms in [2000.0, 5000.0] {
        let run = steady(field(3), RULES, &[baseline_ms, 10.0, 10.5]);
        let finish = run.finish.unwrap();
        assert_eq!((run.laps[0], finish.winner, finish.confident), (2, 1, true));
        assert_eq!(finish.speedup.unwrap().interval, None);
        assert!(run.laps[1] >= 20);
    }
}

#[test]
fn no_budget_still_proves_a_plain_lead_through_a_spike() {
    let spiked = |entrant, lap| match (entrant, lap) {
        (1, 0) => time(10.0),
        (1, _) => time(1.0),
        _ => time(1.5),
    };
    assert_eq!(run(field(8), NO_BUDGET, 0, spiked).finish.unwrap().winner, 1);
}

#[test]
fn an_unproven_lead_leaves_the_baseline() {
    let run = steady(field(2), NO_BUDGET, &[1.05, 1.0]);
    let finish = run.finish.unwrap();
    assert_eq!(run.laps, [2, 2]);
    assert_eq!((finish.winner, finish.confident), (0, false));
    assert_eq!(finish.time_ns.interval, None);
}

/// Two entrants that take turns to be 5% slower.
fn seesaw(entrant: usize, lap: usize) -> Lap {
    time(if entrant == lap % 2 { 1.05 } else { 1.0 })
}

#[test]
fn an_inconclusive_race_keeps_to_the_budget_and_gives_its_margin() {
    let budget = Duration::from_millis(100);
    let run = run(field(2), Rules { budget, ..RULES }, 0, seesaw);
    let finish = run.finish.unwrap();
    assert!((budget - Duration::from_millis(3)..=budget).contains(&run.spent));
    assert!(!finish.confident);
    assert!((finish.margin.unwrap() - 0.05).abs() < 1e-4, "{finish:?}");
}

#[test]
fn an_endless_budget_ends_at_the_cap_with_rounds_shuffled() {
    let rules = Rules { budget: Duration::MAX, tolerance: 0.0, ..RULES };
    let run = run(field(2), rules, 0, seesaw);
    assert_eq!(run.laps, [MAX_ROUNDS as usize; 2]);
    let baseline_first = run.order.chunks(2).filter(|round| round[0] == 0).count();
    assert!((1400..1600).contains(&baseline_first));
}

#[test]
fn a_late_failure_brings_back_those_it_had_beaten() {
    let next = |entrant, lap| match (entrant, lap) {
        (2, 15) => Lap::Failed,
        _ => time([3.0, 2.0, 1.0][entrant]),
    };
    let run = run(field(3), RULES, 0, next);
    let finish = run.finish.unwrap();
    assert_eq!((finish.winner, finish.confident, run.laps[2]), (1, true, 16));
}

#[test]
fn a_failed_baseline_needs_no_beating() {
    let next = |entrant, _| [Lap::Failed, time(1.0)][entrant];
    let finish = run(field(2), RULES, 0, next).finish.unwrap();
    assert_eq!((finish.winner, finish.confident, finish.speedup), (1, true, None));
}

#[test]
fn an_entrant_that_cannot_be_timed_neither_wins_nor_loses() {
    let challenger = run(field(2), RULES, 0, |entrant, _| [time(1.0), Lap::Unusable][entrant]);
    let finish = challenger.finish.unwrap();
    assert_eq!((finish.winner, finish.confident, finish.margin), (0, false, None));
    assert!(challenger.laps[1] <= 20);

    let baseline = run(field(2), RULES, 0, |entrant, _| [Lap::Unusable, time(1.0)][entrant]);
    assert_eq!(baseline.finish, None);
}

#[test]
fn no_usable_survivor_gives_no_finish() {
    for lap in [Lap::Failed, Lap::Unusable] {
        assert_eq!(run(field(3), RULES, 0, |_, _| lap).finish, None);
    }
}

#[test]
fn more_finalists_or_more_confidence_need_more_rounds() {
    assert!(least_rounds(2, 0.95) < least_rounds(8, 0.95));
    assert!(least_rounds(8, 0.95) < least_rounds(8, 0.999));
}
