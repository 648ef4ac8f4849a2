//! Corners of OpenCL C, which must mean the same in the simple form.

use super::{LANES, Sample, sample};

#[test]
fn moving_pointers_unions_and_casts_are_kept() {
    let body = "union { int whole; uchar bytes[4]; } pun; pun.whole = x[i];
        global const short *halves = (global const short *)x + 2 * i;
        global int *to = y + i;
        for (global const int *p = x + i; p != x + i + 3; p++, to += n) *to = *p + *halves++;
        *to = pun.bytes[1] + ((global const int2 *)x)[i].y;";
    sample(body).assert_same(&[LANES]);
}

#[test]
fn a_const_array_may_be_made_of_variables() {
    let body = "const int both[2] = {m, n}, own[3] = {i, x[i]}; const int2 pair = {i, m};
        y[i] = both[i & 1] + own[i % 3] + pair.x;";
    sample(body).assert_same(&[LANES]);
}

#[test]
fn a_vector_of_bytes_can_be_incremented() {
    let body = "uchar4 v = as_uchar4(x[i]); v++; uchar4 w = v--; y[i] = as_int(v + --w);";
    sample(body).assert_same(&[LANES]);
}

#[test]
fn a_cast_to_a_vector_covers_its_whole_operand() {
    let body = "int4 v = vload4(i, x); int4 w = (int4)((v + v).y) + (int4)((x + 1)[i]);
        y[i] = w.x + 3 * w.w;";
    sample(body).assert_same(&[LANES]);
}

#[test]
fn a_helper_sees_a_copy_of_an_argument_that_it_changes_through_a_pointer() {
    let above = "typedef struct { int *at; } link;
        int bump(int *p, int before) { *p += 5; return before; }
        int follow(link to, int before) { *to.at *= 3; return before; }";
    let body = "int v = x[i]; link to = {&v}; int a = bump(&v, v); int b = follow(to, v);
        y[i] = a + 7 * b + 100 * v;";
    Sample { above, ..sample(body) }.assert_same(&[LANES]);
}

#[test]
fn a_built_in_function_may_write_through_a_private_pointer() {
    let body = "float whole, kept[4] = {0}; int power;
        float part = modf(x[i], &whole) + frexp(x[i + 1], &power);
        if (x[i] > 0) vstore2((float2)(part, whole), 1, kept);
        y[i] = kept[2] - kept[3] + power;";
    Sample { ty: "float", keys: "", ..sample(body) }.assert_same(&[LANES]);
}

#[test]
fn a_variable_that_is_used_for_one_thing_after_another_keeps_each_value() {
    let body = "int t, k, last = 0;
        for (k = 0; k < m; k++) { t = x[i + k]; if (t > 50) last = t; }
        y[i] = t + k;
        for (k = 0; k < 3; k++) { if (k) y[i] += t; t = last + k; }";
    sample(body).assert_same(&["SHAPE=1 WIDTH_X=4 STEPS=2"]);
}

#[test]
fn a_load_along_a_loop_does_not_pass_a_store_to_its_buffer() {
    let body = "for (int k = 0; k < m; k++) y[i * 32 + k + 1] = y[i * 32 + k] + x[k];";
    sample(body).assert_same(&["SHAPE=1 WIDTH_X=2 STEPS=4"]);
    assert!(!sample(body).has_teams());
}

#[test]
fn a_field_may_be_const_and_be_named_like_a_component() {
    let above = "typedef struct { const float x; float s; } pair;";
    let body = "pair p = {x[i], 2}; p.s += i; y[i] = p.x * p.s;";
    Sample { above, ty: "float", keys: "", ..sample(body) }.assert_same(&[LANES]);
}

#[test]
fn a_bool_becomes_the_vector_that_the_compiler_makes_of_it() {
    let body = "bool b = x[i] > 0; float4 v = (float4)b; y[i] = v.x + 3;";
    Sample { ty: "float", keys: "", ..sample(body) }.assert_same(&[LANES]);
}
