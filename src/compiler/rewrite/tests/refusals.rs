//! What is not rewritten, and the line and the reason that the user is given.

use super::{PLAIN, Sample, sample};
use crate::compiler::proof::driver::Driver;
use crate::compiler::proof::pair::Pair;

#[test]
fn a_statement_that_is_refused_is_named_by_its_line_and_its_reason() {
    let together = "is not rewritten, since it depends on which work-items run together";
    for (statement, reason) in [
        ("goto end; end: ;", "`goto` is not rewritten"),
        ("volatile int seen = x[i];", "`seen` is volatile"),
        ("y[i] = ((volatile global int *)y)[0];", "this reads or writes volatile memory"),
        (
            "y[atomic_inc(y) + 1] = i;",
            "the result of `atomic_inc` is used, so work-items communicate",
        ),
        (
            "printf(\"%d\", i);",
            "`printf` is not rewritten, since its lines would come in another order",
        ),
        ("y[i] = sub_group_reduce_add(i);", together),
        ("y[i] = work_group_reduce_add(i);", together),
        ("y[i] = get_sub_group_local_id();", "`get_sub_group_local_id` is not rewritten"),
        ("mem_fence(CLK_GLOBAL_MEM_FENCE);", "work-items communicate through memory"),
        ("barrier(CLK_GLOBAL_MEM_FENCE);", "work-items wait for each other at a barrier"),
        ("local int cells[4]; cells[0] = 1;", "work-items share `cells` in local memory"),
        ("__asm__ volatile (\"nop\");", "assembly"),
        ("y[i] = get_global_id(m & 1);", "the axis of `get_global_id` is not 0, 1 or 2"),
        ("*(global int *)(ulong)x[i] = 1;", "a pointer is made from a number"),
        ("y[i] = \"abc\"[i & 1];", "a string is not rewritten"),
        ("frexp(1.5f, y + i);", "`frexp` writes to memory that is not private"),
        (
            "switch (i) { case 0: if (m) { case 1: y[i] = 1; } }",
            "a `case` inside another statement",
        ),
        ("switch (i) { int t; case 0: t = 1; y[i] = t; }", "a jump passes the declaration of `t`"),
        ("int t[2][2] = {i, 2, 3, 4}; y[i] = t[1][0];", "cannot be assigned one by one"),
        ("int2 t[2] = {i, 2, 3, 4}; y[i] = t[1].x;", "cannot be assigned one by one"),
        ("float t[5] __attribute__((aligned(16)));", "would hold for one lane only"),
        ("const int c = 3; constant int t[1] = {c};", "`t` is made from a private variable"),
        ("#pragma clang fp reassociate(on)", "the effect of `#pragma clang fp"),
    ] {
        let refusal = sample(&format!("y[i] = 0;\n{statement}\ny[i]++;")).refusal();
        assert!(refusal.starts_with("k.cl:4: ") && refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn what_a_helper_does_is_refused_at_the_line_of_the_helper() {
    for (above, reason) in [
        ("int f(int v) { if (v) goto end; v++; end: return v; }", "`goto` is not rewritten"),
        ("int f(int v) { return v ? f(v - 1) : 0; }", "`f`"),
        ("int f(int v) { static int calls; return calls++; }", "`calls` is static"),
        (
            "int calls; int f(int v) { return calls++; }",
            "`calls` is a variable of the whole program",
        ),
        ("__attribute__((optnone)) int f(int v) { return v; }", "`optnone`"),
    ] {
        let refusal = Sample { above, ..sample("y[i] = f(i);") }.refusal();
        assert!(refusal.starts_with("k.cl:1: ") && refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn a_helper_that_is_never_called_is_no_obstacle() {
    let above = "void unused(global int *y) { goto end; end: printf(\"%d\", atomic_inc(y)); }";
    assert_eq!(Sample { above, ..sample("y[i] = 1;") }.rewritten().unwrap().shapes(), [1]);
}

#[test]
fn helpers_that_multiply_when_inlined_are_refused() {
    let doubled =
        (1..24).map(|n| format!("int f{n}(int v) {{ return f{0}(v) + f{0}(v + 1); }}", n - 1));
    let above = &format!("int f0(int v) {{ return v; }}{}", String::from_iter(doubled));
    let refusal = Sample { above, ..sample("y[i] = f23(i);") }.refusal();
    assert_eq!(refusal, "k.cl:1: with its helpers inlined, the kernel is too large to rewrite");
}

#[test]
fn a_local_id_is_refused_where_the_driver_chooses_the_local_size() {
    assert_eq!(
        Sample { local: &[0], ..sample("y[i] = get_local_id(0);") }.refusal(),
        "k.cl:3: `get_local_id` depends on a local size that the driver chooses"
    );
}

#[test]
fn a_spec_that_repeats_its_launch_is_refused() {
    let kernel = Sample { body: "y[i]++;", ..PLAIN };
    let refusal =
        Pair::new(&kernel.source(), &(kernel.spec() + "repeat = 2"), &Driver::pocl().device);
    assert!(refusal.err().unwrap().starts_with("only a spec with one launch"));
}
