use super::*;

#[test]
fn median_is_the_middle_or_the_midpoint() {
    assert_eq!(median(&[]), None);
    assert_eq!(median(&[900, 1, 5]), Some(5));
    assert_eq!(median(&[900, 1, 4, 8]), Some(6));
    assert_eq!(median(&[u64::MAX, u64::MAX]), Some(u64::MAX));
}

#[test]
fn five_samples_give_no_95_percent_interval() {
    assert_eq!(block_interval(&[1, 2, 3, 4, 5], 0.95), None);
    assert_eq!(block_interval(&[3, 2, 1, 6, 5, 4], 0.95), Some([1, 6]));
}

#[test]
fn a_streak_widens_the_interval_and_scattered_spikes_do_not() {
    let slow_when = |slow: fn(usize) -> bool| -> Vec<u64> {
        (0..80).map(|i| if slow(i) { 20 } else { 10 }).collect()
    };
    assert_eq!(block_interval(&slow_when(|i| i < 10), 0.95), Some([10, 20]));
    assert_eq!(block_interval(&slow_when(|i| i % 8 == 0), 0.95), Some([10, 10]));
}

#[test]
fn rank_interval_follows_the_binomial_tails() {
    let ranks: Vec<f64> = (1..=100).map(f64::from).collect();
    assert_eq!(rank_interval(&ranks, 0.05), Some([40.0, 61.0]));
    assert_eq!(rank_interval(&ranks[..20], 0.05), Some([6.0, 15.0]));
    assert_eq!(rank_interval(&ranks[..6], 0.001), Some([1.0, 6.0]));
}

#[test]
fn rounding_is_not_taken_for_the_tick() {
    assert_eq!(tick(&[125, 166, 167, 208]), Some(41));
    assert_eq!(tick(&[125, 125]), None);
}
