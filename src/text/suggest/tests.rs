use super::*;

#[test]
fn slips_are_recognised_and_other_words_are_not() {
    let known = ["LOCAL", "PER_ITEM", "n"];
    assert_eq!(nearest("LOCLA", known), Some("LOCAL"));
    assert_eq!(nearest("peritem", known), Some("PER_ITEM"));
    assert_eq!(nearest("N", known), Some("n"));
    assert_eq!(nearest("m", known), None);
    assert_eq!(hint("width", known), "the choices are `LOCAL`, `PER_ITEM`, `n`");
}
