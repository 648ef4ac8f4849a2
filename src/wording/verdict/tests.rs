use super::*;

#[test]
fn a_measurement_has_its_interval_or_the_reason_for_none() {
    let evidence = Evidence { time_ci_ns: None, ..Evidence::example() };
    assert_eq!(speedup(&evidence).phrase, "5.40x the baseline (95% interval 5.30x to 5.50x)");
    assert_eq!(speedup(&evidence).note, "5.30x to 5.50x");
    assert_eq!(time(&evidence).phrase, "1.20 µs (too few samples for an interval)");
}

#[test]
fn an_estimated_count_is_marked_and_only_a_table_groups_its_digits() {
    let evidence =
        Evidence { valid_configs: 12_000, valid_configs_estimated: true, ..Evidence::example() };
    let Finding { value, note, phrase } = tried(&evidence);
    assert_eq!(
        [value, note, phrase],
        ["under 1%", "60 of about 12,000 configs", "tried 60 of about 12000 configs"]
    );
}
