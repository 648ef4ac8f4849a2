//! When the use of local memory is a reduction, and what its rewriting gives.

use super::{Sample, TEAM, config, sample};

const HALVES: &str =
    "for (int s = 4; s > 0; s /= 2) { if (l < s) cells[l] += cells[l + s]; WAIT; }";
const OUTPUT: &str = "if (l == 0) y[get_group_id(0)] = cells[0];";

/// The work-items of groups of 8 each leave a term in `cells`, and then run `rest`.
fn body(rest: &[&str]) -> String {
    let head = "local T cells[8]; int l = get_local_id(0); cells[l] = i < n - 3 ? x[i] : 0; WAIT;";
    head.to_owned() + &rest.concat()
}

fn in_groups(body: &str) -> Sample<'_> {
    let above = "#define WAIT barrier(CLK_LOCAL_MEM_FENCE)";
    Sample { above, global: &[800], local: &[8], output: "len = 100", ..sample(body) }
}

#[test]
fn a_tree_gives_the_same_result_for_each_group() {
    let pair = in_groups(&body(&[HALVES, OUTPUT])).assert_same(&[TEAM]);
    assert_eq!(pair.shapes(), [2]);
    assert!(pair.rewriting.notes[0].contains("give it `total = \"sum\"`"));
}

#[test]
fn a_total_is_right_in_one_two_and_three_passes() {
    let passes =
        [TEAM.into(), format!("{TEAM} PASSES=2 PARTS=4"), format!("{TEAM} PASSES=3 PARTS=32")];
    let body = body(&[HALVES, OUTPUT]);
    let kernel = Sample { ty: "float", output: "len = 100, total = 'sum'", ..in_groups(&body) };
    let pair = kernel.assert_same(&passes.each_ref().map(String::as_str));
    let count = |changes: String| pair.rewriting.changes(&config(&pair, &changes)).unwrap().passes;
    assert_eq!(passes.map(count), [Some(1), Some(2), Some(3)]);
}

#[test]
fn a_total_is_not_made_where_the_groups_leave_something_else() {
    for (output, total) in [(OUTPUT, "max"), ("if (l == 0) y[i / 8] = cells[0] / 2;", "sum")] {
        let (body, output) = (body(&[HALVES, output]), &format!("len = 100, total = '{total}'"));
        let pair = Sample { output, ..in_groups(&body) }.rewritten().unwrap();
        assert!(pair.rewriting.own_best.get("PASSES").is_none(), "{body}");
    }
}

#[test]
fn a_tree_with_a_race_a_missed_term_or_a_second_use_is_refused() {
    for [tree, output] in [
        [&HALVES.replace("WAIT;", ""), OUTPUT],
        [&HALVES.replace("if (l < s)", "if (l + s < 8)"), OUTPUT],
        [&HALVES.replace("WAIT;", "if (l < s) WAIT;"), OUTPUT],
        [&HALVES.replace("s > 0", "s > 1"), OUTPUT],
        [&HALVES.replace("s = 4", "s = m"), OUTPUT],
        [&HALVES.replace("+=", "-="), OUTPUT],
        [&HALVES.replace("+= cells[l + s]", "+= cells[l + s] + 1"), OUTPUT],
        [
            &HALVES.replace(
                "cells[l] += cells[l + s]",
                "{ cells[l] += cells[l + s]; y[i] = cells[l]; }",
            ),
            OUTPUT,
        ],
        ["if (l == 0) for (int s = 0; s < 8; s++) cells[0] += cells[s];", OUTPUT],
        [HALVES, "if (l == 0) y[i / 8] = cells[1];"],
        [HALVES, "if (l == 0) y[i / 8] = vload2(0, &cells[0]).y;"],
    ] {
        let refusal = in_groups(&body(&[tree, output])).refusal();
        assert!(refusal.starts_with("k.cl:3: work-items share `cells`"), "{refusal}");
    }
}

#[test]
fn a_last_step_in_a_wider_type_is_not_taken_for_a_part_of_the_tree() {
    let output = "if (l == 0) y[i / 8] = (cells[0] + cells[1] + cells[2] + cells[3]) / 4;";
    let body = body(&["if (l < 4) cells[l] += cells[l + 4]; WAIT;", output]);
    assert!(in_groups(&body).has_teams());
    assert!(Sample { ty: "uchar", ..in_groups(&body) }.refusal().contains("`cells`"));
}

#[test]
fn a_tree_of_floats_is_refused_where_its_order_matters() {
    let sums = body(&[HALVES, OUTPUT]);
    let exact = Sample { ty: "float", keys: "rewrite = 'exact'", ..in_groups(&sums) };
    assert!(exact.refusal().ends_with("keeps their order"));

    // Which NaN survives this depends on where it stands.
    let compared = sums.replace(
        "cells[l] += cells[l + s]",
        "if (cells[l + s] > cells[l]) cells[l] = cells[l + s]",
    );
    assert!(in_groups(&compared).has_teams());
    assert!(Sample { ty: "float", ..in_groups(&compared) }.refusal().contains("`cells`"));
}

#[test]
fn a_term_may_be_a_long_sum() {
    let term = format!("T a = x[i], v = {}; cells[l] = v", ["a"; 40].join(" + "));
    let body = body(&[HALVES, OUTPUT]).replace("cells[l] = i < n - 3 ? x[i] : 0", &term);
    in_groups(&body).assert_same(&[TEAM]);
}
