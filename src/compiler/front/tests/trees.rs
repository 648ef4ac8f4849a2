use super::{body, last_expr, unit};
use crate::compiler::front::tree::{Expr, ExprKind, StmtKind, Unit};
use crate::compiler::front::types::{AddressSpace, Length, Type};
use crate::compiler::front::{Environment, read};
use crate::spec::element::ElementType;

/// An expression with each operator before its operands.
fn shown(unit: &Unit, expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Variable(id) => unit.variable(*id).name.clone(),
        ExprKind::Integer(text, _) | ExprKind::Member(text) | ExprKind::BuiltIn(text) => {
            text.clone()
        }
        ExprKind::Unary(operator) | ExprKind::Binary(operator) => (*operator).into(),
        ExprKind::Assign(operator) => format!("{}=", operator.unwrap_or("")),
        other => format!("{other:?}"),
    };
    let parts = Vec::from_iter(expr.parts.iter().map(|part| shown(unit, part)));
    if parts.is_empty() { head } else { format!("({head} {})", parts.join(" ")) }
}

#[test]
fn operators_bind_as_in_c() {
    for (code, expected) in [
        ("a - b - 1 << 2 & a == b", "(& (<< (- (- a b) 1) 2) (== a b))"),
        (
            "a = b <<= a ? 1, 2 : b ? 3 : 4",
            "(= a (<<= b (Conditional a (, 1 2) (Conditional b 3 4))))",
        ),
        ("(T)*p - (a)*b", "(- (Cast (Deref p)) (* a b))"),
        ("-1[p] + s->f", "(+ (- (Index p 1)) (f (Deref s)))"),
        ("(int2)(a, b).y + (int2)a", "(+ (y (Vector a b)) (Cast a))"),
        ("(struct S){ NEXT }.f", "(f (Cast (List (-2))))"),
        ("int T = 1; (T)-a", "(- T a)"),
    ] {
        let unit = unit(&format!(
            "typedef int T; struct S {{ int f; }}; enum {{ FIRST = -3, NEXT }};
             void f(int a, int b, int *p, struct S *s) {{ {code}; }}"
        ));
        assert_eq!(shown(&unit, last_expr(&unit)), expected);
    }
}

#[test]
fn places_are_those_of_the_users_files() {
    let unit = unit(
        "#line 1 \"a.h\"\n#define TWICE(x) \\\n x; \\\n x\n#line 20 \"b\\303\\251.cl\"
         void f(int a) { /* one\n two */ a++;\n\n TWICE(\na--); a \\\n = 1;\nreturn; }",
    );
    assert_eq!(Vec::from_iter(body(&unit).iter().map(|it| it.at.line)), [21, 23, 23, 24, 26]);
    assert_eq!(&*unit.functions[0].at.file, "bé.cl");
}

#[test]
fn a_name_means_its_innermost_declaration_so_far() {
    let unit = unit("constant int a = 1; void f() { { int a; } a; } constant int later = 2;");
    assert_eq!(last_expr(&unit).kind, ExprKind::Variable(unit.globals[0].0));
    assert!(super::unit("void f() { later; } constant int later = 2;").functions[0].body.is_err());
}

#[test]
fn a_call_names_its_definition_wherever_that_stands() {
    let unit = unit(
        "int late(int); void f() { late(1.5f); } int late(int x) { return x; }
         __attribute__((overloadable)) int g(int x) { return x; }
         __attribute__((overloadable)) float g(float x) { return x; }
         void h() { g(1.5f); }",
    );
    let StmtKind::Expr(call) = &unit.functions[0].body.as_ref().unwrap()[0].kind else { panic!() };
    assert_eq!((&call.kind, &last_expr(&unit).kind), (&ExprKind::Call(1), &ExprKind::Call(3)));
}

#[test]
fn a_pointer_keeps_the_space_and_the_qualifiers_of_what_it_points_into() {
    let unit =
        unit("typedef struct { float a[2][3]; } S; void f(const global S s[]) { s[1].a[0] + 1; }");
    let pointee = last_expr(&unit).ty.pointee().unwrap();
    assert_eq!((pointee.space, pointee.is_const), (Some(AddressSpace::Global), true));
    assert_eq!((&pointee.ty, &*unit.records[0].name), (&Type::Scalar(ElementType::F32), "S"));
}

#[test]
fn lengths_and_hints_name_only_symbols() {
    let environment = Environment { symbols: [("N".into(), 8)].into(), ..Environment::default() };
    let source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define TWO 2\n#define UNROLL _Pragma(\"unroll TWO\")
        enum { PAD = 1 };
        void f() { const int n = N; int a[n + PAD], b[] = { 1, 2, 3, };
            UNROLL for (;;) {}\n#pragma unroll N\nwhile (1); __attribute__((opencl_unroll_hint)) do {} while (1); }";
    let (unit, premises) = read(source, &environment).unwrap();
    let lengths = unit.variables.iter().filter_map(|variable| match &variable.ty.ty {
        Type::Array(_, length) => Some(length.clone()),
        _ => None,
    });
    assert_eq!(
        Vec::from_iter(lengths),
        [Length { text: "(N + 1)".into(), value: 9 }, Length::of(3)]
    );
    let hints = body(&unit).iter().filter_map(|statement| match &statement.kind {
        StmtKind::Loop(found) => found.hint.as_deref(),
        _ => None,
    });
    assert_eq!(Vec::from_iter(hints), ["unroll 2", "unroll N", "unroll"]);
    assert_eq!(unit.pragmas[0].0, "OPENCL EXTENSION cl_khr_fp64 : enable");
    assert!(premises.fixed_symbols.is_empty());
}

#[test]
fn a_type_that_depends_on_the_device_is_a_premise() {
    let typed = |code: &str, options: &str, driver: &[(&str, Option<i64>)]| {
        let driver = driver.iter().map(|&(name, value)| (name.into(), value)).collect();
        let environment = Environment { options: options.into(), driver, ..Environment::default() };
        let (unit, premises) =
            read(&format!("void f(size_t s) {{ {code}; }}"), &environment).unwrap();
        (last_expr(&unit).ty.clone(), premises.driver.len())
    };
    let scalar = Type::Scalar;
    assert_eq!(typed("0.5", "", &[]), (scalar(ElementType::F64), 1));
    assert_eq!(typed("0.5", "", &[("cl_khr_fp64", None)]), (scalar(ElementType::F32), 1));
    assert_eq!(typed("0.5", "-cl-single-precision-constant", &[]), (scalar(ElementType::F32), 0));
    assert_eq!(
        typed("s + 1L", "", &[("__SIZEOF_SIZE_T__", Some(4))]),
        (scalar(ElementType::I64), 1)
    );
    assert_eq!(typed("min(s, s) + 1u", "", &[]), (Type::SIZE, 0));
}
