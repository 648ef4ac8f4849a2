use super::*;

#[test]
fn escapes_keep_the_spelling_that_hashes_depend_on() {
    assert_eq!(escaped("a \"b\"\\??/\n1é".as_bytes()), r#"a \"b\"\\\?\?/\0121\303\251"#);
}

#[test]
fn an_identifier_is_ascii_and_starts_with_no_digit() {
    assert!(["x", "_", "TILE_2"].into_iter().all(is_identifier));
    assert!(!["", "2x", "a-b", "é"].into_iter().any(is_identifier));
}
