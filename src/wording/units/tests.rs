use super::*;

#[test]
fn figures_keep_three_digits_in_a_fitting_unit() {
    assert_eq!([time(950), time(12_345), time(4_000_000_000_000)], ["950 ns", "12.3 µs", "4000 s"]);
    assert_eq!(
        [bytes(33_554_432), percent(0.02), percent(0.999), percent(1.0)],
        ["33.6 MB", "2%", "99.9%", "100%"]
    );
}
