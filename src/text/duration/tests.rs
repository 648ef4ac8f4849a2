use super::*;

#[test]
fn a_time_has_one_unit_several_or_none() {
    let cases =
        [("7", 7.0), ("1e3s", 1e3), (" .5 minutes ", 30.0), ("1m30s", 90.0), ("1h 1m", 3660.0)];
    for (text, seconds) in cases {
        assert_eq!(parse(text), Ok(Duration::from_secs_f64(seconds)), "{text}");
    }
    assert_eq!(parse("1e30 days"), Ok(LONGEST));
}

#[test]
fn what_is_no_time_above_zero_is_refused() {
    for text in ["", "0", "0s", "-1s", "soon", "NaN", "3 parsecs"] {
        assert!(parse(text).is_err(), "{text}");
    }
}
