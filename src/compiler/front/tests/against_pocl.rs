//! Holds the type of many expressions against what PoCL's compiler says it is.

use super::unit;
use crate::compiler::front::built_in::functions::OVERLOADED;
use crate::compiler::front::tree::{StmtKind, Unit};
use crate::compiler::front::types::{AddressSpace, Type};
use crate::compiler::proof::driver::Driver;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::collections::BTreeSet;

const EXPRESSIONS: usize = 8000;
const DECLARATIONS: &str = "bool b; char c; uchar uc; short s; ushort us; int i; uint u; long l; \
    ulong ul; size_t z; ptrdiff_t t; float f; double d; char4 c4; uchar4 uc4; short2 s2; int4 i4; \
    uint4 u4; long4 l4; float2 f2; float3 f3; float4 f4; double4 d4; ushort16 us16; enum E { ONE } e; \
    global float *p; global const int *q; global uint *r; struct S { short a[2]; float3 v; } st;";
const SCALARS: &str = "b c uc s us i u l ul z t f d e ONE true 'a' 1 1u 1l 2147483648 0x80000000 \
    0x100000000 1.f 1. 0x1p3f sizeof(i) vec_step(f3) get_global_id(0) get_work_dim() FLT_MAX M_PI \
    M_PI_F INFINITY UINT_MAX LONG_MIN INT_MIN CHAR_MAX DBL_EPSILON p[i] *q st.a[1] f4.x uc4.s3";
const VECTORS: &str = "c4 uc4 s2 i4 u4 l4 f2 f3 f4 d4 us16 st.v f3.hi f4.xyz us16.even.lo";
/// These stand alone, since a pointer where a number belongs can crash the compiler.
const POINTERS: [&str; 7] =
    ["p + uc", "l + q", "p - p", "&q[z]", "b ? p : 0", "p == p", "*(r + 1)"];
const OPERATORS: &str = "+ - * / % << >> & | ^ < == && || ,";
/// Each `@` is an operand.
const FORMS: [&str; 21] = [
    "-@",
    "~@",
    "!@",
    "+@",
    "@ ? @ : @",
    "i ? @ : @",
    "uc += @",
    "f4 *= @",
    "s++ + @",
    "(float4)(@)",
    "convert_short_sat(@)",
    "convert_uint4_rte(@)",
    "as_int(@)",
    "native_exp(@)",
    "half_divide(@, @)",
    "vload4(@, p)",
    "vload2(@, q)",
    "shuffle(@, u4)",
    "atomic_add(r, @)",
    "atomic_inc(r) + @",
    "atomic_xchg(p, @)",
];

fn word(list: &'static str, rng: &mut Xoshiro256PlusPlus) -> &'static str {
    Vec::from_iter(list.split_whitespace()).choose(rng).unwrap()
}

fn expression(depth: u32, rng: &mut Xoshiro256PlusPlus) -> String {
    if depth == 0 {
        return word(if rng.random_bool(0.75) { SCALARS } else { VECTORS }, rng).into();
    }
    let form = match rng.random_range(0..5) {
        0 | 1 => format!("@ {} @", word(OPERATORS, rng)),
        2 => FORMS.choose(rng).unwrap().to_string(),
        _ => {
            let (names, _, operands, _) = OVERLOADED.choose(rng).unwrap();
            format!("{}({})", word(names, rng), vec!["@"; operands.len()].join(", "))
        }
    };
    // Few functions take operands of several types.
    let mut operand = String::new();
    let mut pieces = form.split('@');
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| {
        if operand.is_empty() || rng.random_bool(0.6) {
            operand = expression(rng.random_range(0..depth), rng);
        }
        format!("{text}({operand}){piece}")
    })
}

fn spelling(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Scalar(element) => element.c_name().into(),
        Type::Size { is_signed } => if *is_signed { "ptrdiff_t" } else { "size_t" }.into(),
        Type::Vector(element, width) => format!("{}{width}", element.c_name()),
        Type::Pointer(to) => {
            assert_eq!(to.space, Some(AddressSpace::Global));
            format!("global {} {} *", if to.is_const { "const" } else { "" }, spelling(&to.ty))
        }
        other => panic!("no expression here has the type {other:?}"),
    }
}

/// The type of the expression that is the body of each function, unless that was refused.
fn types(unit: &Unit) -> impl Iterator<Item = Option<String>> {
    unit.functions.iter().map(|function| match &function.body.as_ref().ok()?[0].kind {
        StmtKind::Expr(expr) => Some(spelling(&expr.ty)),
        other => panic!("{other:?}"),
    })
}

/// The lines of a source, from 0, on which PoCL reports an error that has these words.
fn errors(log: &str, words: &str) -> BTreeSet<usize> {
    let lines = log.lines().filter(|line| line.starts_with("error") && line.contains(words));
    let number = |line: &str| line.split_once("claims:")?.1.split(':').next()?.parse().ok();
    lines.filter_map(number).collect()
}

#[test]
fn every_type_is_the_one_that_a_compiler_gives() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let drawn = (0..EXPRESSIONS).map(|_| expression(2, &mut rng));
    let expressions = Vec::from_iter(drawn.chain(POINTERS.map(String::from)));
    let functions =
        expressions.iter().zip(0..).map(|(it, n)| format!("void of{n}() {{ {it}; }}\n"));
    let unit = unit(&format!("{DECLARATIONS}\n{}", String::from_iter(functions)));
    let typed = expressions.iter().zip(types(&unit));
    let mut claims = Vec::from_iter(typed.filter_map(|(it, ty)| Some((it.as_str(), ty?))));
    // A false claim at the end shows that the compiler has got that far.
    claims.push(("uc + uc", "uchar".into()));

    let lines = claims.iter().map(|(expression, ty)| {
        let is_same = format!("__builtin_types_compatible_p(__typeof__({expression}), {ty})");
        format!("_Static_assert({is_same}, \"another type\");\n")
    });
    let lines = String::from_iter(lines);
    let source = format!("void all() {{ {DECLARATIONS}\n#line 0 \"claims\"\n{lines}}}");
    let built = Driver::pocl().build(&source, "-w");
    let log = built.err().unwrap().to_string();

    // The front end is no checker, so it gives a type to some that the compiler refuses.
    let (wrong, refused) = (errors(&log, "another type"), errors(&log, ""));
    assert_eq!(Vec::from_iter(wrong.iter().map(|&line| &claims[line])), [claims.last().unwrap()]);
    assert!(claims.len() - refused.len() > EXPRESSIONS / 3, "{} were refused", refused.len());
}
