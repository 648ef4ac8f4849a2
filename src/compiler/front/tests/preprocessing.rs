use crate::compiler::front::context::Context;
use crate::compiler::front::{Environment, Premises, preprocess, read};

fn expanded(source: &str, environment: &Environment) -> (String, Premises) {
    let mut context = Context::new(environment, None).unwrap();
    let tokens = preprocess::run(source, &mut context).unwrap();
    (Vec::from_iter(tokens.iter().map(|token| &*token.text)).join(" "), context.premises)
}

#[track_caller]
fn assert_expands(source: &str, expected: &str) {
    assert_eq!(expanded(source, &Environment::default()).0, expected, "{source}");
}

fn with_symbols(names: &[&str]) -> Environment {
    Environment {
        symbols: names.iter().map(|&name| (name.into(), 4)).collect(),
        ..Environment::default()
    }
}

#[test]
fn a_macro_is_never_expanded_inside_itself() {
    assert_expands("#define a b + a\n#define b a\na b", "a + a b + a");
    assert_expands("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g");
    assert_expands("#define z z[0]\n#define f(a) a\nf(f(z))", "z [ 0 ]");
    assert_expands("#define f(a) [a]\n#define open f(1 +\nopen 2) f", "[ 1 + 2 ] f");
}

#[test]
fn operands_are_expanded_unless_they_are_pasted_or_quoted() {
    let macros = "#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\n#define S(a) #a\n";
    assert_expands(
        &format!("{macros}J(float, N) K(float, N) J(, N) J(x,) J(<, <=)"),
        "floatN float4 4 x <<=",
    );
    assert_expands(&format!(r#"{macros}S(N  + "a\n") S()"#), r#""N + \"a\\n\"" """#);
    assert_expands(
        "#define T(x, y, z) x ## y ## z\nT(1,2,3) T(,4,5) T(6,,7) a T(,,8) T(,,)",
        "123 45 67 a 8",
    );
}

#[test]
fn further_operands_keep_their_commas() {
    assert_expands(
        "#define F(a, ...) a(__VA_ARGS__)\nF(g, 1, (2, 3)) F(h)",
        "g ( 1 , ( 2 , 3 ) ) h ( )",
    );
    assert_expands("#define P(f, r...) p(f, ## r)\nP(a) P(a, b)", "p ( a ) p ( a , b )");
}

#[test]
fn a_condition_is_worked_out_in_the_widest_types() {
    for (condition, holds) in [
        ("1 << 40 > 0", true),
        ("-1 < 0u", false),
        ("0xFFFFFFFF > -1", true),
        ("0 && 1 / 0", false),
        ("-7 / 2 == -3 && -7 % 2 == -1", true),
        ("'a' == 97 ? NOTHING : 1", false),
        ("defined A && !defined(B) && HAS_A && true", true),
    ] {
        let source =
            format!("#define A\n#define HAS_A defined(A)\n#if {condition}\n1\n#else\n0\n#endif");
        assert_expands(&source, if holds { "1" } else { "0" });
    }
}

#[test]
fn a_conditional_may_stand_among_a_macros_operands() {
    assert_expands("#define F(a, b) b a\nF(1,\n#if 0\n2\n#elif 1\n3\n#else\n4\n#endif\n)", "3 1");
}

#[test]
fn a_no_break_space_is_a_blank() {
    assert_expands("\u{a0}#define\u{a0}F\u{a0}(x)\nF +\u{a0}+ '\u{a0}'", "( x ) + + '\u{a0}'");
}

#[test]
fn options_define_and_undefine_in_their_order() {
    let options = r#"-DA -D B=2 -DC=3 -UC -D"F(x)=x + 1" -I . -cl-mad-enable"#.into();
    let environment = Environment { options, ..Environment::default() };
    let (text, premises) = expanded("A B F(5)\n#ifdef C\nC\n#endif", &environment);
    assert_eq!((&*text, premises.driver.len()), ("1 2 5 + 1", 0));
}

#[test]
fn every_undefined_name_that_a_conditional_asks_for_is_a_premise() {
    let source = "#define OWN V\n#if OWN > 2 || defined(W)\nnew\n#elif X\n#endif\n#if 0\n#if Y\n#endif\n#endif";
    let (text, premises) = expanded(source, &Environment::default());
    assert_eq!(
        (&*text, Vec::from_iter(premises.driver.keys().map(String::as_str))),
        ("", vec!["V", "W", "X"])
    );
    let environment =
        Environment { driver: [("V".into(), Some(3))].into(), ..Environment::default() };
    let (text, premises) = expanded(source, &environment);
    assert_eq!((&*text, premises.driver["V"]), ("new", Some(3)));
}

#[test]
fn a_symbol_stays_a_name_unless_its_value_makes_code() {
    let source = "#define J(a, b) a##b\n#define K(a, b) J(a, b)\n#define S(a) #a\n#define Q(a) S(a)
        #if A > 2 && defined(D)\nK(float, B) Q(C) J(x, D) D\n#endif";
    let (text, premises) = expanded(source, &with_symbols(&["A", "B", "C", "D"]));
    assert_eq!(text, "float4 \"4\" xD D");
    assert_eq!(Vec::from_iter(premises.fixed_symbols), ["A", "B", "C"]);
    let source = "enum { E = A + 1 }; void f() { int a[B * 2], b[sizeof(int[C])]; }";
    let (_, premises) = read(source, &with_symbols(&["A", "B", "C"])).unwrap();
    assert_eq!(Vec::from_iter(premises.fixed_symbols), ["A", "C"]);
}

#[test]
fn an_error_that_is_reached_spoils_the_bodies_and_keeps_the_premises() {
    let source = "#ifndef cl_rare\n#error needs it\n#endif\nkernel void k() {}";
    let (unit, premises) = read(source, &Environment::default()).unwrap();
    assert!(unit.functions[0].body.as_ref().unwrap_err().reason.contains("#error needs it"));
    assert_eq!(premises.driver["cl_rare"], None);
}

#[test]
fn macros_that_multiply_without_end_are_refused() {
    let doubling: String = (0..40).map(|n| format!("#define m{} m{n} m{n}\n", n + 1)).collect();
    let nested = format!("#define f(a) a\n{}1{}", "f(".repeat(500), ")".repeat(500));
    let pasted =
        format!("#define j(a) a##a\n#define k(a) j(a)\n{}x{}", "k(".repeat(60), ")".repeat(60));
    for source in [format!("#define m0\n{doubling}m40"), nested, pasted] {
        assert!(read(&source, &Environment::default()).err().unwrap().reason.contains("limit"));
    }
}
