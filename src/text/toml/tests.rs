use super::*;

#[test]
fn neighbours_in_a_table_share_a_comment_and_an_empty_table_is_left_out() {
    let lines = [("a", "why"), ("b", "why"), ("c", "")];
    let lines = lines.map(|(key, why)| Line::pair(key, number("0xff")).above(why));
    let header = Line::verbatim("[t]");
    let expected = "\n[t]\n# why\na = 0xff\nb = 0xff\nc = 0xff\n";
    assert_eq!(text(&table(header.clone(), lines.into())), expected);
    assert!(table(header, Vec::new()).is_empty());
}

#[test]
fn a_comment_wraps_between_words_and_never_becomes_a_key() {
    let item = Line::item("x").above("work-item\nb = 1 ".repeat(20)).beside("source");
    let written = text(&long_list("a", vec![item]));
    assert!(written.lines().all(|line| line.len() <= WIDTH && !line.ends_with('-')), "{written}");
    assert_eq!(::toml::de::DeTable::parse(&written).unwrap().get_ref().len(), 1);
}
