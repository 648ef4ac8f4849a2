use super::{Build, Draft, Guesses, OneFile, Paths, Source, guess};
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::source::flatten;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SAMPLES: [&str; 3] = [
    include_str!("../../../tests/data/init/elementwise.cl"),
    include_str!("../../../tests/data/init/grids.cl"),
    include_str!("../../../tests/data/init/groups.cl"),
];

fn draft(text: &str) -> Result<Draft> {
    source(text)?.draft("k", &Guesses::default())
}

fn source(text: &str) -> Result<Source> {
    Source::new(text.into(), &Build::default())
}

fn toml(draft: &Draft) -> String {
    draft.to_toml(&Paths { sources: vec!["k.cl".into()], include_dirs: Vec::new() })
}

/// The draft of the kernel `k` must be a valid spec with each of these.
#[track_caller]
fn assert_drafts(text: &str, parts: &[&str]) {
    let toml = toml(&draft(text).unwrap());
    for part in parts {
        assert!(toml.contains(part), "`{part}` is not in:\n{toml}");
    }
}

#[test]
fn only_definitions_that_a_build_sees_are_kernels() {
    let text = r#"
        // kernel void a(global int *x) {}
        constant char b[] = "kernel void b(global int *x) {}";
        #if 0
        kernel void c(global int *x) { don't }
        #endif
        kernel void d(global int *x);
        void __attribute__((annotate("kernel"))) e(global int *x) {}
        #define MAKE(name) __kernel void name##_all(global int *x) {}
        MAKE(f)
        __attribute__((vec_type_hint(float4))) void __kernel g(void) {}"#;
    assert_eq!(source(text).unwrap().kernels(), ["f_all", "g"]);
}

#[test]
fn element_types_are_followed_to_their_definition() {
    for (before, spelling, expected) in [
        ("", "unsigned", r#""u32", len = "n""#),
        ("", "long unsigned int", r#""u64", len = "n""#),
        ("", "signed char", r#""i8", len = "n""#),
        ("", "short3", r#""i16x3", len = "n""#),
        ("typedef double a; typedef a b;", "b", r#""f64", len = "n""#),
        ("#ifdef D\n#define R double\n#elif 2 > 1\n#define R half\n#endif", "R", r#""f16""#),
        (
            "typedef struct { float4 a; float b[2]; } S;",
            "S",
            r#"S = { a = "f32x4", b = "f32[2]" }"#,
        ),
        ("#ifndef R\n#define R double\n#endif", "R", r#"R = ["f64", "f32"]"#),
    ] {
        let kernel = format!("kernel void k(global {spelling} *y) {{ y[get_global_id(0)] = 0; }}");
        assert_drafts(&format!("{before}\n{kernel}"), &[expected]);
    }
}

#[test]
fn a_role_follows_from_every_way_of_reaching_a_buffer() {
    for (body, role) in [
        ("y[i] = 1;", "out"),
        ("y[i]++;", "inout"),
        ("global int *p = &y[i]; *p = 1;", "out"),
        ("set(y + i);", "out"),
        ("atomic_max(y, i);", "inout"),
        ("vstore2(vload2(i, y), i, y);", "inout"),
        ("((global int4 *)y)[i].x = 1;", "out"),
        ("{ int y[1]; y[0] = 1; }", "in"),
    ] {
        let text = format!(
            "void set(global int *to) {{ to[0] = 1; }}
             kernel void k(global int *y, global int *z) {{ int i = get_global_id(0); z[i] = 0; {body} }}"
        );
        let line = &draft(&text).unwrap().args[0].text;
        assert!(line.contains(&format!("role = \"{role}\"")), "{body}: {line}");
    }
}

#[test]
fn the_global_size_is_rounded_only_if_a_check_stops_every_spare_work_item() {
    for (body, is_rounded) in [
        ("if (i < n) y[i] = 1;", true),
        ("bool out = !(n > i); if (out) { return; } y[i] = 1;", true),
        ("y[i] = 1;", false),
        ("y[i] = 0; if (i < n) y[i] = 1;", false),
        ("if (i < n - 1) y[i] = 1; else y[i] = 0;", false),
        ("if (i == n - 1) return; y[i] = 1;", false),
        ("if (i < n || i > 9) y[i] = 1;", false),
        ("int old = y[i]; if (i < n) y[i] = old + 1;", false),
        ("y[min(i, n - 1)] += 1;", false),
    ] {
        let text =
            format!("kernel void k(global int *y, int n) {{ int i = get_global_id(0); {body} }}");
        let global = if is_rounded { "global = [\"round_up(n, " } else { "global = [\"n\"]" };
        assert_drafts(&text, &[global, "len = \"n\""]);
    }
}

#[test]
fn a_macro_is_swept_only_where_the_result_can_stay_the_same() {
    let with = |body: &str| {
        format!(
            "#ifndef X\n#define X 4\n#endif
             kernel void k(global int *y, global int *x) {{ int i = get_global_id(0);\n{body}\n}}"
        )
    };
    let each = "for (int k = 0; k < X; k++)";
    let copy = with(&format!("{each} y[i * X + k] = x[i * X + k];"));
    assert_drafts(&copy, &["X = [1, 2, 4, ", "global = [\"n // X\"]", "n % X == 0"]);
    assert_drafts(&with(&format!("{each} y[i] += x[i * X + k];")), &["X = 4", "len = \"X * n\""]);
    assert_drafts(&with("y[i] = x[i] * X;"), &["X = [4]"]);
    let switched = with("#if X == 2\ny[i] = x[i] << 1;\n#else\ny[i] = x[i] * 2;\n#endif");
    assert_drafts(&switched, &["X = [4]"]);
    assert_drafts(&switched.replace('X', "USE_LOCAL"), &["USE_LOCAL = [2, 4]"]);
    assert_drafts(&with(&format!("#pragma unroll X\n{each} y[i] /= 2;")), &["X = [4]"]);
    assert_drafts(&with("#if X == 2\nvstore2(0, i, y);\n#else\ny[i] = 0;\n#endif"), &["X = [4]"]);
}

#[test]
fn a_name_that_nothing_defines_becomes_a_type_a_size_or_an_edit() {
    let text =
        "kernel void k(global T *y) { if (get_global_id(0) < N) y[get_global_id(0)] = GAIN; }";
    assert_drafts(text, &["T = [\"f32\"", "N = \"n\"", "EDIT: nothing defines `GAIN`"]);
}

#[test]
fn a_pasted_type_follows_the_defaults_of_its_parts() {
    let kernel = "#define JOIN(a, b) a##b\n#define VECTOR(a, b) JOIN(a, b)
        kernel void k(global VECTOR(float, LANES) *y) { y[get_global_id(0)] = 0; }";
    assert_drafts(kernel, &["EDIT: the type `floatLANES` is pasted"]);
    let text = format!("#ifndef LANES\n#define LANES 4\n#endif\n{kernel}");
    assert_drafts(&text, &["len = \"4 * n\"", "LANES = [2, 4, 8, 16]", "(4 * n) // LANES"]);
}

#[test]
fn the_drafts_own_names_avoid_the_sources() {
    let text = "#define LOCAL local
        kernel void k(global int *y, int step, int n) { y[get_global_id(0) * n + step] = 1; }";
    assert_drafts(text, &["LOCAL_ = [", "{ i32 = \"step_\" }"]);
}

#[test]
fn a_pitch_follows_the_width() {
    let text = "kernel void k(global int *y, int w, int h, int pitch) {
        int i = get_global_id(0), j = get_global_id(1);
        if (i < w && j < h) y[j * pitch + i] = 1; }";
    assert_drafts(text, &["\"w <= pitch\"", "pitch = \"w\""]);
    let by_rows = "kernel void k(global int *y, global int *a, int m, int n, int lda) {
        int i = get_global_id(0); if (i < m) for (int j = 0; j < n; j++) y[i] += a[i * lda + j]; }";
    assert_drafts(by_rows, &["lda = \"n\""]);
}

#[test]
fn the_row_starts_of_a_sparse_matrix_rise_and_its_columns_are_in_range() {
    let text =
        "kernel void k(global int *start, global int *column, global float *x, global float *y) {
        int i = get_global_id(0);
        for (int j = start[i]; j < start[i + 1]; j++) y[i] += x[column[j]]; }";
    assert_drafts(text, &["expr = \"8 * i\"", "len = \"8 * n + 8\"", "uniform = [0, \"n\"]"]);
}

#[test]
fn a_total_is_offered_only_for_one_result_a_group() {
    let with = |join: &str, store: &str| {
        format!(
            "kernel void k(global float *y, global float *x, local float *t) {{
                int me = get_local_id(0); t[me] = x[get_global_id(0)];
                for (int r = get_local_size(0) / 2; r > 0; r /= 2) {{
                    barrier(CLK_LOCAL_MEM_FENCE); if (me < r) {join}; }}
                {store} = t[0]; }}"
        )
    };
    let (sum, first) = ("t[me] += t[me + r]", "if (me == 0) y[get_group_id(0)]");
    let offer = r#"# y = { type = "f32", len = "n // LOCAL", role = "out", total = "sum" }"#;
    assert_drafts(&with(sum, first), &[offer]);
    assert_drafts(&with("t[me] = fmax(t[me], t[me + r])", first), &["total = \"max\" }"]);
    assert!(!toml(&draft(&with(sum, "y[get_global_id(0)]")).unwrap()).contains("total"));
}

#[test]
fn enumerators_rows_and_variadic_macros_are_followed() {
    let text = "enum { FIRST = 2, SECOND };
        #define SET(place, ...) place = (__VA_ARGS__)
        kernel void k(global int (*y)[SECOND]) { SET(y[get_global_id(0)][FIRST], 0, 1); }";
    assert_drafts(text, &["len = \"3 * n\", role = \"out\""]);
}

#[test]
fn each_field_of_a_struct_follows_its_own_type() {
    let with = |second: &str| {
        format!(
            "#ifndef R\n#define R float\n#endif\ntypedef struct {{ R a; {second} b; }} S;
             kernel void k(global S *y, global float *x) {{ y[get_global_id(0)].a = x[0]; }}"
        )
    };
    assert_drafts(&with("R"), &[r#"S = { a = "R", b = "R" }"#, "x = { type = \"f32\""]);
    assert_drafts(&with("float"), &[r#"S = { a = "R", b = "f32" }"#]);
}

#[test]
fn the_plain_kernels_need_no_edit_and_get_sizes_that_a_cpu_can_sweep() {
    let text = include_str!("../../../benches/plain/plain.cl");
    let source = source(text).unwrap();
    let sizes = source.kernels().into_iter().map(|kernel| {
        let draft = source.draft(kernel, &Guesses::default()).unwrap();
        assert_eq!(draft.edits, [""; 0], "{kernel}");
        Vec::from_iter(draft.sizes.iter().map(|line| line.text.replace(' ', ""))).join(",")
    });
    let (line, image, square) = ("n=4194304", "w=2048,h=2048", "n=512");
    let (filter, pairs, matrix) = ("w=2048,h=2048,d=3", "n=8192", "w=4096,h=4096");
    assert_eq!(
        Vec::from_iter(sizes),
        [line, line, line, image, filter, image, pairs, matrix, square, square, square, line, line]
    );
}

#[test]
fn every_form_of_loop_bounds_its_index() {
    for row in [
        "int j = 0; do s += x[i * n + j]; while (++j < n);",
        "int j = 0; do { s += x[i * n + j]; j++; } while (j != n);",
        "for (global int *p = x + i * n, *end = p + n; p < end; p++) s += *p;",
        "global int *p = x + i * n, *end = p + n; while (p != end) s += *p++;",
    ] {
        let text = format!(
            "kernel void k(global int *y, global int *x, int m, int n) {{
                int i = get_global_id(0), s = 0; if (i >= m) return; {row} y[i] = s; }}"
        );
        assert_drafts(&text, &["len = \"m * n\""]);
    }
}

#[test]
fn constant_buffers_fit_every_device() {
    let text = "kernel void k(global float *y, constant float *x) { y[get_global_id(0)] = x[get_global_id(0)]; }";
    assert_drafts(text, &["n = 16384", "4 * n <= 65536"]);
}

#[test]
fn a_required_group_is_the_only_one() {
    let text =
        "kernel __attribute__((reqd_work_group_size(32, 1, 1))) void k(global int *y, int n) {
        if (get_global_id(0) < n) y[get_global_id(0)] = 1; }";
    assert_drafts(text, &["local = [\"32\"]", "round_up(n, 32)"]);
}

#[test]
fn what_cannot_be_known_is_named_in_a_draft_that_parses() {
    for (body, edit) in [
        ("y[i ^ 5] = 1;", "EDIT: how far the kernel reaches into `y`"),
        ("y[i - 99] = 1;", "before the start of `y`"),
        ("y[0] += i;", "same elements of `y`"),
        ("y[i] = 1; goto end; end:;", "could not be followed"),
    ] {
        let text = format!("kernel void k(global int *y) {{ int i = get_global_id(0); {body} }}");
        assert_drafts(&text, &[edit]);
    }
}

#[test]
fn pipes_shared_virtual_memory_and_device_side_enqueue_are_refused_by_name() {
    for (formal, body, cause) in [
        ("read_only pipe int odd", "", "`odd` is a pipe"),
        ("queue_t queue", "", "device-side enqueue"),
        (
            "int n",
            "enqueue_kernel(get_default_queue(), 0, ndrange_1D(n), ^{ y[1] = 2; });",
            "device-side enqueue",
        ),
        ("global node *list", "y[1] = list[0].next->value;", "shared virtual memory"),
        ("global node *list", "y[1] = list->next[2].value;", "shared virtual memory"),
        ("global int *global *rows", "y[1] = rows[1][2];", "shared virtual memory"),
    ] {
        let text = format!(
            "typedef struct node {{ int value; global struct node *next; }} node;
             kernel void k({formal}, global int *y) {{ y[0] = 1; {body} }}"
        );
        let refusal = draft(&text).err().expect(formal).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_pointer_that_is_stored_and_never_followed_is_an_integer() {
    let text = "typedef struct { int value; global void *owner; } node;
        kernel void k(global node *y) { y[get_global_id(0)].value = 1; }";
    assert_drafts(text, &[r#"node = { value = "i32", owner = "u64" }"#]);
}

#[test]
fn a_border_that_no_check_leaves_out_becomes_a_global_offset() {
    let text = "kernel void k(global int *y, global const int *x, int w) {
        int at = get_global_id(1) * w + get_global_id(0); y[at] = x[at - 1] + x[at - w]; }";
    assert_drafts(text, &["offset = [1, 1]"]);
    assert!(!toml(&draft(&text.replace('-', "+")).unwrap()).contains("offset"));
}

#[test]
fn a_default_size_is_a_multiple_of_a_group_that_is_no_power_of_two() {
    let text = "kernel void k(global int *y) { y[get_group_id(0) * 96 + get_local_id(0)] = 1; }";
    assert_drafts(text, &["local = [\"96\"]", "n = 4194336"]);
}

#[test]
fn a_tile_that_is_written_across_its_axes_keeps_its_bounds_checks() {
    let text = "kernel void k(global float *y, global const float *x, int w, int h) {
        local float tile[16][17];
        int a = get_local_id(0), b = get_local_id(1), u = get_group_id(0) * 16, v = get_group_id(1) * 16;
        if (u + a < w && v + b < h) tile[b][a] = x[(v + b) * w + u + a];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (v + a < h && u + b < w) y[(u + b) * h + v + a] = tile[a][b]; }";
    assert_drafts(text, &[r#"["round_up(w, 16)", "round_up(h, 16)"]"#, r#""h * w", role = "out""#]);
}

#[test]
fn a_pragma_packs_the_structs_that_it_covers() {
    let text = "#pragma pack(push, 2)\ntypedef struct { char a; int b; } tight;\n#pragma pack(pop)
        typedef struct { char a; int b; } loose;
        kernel void k(global tight *y, loose x) { y[get_global_id(0)].b = x.b; }";
    assert_drafts(
        text,
        &[r#"b = { type = "i32", offset = 2 }"#, r#"loose = { a = "i8", b = "i32" }"#],
    );
}

#[test]
fn a_precision_switch_is_left_alone() {
    let with = |choice: &str| {
        format!(
            "#ifndef VECTOR_MODE\n#define VECTOR_MODE 0\n#endif
             kernel void k(global float *y, global const float *x) {{ int i = get_global_id(0);
             #if VECTOR_MODE == 1\ny[i] = {choice};\n#else\ny[i] = exp(x[i]) * 2;\n#endif\n}}"
        )
    };
    assert_drafts(&with("2 * exp(x[i])"), &["VECTOR_MODE = [0, 1]"]);
    assert_drafts(&with("native_exp(x[i]) * 2"), &["VECTOR_MODE = [0]"]);
    assert_drafts(&with("exp((double)x[i]) * 2"), &["VECTOR_MODE = [0]"]);
}

#[test]
fn a_pitch_in_bytes_follows_the_width_and_the_element() {
    let text = "kernel void k(global uchar *y, int y_step, int y_offset, int rows, int cols) {
        int i = get_global_id(0), j = get_global_id(1);
        if (i < cols && j < rows) *(global float *)(y + mad24(j, y_step, 4 * i + y_offset)) = 1; }";
    assert_drafts(text, &["y_step = \"4 * cols\"", "y_offset = 0"]);
}

#[test]
fn sizes_are_found_in_vectors_structs_and_buffers_of_settings() {
    for (formal, check, passed) in [
        ("int2 size", "any(at >= size)", r#"{ i32x2 = ["size_x", "size_y"] }"#),
        (
            "box b",
            "at.x >= b.cols || at.y >= b.rows",
            r#"{ box = { cols = "cols", gain = 0.5, rows = "rows" } }"#,
        ),
        ("constant box *b", "at.x >= b->cols || at.y >= b->rows", r#"cols = { expr = "cols" }"#),
        ("constant int *b", "at.x >= b[0] || at.y >= b[1]", r#"expr = "b_0 if i == 0 else b_1""#),
    ] {
        let text = format!(
            "typedef struct {{ int cols; float gain; int rows; }} box;
             kernel void k(write_only image2d_t y, {formal}) {{
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                if ({check}) return; write_imagef(y, at, 1); }}"
        );
        assert_drafts(&text, &[passed, "global = [\"round_up("]);
    }
}

/// A sample with some of its words dropped, or replaced by others of its own or by scraps.
fn mangled() -> impl Strategy<Value = String> {
    let scraps = "( ) { } [ ] ; , * - / % << ? # ## \" é 0 -1 9223372036854775807 struct i step n \
        \n#if\tX\n \n#endif\n \n#define\ti\ti+i\n get_global_id(2) get_local_size(0) local";
    let scrap = prop::sample::select(Vec::from_iter(scraps.split(' ')));
    let change = (any::<prop::sample::Index>(), any::<prop::sample::Index>(), scrap, 0..3);
    let kernels: Vec<&str> = SAMPLES.iter().flat_map(|sample| sample.split("\n\n")).collect();
    (prop::sample::select(kernels), prop::collection::vec(change, 1..4)).prop_map(
        |(text, changes)| {
            let mut words: Vec<&str> = text.split_inclusive([' ', '(', '[']).collect();
            for (at, from, scrap, how) in changes {
                let at = at.index(words.len());
                words[at] = [scrap, "", *from.get(&words)][how as usize];
            }
            words.join(" ")
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_source_gives_an_error_or_drafts_that_are_valid_specs(text in mangled()) {
        let Ok(text) = flatten(&OneFile(&text), &["k.cl".into()], &[]) else { return Ok(()) };
        let Ok(source) = source(&text) else { return Ok(()) };
        for draft in source.kernels().into_iter().filter_map(|kernel| guess::draft(&source, kernel, &Guesses::default()).ok()) {
            let toml = toml(&draft);
            let fault = Spec::from_files("k.toml", &toml, &OneFile(&text)).err();
            prop_assert!(fault.is_none(), "{}\n{}", toml, fault.unwrap());
        }
    }
}
