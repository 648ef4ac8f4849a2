use super::*;

const RISK: f64 = 0.05 / 7.0;

/// The round in which the proof comes, if these laps repeat.
fn proven_in(allowance: f64, laps: &[(u64, u64)]) -> Option<usize> {
    let mut evidence = SequentialTest::new(allowance, RISK);
    let index = laps.iter().cycle().take(2000).position(|&(own, rival)| {
        evidence.add(own, rival);
        evidence.is_proven()
    });
    index.map(|index| index + 1)
}

#[test]
fn the_gambler_starts_with_one() {
    let SequentialTest { bets, wide_gap_bets, .. } = SequentialTest::new(0.0, RISK);
    assert!((bets.iter().chain(&wide_gap_bets).sum::<f64>() - 1.0).abs() < 1e-12);
}

#[test]
fn only_the_faster_is_proven_faster() {
    assert_eq!(proven_in(0.0, &[(1000, 1010)]), Some(9));
    assert_eq!(proven_in(0.0, &[(1010, 1000)]), None);
    assert_eq!(proven_in(0.0, &[(1000, 1000)]), None);
    assert_eq!(proven_in(0.0, &[(100_000, 1000)]), None);
}

#[test]
fn the_allowance_forgives_a_smaller_gap_only() {
    assert_eq!(proven_in(0.02, &[(1010, 1000)]), Some(9));
    assert_eq!(proven_in(0.02, &[(1030, 1000)]), None);
}

#[test]
fn a_wide_gap_needs_two_or_three_rounds() {
    assert_eq!(proven_in(0.0, &[(1000, 50_000)]), Some(2));
    assert_eq!(proven_in(0.0, &[(1000, 5_000)]), Some(3));
    assert_eq!(proven_in(0.0, &[(10_000, 50_000), (1000, 50_000)]), Some(3));
}

#[test]
fn two_spikes_in_a_row_prove_nothing() {
    let mut laps = vec![(1010, 1000); 40];
    laps[..2].fill((1010, 10_000));
    assert_eq!(proven_in(0.0, &laps), None);
}

#[test]
fn ties_do_not_hide_a_gap_of_less_than_a_tick() {
    let (tie, behind) = ((1000, 1000), (1100, 1000));
    assert_eq!(proven_in(0.02, &[tie, tie, tie, behind]), None);
    assert!(proven_in(0.02, &[tie, tie, behind, (1000, 1100)]).is_some());
}
