use super::*;

#[test]
fn comments_and_literals_name_nothing() {
    let words = Words::of("b = '\"' + a; // C \\\n D\n/* E */ f(\"G \\\" H // \\\\\", 12);");
    assert_eq!(words.iter().collect::<Vec<_>>(), ["12", "a", "b", "f"]);
}

#[test]
fn part_of_a_word_is_not_named() {
    let words = Words::of("TILE_M + TILE_ + N // ##");
    assert!(words.may_name("TILE_M"));
    assert!(!words.may_name("TILE"));
    assert!(!words.may_name("TILE_N"));
}

#[test]
fn a_splice_or_a_stray_apostrophe_hides_no_word() {
    assert!(Words::of("TI\\\nLE").may_name("TILE"));
    assert!(Words::of("#if 0\ndon't\n#endif\nTILE").may_name("TILE"));
}

#[test]
fn a_name_that_can_be_pasted_is_named() {
    for paste in ["##", "#\\\n#", "%:%:"] {
        let words = Words::of(&format!("#define T(x) TILE_ {paste} x\nT(M) TILE"));
        assert!(words.may_name("TILE_M") && words.may_name("TILE_37M"), "{paste}");
        assert!(!words.may_name("TILE_N"), "{paste}");
    }
}

#[test]
fn the_string_of_a_pragma_operator_names_macros() {
    assert!(Words::of("_Pragma(\"unroll STEPS\")").may_name("STEPS"));
}

#[test]
fn an_option_names_macros_inside_quotes_and_may_paste() {
    let mut words = Words::of("AREA");
    words.add("-DAREA=\"W * H\"");
    assert!(words.may_name("W") && !words.may_name("WH"));
    words.add("-DCAT(a,b)=a##b");
    assert!(words.may_name("WH"));
}

#[test]
fn a_name_beyond_ascii_is_never_ruled_out() {
    assert!(Words::of("a ## größe").may_name("größe"));
}
