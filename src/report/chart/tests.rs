use super::*;

#[test]
fn any_range_gets_two_to_six_ticks_within_the_axis() {
    for (low, ratio) in (0..60).flat_map(|low| (0..90).map(move |ratio| (low, ratio))) {
        let low = 1.13f64.powi(low);
        let high = low * 1.3f64.powi(ratio);
        for scale in [Scale::log([low, high], [0.0, 1.0]), Scale::linear(high, [0.0, 1.0])] {
            let ticks = scale.ticks();
            assert!((2..=MOST_TICKS).contains(&ticks.len()), "{low} to {high}: {ticks:?}");
            assert!(ticks.iter().all(|&tick| (0.0..1.001).contains(&scale.place(tick))));
        }
    }
}

#[test]
fn time_ticks_are_round_and_carry_their_unit() {
    let ticks = Scale::log([180e3, 2.1e6], [0.0, 1.0]).ticks().into_iter().filter_map(time_tick);
    assert_eq!(ticks.collect::<Vec<_>>(), ["200 µs", "500 µs", "1 ms", "2 ms"]);
}
