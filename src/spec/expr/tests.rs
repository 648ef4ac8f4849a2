use super::error::Fallible;
use super::limits::*;
use super::{Expr, ExprError, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;
use std::sync::Arc;

const NAMES: [&str; 5] = ["A", "B", "TILE", "device.compute_units", "min"];

fn parse(text: &str) -> Result<Expr, ExprError> {
    Expr::parse(text, &NAMES.map(String::from))
}

fn eval_with(text: &str, slots: &[Value]) -> Result<Value, ExprError> {
    parse(text)?.eval(slots)
}

fn eval(text: &str) -> Result<Value, ExprError> {
    eval_with(text, &[6, 0, 16, 8, 3].map(Value::Int))
}

#[track_caller]
fn assert_gives(text: &str, shown: &str) {
    assert_eq!(eval(text).unwrap().to_string(), shown, "{text:.80}");
}

#[track_caller]
fn assert_names_limit(failure: &ExprError, limit: usize) {
    assert!(failure.message.contains(&format!("limit of {limit} ")), "{failure}");
}

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn every_cpython_case_agrees() {
    let mut lines = include_str!("../../../tests/data/cpython_expressions.jsonl").lines();
    let variables: Vec<(String, Value)> = serde_json::from_str(lines.next().unwrap()).unwrap();
    let (names, slots): (Vec<_>, Vec<_>) = variables.into_iter().unzip();
    let mut cases = 0;
    for line in lines {
        let (text, expected): (String, Option<String>) = serde_json::from_str(line).unwrap();
        let result = Expr::parse(&text, &names).and_then(|expr| expr.eval(&slots));
        // Within a list, strings are quoted, so the text tells every kind of value apart.
        let shown = result.map(|value| Value::List(Arc::new([value])).to_string());
        assert_eq!(
            shown.as_ref().ok(),
            expected.map(|repr| format!("[{repr}]")).as_ref(),
            "{text}: {shown:?}"
        );
        cases += 1;
    }
    assert!(cases > 2000);
}

#[test]
fn tuples_and_ranges_are_lists() {
    assert_gives("(1, 2) + range(2) + [3] + () + (4,)", "[1, 2, 0, 1, 3, 4]");
    assert_gives("1, A", "[1, 6]");
}

#[test]
fn newlines_and_comments_are_white_space() {
    assert_gives("A +\r\n\t1 # one more\n * 2", "8");
}

#[test]
fn a_dotted_name_is_one_name() {
    assert_gives("device.compute_units * 2", "16");
}

#[test]
fn a_variable_may_share_the_name_of_a_function() {
    assert_gives("min(min, 5)", "3");
}

#[test]
fn integer_helpers_take_whole_floats_only() {
    assert_gives("ceil_div(1e3, 3), round_up(A / 2, 2.0), ceil_log(1e3, 1e1)", "[334, 4, 3]");
    assert!(eval("ceil_div(1.5, 2)").unwrap_err().message.contains("not 1.5"));
}

#[test]
fn sizeof_takes_a_string_a_variable_or_a_bare_type() {
    assert_gives("sizeof('f64'), sizeof(f32), sizeof(float)", "[8, 4, 4]");
    assert_eq!(eval_with("sizeof(A)", &["f16".into()]), Ok(Value::Int(2)));
    assert_eq!(eval("sizeof('wide')").unwrap_err().message, "`wide` is not an element type");
}

#[test]
fn slots_are_sorted_distinct_and_leave_out_shadowed_names() {
    assert_eq!(parse("TILE + A * TILE").unwrap().slots(), [0, 2]);
    assert_eq!(parse("[A for A in range(B) if A < min]").unwrap().slots(), [1, 4]);
    assert_eq!(parse("[1][A] if -B else (TILE or min,)").unwrap().slots(), [0, 1, 2, 4]);
}

#[test]
fn conjuncts_split_only_a_top_level_and_or_chain() {
    let slots = |text| -> Vec<_> {
        parse(text).unwrap().conjuncts().iter().map(|part| part.slots().to_vec()).collect()
    };
    assert_eq!(
        slots("TILE and (A > 1 and B) and (A or B)"),
        [vec![2], vec![0], vec![1], vec![0, 1]]
    );
    assert_eq!(slots("1 <= A < B != TILE"), [vec![0], vec![0, 1], vec![1, 2]]);
    assert_eq!(slots("A and B or TILE"), [vec![0, 1, 2]]);
    assert_eq!(slots("not (A and B)"), [vec![0, 1]]);
}

#[test]
fn a_constant_reads_no_slot() {
    let constant = Expr::constant("x".into());
    assert!(constant.slots().is_empty());
    assert_eq!(constant.eval(&[]), Ok("x".into()));
}

#[test]
fn a_missing_slot_is_an_error() {
    assert_eq!(eval_with("1 + B", &[Value::Int(1)]).unwrap_err().span, 4..5);
}

#[test]
fn constant_lists_are_built_once() {
    for text in ["[1, -2, 2**2]", "(1, 2)", "range(1, 9)", "[[1], ['a']] * 2"] {
        let expr = parse(text).unwrap();
        let (Ok(Value::List(a)), Ok(Value::List(b))) = (expr.eval(&[]), expr.eval(&[])) else {
            panic!("{text} is no list");
        };
        assert!(Arc::ptr_eq(&a, &b), "{text}");
    }
}

#[test]
fn a_result_is_no_larger_than_a_value() {
    assert_eq!(size_of::<Fallible<Value>>(), size_of::<Value>());
}

#[test]
fn threads_can_share_an_expression() {
    let expr = Arc::new(parse("A + 1").unwrap());
    let result = std::thread::spawn(move || expr.eval(&[Value::Int(1)])).join();
    assert_eq!(result.unwrap(), Ok(Value::Int(2)));
}

#[test]
fn an_error_points_at_its_cause() {
    for (text, culprit, message) in [
        ("1 + (A + 1) // B + 2", "(A + 1) // B", "division by zero"),
        ("0 < A < 'é'", "A < 'é'", "cannot order an integer and a string"),
        ("[1, 2][A]", "A", "index 6 is out of range"),
        ("2 * ceil_div(A)", "ceil_div(A)", "takes 2 arguments, not 1"),
        ("'é' + €", "€", "unexpected character"),
        ("A + 'open", "'open", "no closing quote"),
        ("[k for k in A]", "A", "expected a list"),
        ("[k for k, j in A]", "for", "one name"),
        ("A TILE", "TILE", "expected an operator"),
        ("(A + 1", "", "expected `)`, found the end"),
        ("", "", "expected a value"),
    ] {
        let failure = eval(text).unwrap_err();
        assert_eq!(&text[failure.span.clone()], culprit, "{text}");
        assert!(failure.to_string().contains(message), "{text}: {failure}");
    }
}

#[test]
fn a_hint_says_what_to_write() {
    for (text, culprit, hint) in [
        ("A && B", "&&", "`and`"),
        ("A || B", "||", "`or`"),
        ("!A", "!", "`not x`"),
        ("A ? 1 : 2", "?", "`b if a else c`"),
        ("A == true", "true", "`True`"),
        ("A = 1", "=", "`==`"),
        ("bool(A = 1)", "=", "`==`"),
        ("1.0f", "1.0f", "no suffix"),
        ("010", "010", "`0o`"),
        ("TILES + 1", "TILES", "`TILE`"),
        ("sizeof(TILES)", "TILES", "`TILE`"),
        ("device.compute_unit", "device.compute_unit", "`device.compute_units`"),
        ("ceildiv(A, 2)", "ceildiv", "`ceil_div`"),
        ("range(A / 2)", "range(A / 2)", "`//`"),
        ("(k for k in [1])", "for", "`[2**k for"),
        ("max([1], key=abs)", "key", "by position"),
    ] {
        let failure = eval(text).unwrap_err();
        assert_eq!(&text[failure.span.clone()], culprit, "{text}");
        assert!(failure.hint.as_ref().is_some_and(|h| h.contains(hint)), "{text}: {failure:?}");
    }
}

#[test]
fn a_refusal_names_its_limit() {
    for (text, limit) in [
        ("range(10**12)", MAX_VALUE_SIZE),
        ("[0] * 10**18", MAX_VALUE_SIZE),
        ("'ab' * 2**62", MAX_VALUE_SIZE),
        ("[[[0] * 999] * 999] * 999", MAX_VALUE_SIZE),
        ("9**9**9", 64),
        ("1 << 10**12", 64),
        ("[[0 for j in range(10**5) if False] for k in range(10**5)]", MAX_STEPS),
        ("sum([[1]] * 10**5, [])", MAX_STEPS),
        ("[[t in s for t in ['b'] * 999] for s in ['a' * 10**5]]", MAX_STEPS),
        (&"x".repeat(MAX_WORD_BYTES + 1), MAX_WORD_BYTES),
        (&" ".repeat(MAX_TEXT_BYTES + 1), MAX_TEXT_BYTES),
    ] {
        assert_names_limit(&eval(text).unwrap_err(), limit);
    }
}

#[test]
fn growth_through_slots_meets_a_limit() {
    let list = Value::List(Arc::new([Value::Int(1)]));
    for (text, seed, limit) in [
        ("A + A", &list, MAX_VALUE_SIZE),
        ("A + A", &Value::from("x"), MAX_VALUE_SIZE),
        ("[A, A]", &list, MAX_VALUE_SIZE),
        ("[A for k in [1, 2]]", &list, MAX_VALUE_SIZE),
        ("[A]", &list, MAX_VALUE_DEPTH),
    ] {
        let grown = (0..40).try_fold(seed.clone(), |value, _| eval_with(text, &[value]));
        assert_names_limit(&grown.map(drop).unwrap_err(), limit);
    }
}

#[test]
fn deep_nesting_is_refused_before_the_stack_runs_out() {
    on_small_stack(|| {
        for opener in ["(", "[", "-", "not ", "2**", "abs(", "A[", "[0 for k in "] {
            let text = opener.repeat(50_000) + "1";
            assert_names_limit(&parse(&text).unwrap_err(), MAX_NESTING);
        }
    });
}

#[test]
fn the_deepest_tree_allowed_fits_the_stack() {
    on_small_stack(|| {
        for (open, close) in [
            ("[", "][0] * 1 == 1 and 1 or 0 if A else 0"),
            ("[", " for k in [1]][0] * 1 == 1 and 1 or 0 if A else 0"),
            ("max([", "] for k in [1])[0] * 1 == 1 and 1 or 0 if A else 0"),
            ("sum(", " for k in [1]) * 1 == 1 and 1 or 0 if A else 0"),
        ] {
            let nest = |levels| format!("{}A / 6{}", open.repeat(levels), close.repeat(levels));
            let deepest =
                (1..=MAX_NESTING).rev().find_map(|levels| parse(&nest(levels)).ok()).unwrap();
            assert!(format!("{deepest:?}").len() > 10_000);
            assert_eq!(deepest.conjuncts()[0].eval(&[Value::Int(6)]), Ok(Value::Int(1)));
        }
    });
}

#[test]
fn a_flat_chain_may_be_long() {
    on_small_stack(|| {
        for (link, last, shown) in [
            ("A+", "0", "180000"),
            ("A and ", "7", "7"),
            ("B or ", "7", "7"),
            ("A<=", "7", "True"),
            ("1 if B else ", "7", "7"),
        ] {
            assert_gives(&(link.repeat(30_000) + last), shown);
        }
        assert_gives(&format!("'x'{}", "[0]".repeat(30_000)), "x");
    });
}

#[test]
fn values_are_keys_by_structure() {
    let values = [
        1.into(),
        1.0.into(),
        true.into(),
        "1".into(),
        0.0.into(),
        (-0.0).into(),
        Value::Float(f64::NAN),
    ];
    assert_eq!(values.iter().chain(&values).collect::<HashSet<_>>().len(), values.len());
    assert_ne!(values[0], values[1]);
}

#[test]
fn only_a_whole_float_in_range_is_an_integer() {
    let bound = 2_f64.powi(63);
    let ints = [2.0, -bound, bound, 2.5, f64::NAN].map(|x| Value::Float(x).as_int());
    assert_eq!(ints, [Some(2), Some(i64::MIN), None, None, None]);
}

#[test]
fn json_that_is_no_value_is_refused() {
    for json in ["null", "{}", "9223372036854775808"] {
        assert!(serde_json::from_str::<Value>(json).is_err(), "{json}");
    }
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<i64>().prop_map(Value::Int),
        any::<f64>().prop_filter("finite", |x| x.is_finite()).prop_map(Value::Float),
        any::<i16>().prop_map(|n| Value::Float(n.into())),
        any::<bool>().prop_map(Value::Bool),
        prop::collection::vec(any::<char>(), 0..6)
            .prop_map(|text| String::from_iter(text).as_str().into()),
    ];
    scalar.prop_recursive(3, 12, 4, |item| {
        prop::collection::vec(item, 0..4).prop_map(|items| Value::List(items.into()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_shown_list_parses_back(value in values()) {
        let list = Value::List(Arc::new([value]));
        prop_assert_eq!(eval(&list.to_string()), Ok(list));
    }

    #[test]
    fn json_keeps_kind_and_value(value in values()) {
        let json = serde_json::to_string(&value).unwrap();
        prop_assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), value);
    }

    #[test]
    fn quotient_and_remainder_rebuild_the_dividend(a: i32, b: i32) {
        let slots = [a, b].map(|n| Value::Int(n.into()));
        let law = "B == 0 or A // B * B + A % B == A and ceil_div(A, B) == -(-A // B)";
        prop_assert_eq!(eval_with(law, &slots), Ok(Value::Bool(true)));
    }

    #[test]
    fn any_text_gives_a_value_or_a_span_within_it(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..10),
    ) {
        let text = pieces.concat();
        let span = eval(&text).err().map_or(0..0, |failure| failure.span);
        prop_assert!(text.get(span).is_some());
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "A", "é", "0", "1", "0x", "e", "_", ".", "'", "\\", "(", ")", "[", "]", ",", "-", "**", "<", "=",
    " ", "#", " for ", " in ", " if ", " else ", " not ", "max(", "sizeof(", " for k in ",
];
