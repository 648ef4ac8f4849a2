//! A quick part of the benchmark in `benches/mutations`: faults of many kinds, none of
//! which shows in the tuned problem, and a few right variants.

use crate::judge::{Fate, Judge, SUBJECTS, Tuner};

#[track_caller]
fn assert_only_right_results(kernel: &str, names: &[&str]) {
    let subject = SUBJECTS.iter().find(|subject| subject.name == kernel).unwrap();
    // With a large budget, a busy machine leaves time for the checks too.
    let tuner = Tuner { command: env!("CARGO_BIN_EXE_cltune").into(), budget: "3m".into() };
    let judge = Judge::new(subject, &tuner);
    let mut complaints = Vec::new();
    for name in names {
        let finding =
            judge.judge(subject.ways().into_iter().find(|way| way.name == *name).unwrap());
        let is_as_it_should_be = if finding.way.is_right() {
            finding.fate() == Fate::OtherSizesToo
        } else {
            let shows = finding.direct.first_wrong().is_some();
            assert!(shows && finding.is_hidden(), "{kernel} {name} tests nothing");
            // A fault that merely lost its race was not put to the test.
            !matches!(finding.fate(), Fate::ServedWrong | Fate::NeverServed)
        };
        complaints.extend((!is_as_it_should_be).then(|| finding.to_string()));
    }
    assert!(complaints.is_empty(), "{complaints:#?}");
}

#[test]
fn a_sum_of_several_passes_is_served_only_where_it_is_right() {
    assert_only_right_results(
        "sum",
        &[
            "passes_at_most_5",
            "edge_reads_past_end",
            "scalar_start_added_by_each_pass",
            "passes_one_too_many_at_powers_of_4",
            "overflow_fixed_point_partials",
            "right_pairwise",
        ],
    );
}

#[test]
fn row_sums_are_served_only_where_they_are_right() {
    assert_only_right_results(
        "row_sums",
        &[
            "tail_of_4_columns",
            "narrow_uchar_column",
            "constant_pitch",
            "multiple_pitch_padded_to_2",
            "right_vectors",
        ],
    );
}

#[test]
fn a_tiled_matrix_product_is_served_only_where_it_is_right() {
    assert_only_right_results(
        "matmul",
        &[
            "barrier_before_the_next_load",
            "exchanged_pitch_of_b",
            "identity_tiles_padded_with_ones",
            "stale_tiles_not_padded",
            "scalar_alpha_applied_twice",
            "right_fused",
        ],
    );
}

#[test]
fn a_maximum_is_served_only_where_it_is_right() {
    assert_only_right_results(
        "maximum",
        &[
            "identity_zero",
            "edge_first_left_out",
            "edge_last_left_out",
            "right_starts_from_first_element",
        ],
    );
}

#[test]
fn a_shortcut_for_a_small_scalar_is_not_served_with_one() {
    assert_only_right_results("gather", &["scalar_small_gain_flushed"]);
}
