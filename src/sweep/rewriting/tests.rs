use super::rewriter::integer;

#[test]
fn a_macro_is_taken_for_a_number_only_if_it_is_a_signed_integer_literal() {
    let numbers = [("120", 120), ("(-0x7fL)", -127), ("010", 8), ("0", 0), (" ( 1 ) ", 1)];
    for (text, value) in numbers {
        assert_eq!(integer(text), Some(value), "{text}");
    }
    for text in ["", "1u", "0x1.0p-23f", "3.14", "(1) + (2)", "(-2147483647 - 1)", "float"] {
        assert_eq!(integer(text), None, "{text}");
    }
}
