use super::*;

#[test]
fn counts_parse_as_people_write_them() {
    let cases = [
        ("1e6", 1_000_000),
        ("2^20", 1 << 20),
        ("2**20", 1 << 20),
        ("1_000_000", 1_000_000),
        ("16M", 16_000_000),
        ("16Mi", 16 << 20),
        ("1.5k", 1500),
        ("1.024E9", 1_024_000_000),
        ("1e+3", 1000),
    ];
    for (text, count) in cases {
        assert_eq!(parse_count(text), Ok(count), "{text}");
    }
}

#[test]
fn what_is_not_a_whole_number_is_refused() {
    for text in ["", "-1", "1.5", "2^63", "9^999", "1e-3", "1e999", "16m", "M", "ten", "1,5"] {
        assert!(parse_count(text).is_err(), "{text}");
    }
}
