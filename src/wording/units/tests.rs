use super::*;

#[test]
fn figures_keep_three_digits_in_a_fitting_unit() {
    assert_eq!([time(950), time(12_345), time(4_000_000_000_000)], ["950 ns", "12.3 µs", "4000 s"]);
    assert_eq!(
        [bytes(33_554_432), percent(0.02), percent(0.999), percent(1.0)],
        ["33.6 MB", "2%", "99.9%", "100%"]
    );
}

#[test]
fn a_share_never_rounds_to_none_or_to_all() {
    assert_eq!([0.0, 0.001, 0.999, 1.0].map(share), ["0%", "under 1%", "over 99%", "100%"]);
}
