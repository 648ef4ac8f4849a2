//! Outputs that are compared by a norm, by their totals, or not at all.

use crate::common::{Sandbox, assert_has};
use crate::fixtures::{assert_second_is_wrong, assert_trial, custom};
use serde_json::json;

/// `y` and `z` have 400 elements, and `check` is for `y`.
fn checked(check: &str, statements: &str) -> Sandbox {
    custom(
        &format!(
            "kernel void k(global float *y, global float *z, int v) {{
                const int i = get_global_id(0);
                z[i] = i;
                {statements}
            }}"
        ),
        &format!(
            r#"parameters.V = [0, 1, 2]
            args.y = {{ type = "f32", len = 400, role = "out", {check} }}
            args.z = {{ type = "f32", len = 400, role = "out" }}
            launch = [{{ kernel = "k", global = [400], args = ["y", "z", {{ i32 = "V" }}] }}]"#
        ),
    )
}

#[test]
fn a_norm_weighs_the_error_of_the_whole_against_the_whole() {
    // The norms of the answer are 400, 20 and 1.
    for (norm, allowed) in [("l1", 4.0), ("l2", 0.2), ("max", 0.01)] {
        let statement =
            format!("y[i] = 1 + (i == 9) * {allowed:?}f * (v == 1 ? 1.1f : v * 0.45f);");
        let sandbox = checked(&format!("norm = '{norm}', rtol = 0.01"), &statement);
        assert_second_is_wrong(
            &sandbox,
            &[&format!("the {norm} norm"), &format!("allows {allowed}")],
        );
        assert_trial(&sandbox.trials("k"), ("V", 2), "ok", &[]);
    }
}

#[test]
fn no_norm_forgives_an_element_that_is_unwritten_or_not_a_number() {
    let sandbox = checked(
        "norm = 'l2', rtol = 0.5",
        "if (v != 1 || i != 9) y[i] = v == 2 && i == 3 ? NAN : 1;",
    );
    assert_second_is_wrong(&sandbox, &["`y`[9] is unwritten"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "wrong", &["`y`[3] is NaN"]);
}

#[test]
fn each_column_has_a_total_of_its_own() {
    let sandbox = checked("total = 'sum', columns = 4", "y[(i + (v == 2 ? 4 : v)) % 400] = i;");
    assert_second_is_wrong(&sandbox, &["the sum of column 0 of `y` is 20100.0, expected 19800.0"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "ok", &[]);
}

#[test]
fn an_unchecked_output_may_differ_and_every_result_says_so() {
    let sandbox = checked("check = false", "y[i] = v ? v : NAN;\nz[i] += v == 1;");
    assert_second_is_wrong(&sandbox, &["`z`[0]"]);
    assert_trial(&sandbox.trials("k"), ("V", 2), "ok", &[]);
    assert_eq!(sandbox.best("k.toml")["unchecked"], json!(["y"]));
    for command in [
        "sweep k.toml",
        "best k.toml",
        "export k.toml --format header -o -",
        "export k.toml --format source -o -",
    ] {
        assert_has(&sandbox.run(command).exits(0).stdout, &["`y` is not checked"]);
    }
    assert_has(
        &sandbox.run("report k.toml -o -").exits(0).stdout,
        &["<code>y</code> is not checked"],
    );
}

#[test]
fn a_write_outside_an_unchecked_output_is_still_seen() {
    assert_second_is_wrong(
        &checked("check = false", "y[i + (v == 1)] = 0;"),
        &["writes outside `y`"],
    );
}
