use super::recording::Recording;
use super::replay::replay;
use super::*;
use crate::spec::expr::Value;
use rand::SeedableRng;

/// Four parameters of eight values. `time` gets their indices, and gives `None` for a failure.
fn landscape(time: impl Fn(&[u32]) -> Option<f64>) -> Recording {
    let points = (0..4096u32).map(|rank| [0, 3, 6, 9].map(|shift| rank >> shift & 7).to_vec());
    let results =
        points.filter(|point| point[0] + point[1] < 13).map(|point| (point.clone(), time(&point)));
    let values: Vec<Value> = (0..8).map(|power| Value::Int(1 << power)).collect();
    Recording::new(
        ["A", "B", "C", "D"].map(String::from).into(),
        vec![values; 4],
        results.collect(),
    )
}

fn bowl(centre: [u32; 3]) -> Recording {
    landscape(|point| {
        (point[3] != 7).then(|| {
            1.0 + point.iter().zip(centre).map(|(a, b)| a.abs_diff(b).pow(2) as f64).sum::<f64>()
        })
    })
}

fn score(recording: &mut Recording, strategy: Strategy, prior: &Prior, evals: u64) -> f64 {
    (0..3)
        .map(|seed| replay(recording, strategy, prior, evals, seed).fraction_of_optimum)
        .sum::<f64>()
        / 3.0
}

#[test]
fn every_strategy_proposes_each_valid_point_once_also_in_batches() {
    let results = (0..60)
        .map(|rank| (vec![rank % 10, rank / 10], (rank % 7 > 0).then_some(rank as f64)))
        .collect();
    let values = vec![
        (0..10).map(Value::Int).collect(),
        ["a", "b", "c", "d", "e", "f", "unused"].map(Value::from).into(),
    ];
    let mut recording = Recording::new(vec!["N".into(), "WORD".into()], values, results);
    for strategy in [Strategy::Auto, Strategy::Exhaustive, Strategy::Random] {
        let (prior, mut rng, mut proposed) = (Prior::default(), Rng::seed_from_u64(1), Vec::new());
        let mut search = Search::new(strategy, vec![vec![9, 5]], &prior);
        search.observe(vec![0, 0], None);
        loop {
            let batch: Vec<Point> =
                (0..7).map_while(|_| search.propose(&mut recording, &mut rng)).collect();
            if batch.is_empty() {
                break;
            }
            batch.iter().for_each(|point| search.observe(point.clone(), recording.time(point)));
            proposed.extend(batch);
        }
        assert_eq!(
            (&proposed[0], proposed.len(), proposed.iter().collect::<HashSet<_>>().len()),
            (&vec![9, 5], 59, 59)
        );
        assert!(proposed.iter().all(|point| recording.holds(point)));
    }
}

#[test]
fn the_model_finds_an_optimum_that_chance_does_not() {
    let (mut recording, cold) = (bowl([2, 5, 6]), Prior::default());
    assert_eq!(score(&mut recording, Strategy::Auto, &cold, 50), 1.0);
    assert!(score(&mut recording, Strategy::Random, &cold, 50) < 0.7);
}

#[test]
fn a_prior_is_tried_first_and_a_misleading_one_is_outgrown() {
    let mut recording = bowl([2, 5, 6]);
    let [faithful, misleading] =
        [[2, 5, 6], [7, 0, 0]].map(|centre| Prior::new(vec![bowl(centre).in_terms_of(&recording)]));
    assert_eq!(score(&mut recording, Strategy::Auto, &faithful, 1), 1.0);
    assert_eq!(score(&mut recording, Strategy::Auto, &misleading, 45), 1.0);
}

#[test]
fn a_space_in_which_everything_fails_or_ties_is_still_searched() {
    for time in [None, Some(1.0)] {
        assert_eq!(
            replay(&mut landscape(|_| time), Strategy::Auto, &Prior::default(), 20, 0).evaluations,
            20
        );
    }
}
