//! The rewritten spec, and the source that is exported for one of its configs.

use super::{LANES, Sample, TEAM, config, sample};
use crate::compiler::proof::driver::{Driver, Edits};
use crate::compiler::rewrite::tidy_source;
use crate::spec::plan::Plan;

const ROW_SUMS: &str = "int sum = 0; for (int k = 0; k < m; k++) sum += x[i * m + k]; y[i] = sum;";

#[test]
fn shape_0_is_the_source_of_the_user() {
    let pair = sample(ROW_SUMS).assert_same(&["SHAPE=0"]);
    assert!(pair.rewriting.changes(&pair.rewriting.own_best).is_none());
    assert!(pair.rewriting.spec.bundle.source.contains(&pair.original.bundle.source));
}

#[test]
fn the_best_first_guess_is_right() {
    let mut pair = Sample { global: &[200], ..sample(ROW_SUMS) }.rewritten().unwrap();
    let start = pair.rewriting.starts[0].clone();
    assert!(pair.shape_of(&start) > 0);
    pair.compare(Driver::pocl(), &start).unwrap();
}

#[test]
fn a_parameter_of_the_kernel_is_tuned_along_with_the_rewrites() {
    let body = "int kept[COUNT]; for (int k = 0; k < COUNT; k++) kept[k] = x[i + k];
        y[i] = kept[COUNT - 1] + kept[i % COUNT];";
    Sample { keys: "parameters.COUNT = [2, 5]", ..sample(body) }
        .assert_same(&[LANES, &format!("{LANES} COUNT=5 UNROLL=1")]);
}

#[test]
fn a_parameter_that_chooses_the_text_is_held_at_its_value() {
    let body = "#if WAY == 1\ny[i] = 1;\n#else\ny[i] = 2;\n#endif";
    let pair = Sample { keys: "parameters.WAY = [1, 2]", ..sample(body) }.rewritten().unwrap();
    let allows = |changes| pair.plan(&config(&pair, changes), &Driver::pocl().device).is_some();
    assert!(allows("SHAPE=1 WAY=1") && !allows("SHAPE=1 WAY=2"));
}

#[test]
fn the_tidy_source_of_each_shape_builds_and_is_right() {
    let source = |plan: &Plan| match plan.macros().any(|(it, _)| it.name == "SHAPE") {
        true => Some(tidy_source(plan)).filter(|tidy| !tidy.contains("#if")).unwrap(),
        false => plan.source(),
    };
    let passes = &format!("{TEAM} PASSES=2 PARTS=2");
    sample(ROW_SUMS).assert_same_edited(
        &["SHAPE=1 WIDTH_X=2 RUNS_X=2 STEPS=4 CONSTANTS=1", passes],
        Edits { source: Some(&source), scalar: None },
    );
}
