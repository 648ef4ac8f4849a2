use super::{body, unit};
use crate::compiler::front::{Environment, read};

#[test]
fn what_the_tree_cannot_hold_spoils_only_its_own_function() {
    for (code, reason) in [
        ("asm volatile(\"nop\");", "inline assembly"),
        ("x = ({ 1; });", "statement inside an expression"),
        ("x = unknown;", "nothing declares `unknown`"),
        ("x = amd_bfe(x, 1, 2);", "`amd_bfe` is not a function"),
        ("x = min(x, 1u);", "which `min`"),
        ("int (^b)(void) = ^{ return 1; };", "a name"),
        ("int a[2] = { [1] = 3 };", "designated"),
        ("int a[x];", "cannot be evaluated"),
        ("int a[][2] = { 1, 2, 3, 4 };", "braces around each"),
        ("long long y;", "no such type"),
        ("x = 1ll;", "no literal"),
        ("int y __attribute__((vector_size(16)));", "`vector_size`"),
        ("switch (x) { case 0: if (x) { case 1: x++; } }", "`case` inside"),
        ("x = (int4)(x).y;", "compilers differ"),
        ("struct { int a : 3; } s;", "`:`"),
    ] {
        let unit = unit(&format!(
            "#line 7 \"a.cl\"\nvoid bad(int x) {{\n{code}\n}} void good() {{ return; }}"
        ));
        let obstacle = unit.functions[0].body.as_ref().expect_err(code).to_string();
        assert!(
            obstacle.starts_with("a.cl:8: ") && obstacle.contains(reason),
            "{code}: {obstacle}"
        );
        assert_eq!(body(&unit).len(), 1);
    }
}

#[test]
fn a_declaration_that_cannot_be_read_spoils_what_uses_its_names() {
    let unit = unit(
        "typedef float wide __attribute__((ext_vector_type(32)));
         float sqrt(wide x) { return 1; }
         kernel void takes(global wide *x) {}
         kernel void calls(global float *x) { *x = sqrt(*x); }
         kernel void good(global float *x) { *x = 1; }",
    );
    let read = unit.functions.iter().map(|function| (&*function.name, function.body.is_ok()));
    assert_eq!(
        Vec::from_iter(read),
        [("sqrt", false), ("takes", false), ("calls", false), ("good", true)]
    );
    assert!(unit.functions[1].is_kernel);
}

#[test]
fn what_changes_the_whole_source_in_an_unknown_way_is_refused() {
    for (source, options, reason) in [
        ("#pragma pack(1)", "", "`#pragma pack`"),
        ("%:define A 1", "", "digraphs"),
        ("// what??/\nint a;", "", "trigraphs"),
        ("#if __has_builtin(x)\n#endif", "", "cannot be evaluated"),
        ("", "-cl-std=CLC++", "no version"),
        ("", "-include x.h", "`-include`"),
    ] {
        let environment = Environment { options: options.into(), ..Environment::default() };
        let obstacle = read(source, &environment).err().unwrap();
        assert!(obstacle.reason.contains(reason), "{obstacle}");
    }
}

#[test]
fn no_nesting_overflows_the_stack() {
    for (open, middle, close) in [
        ("(", "x", ")"),
        ("-", " x", ""),
        ("(int)", "x", ""),
        ("x + ", "x", ""),
        ("x = ", "x", ""),
        ("abs(", "x", ")"),
        ("x || x && x | x ^ x & x == x < x << x + x * (", "x", ")"),
        ("(int2)(1, ", "x", ").x"),
        ("(int){", "x", "}"),
        ("sizeof(int[", "1", "])"),
        ("{", ";", "}"),
        ("if (x) x++; else ", "x", ""),
        ("for (;;) ", "x", ""),
        ("struct { ", "int x;", "} x;"),
        ("enum { e = sizeof(", "int", ") }"),
        ("__attribute__((aligned(sizeof(", "int", ")))) int"),
    ] {
        let code = format!("{}{middle}{}", format!("{open} ").repeat(1000), close.repeat(1000));
        let unit = unit(&format!("void f(int x) {{ {code}; }}"));
        let obstacle = unit.functions[0].body.as_ref().expect_err(open);
        assert!(obstacle.reason.contains("limit"), "{open}: {obstacle}");
    }
}
