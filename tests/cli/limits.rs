//! Specs whose lists and constraints are unusual: they are counted, or refused with the cause.

use crate::common::Sandbox;
use crate::fixtures::custom;
use serde_json::json;

/// `k.toml`, with these lines at its top.
fn with_space(lines: &str, global: &str) -> Sandbox {
    custom(
        "kernel void k(global int *y) { y[0] = 1; }",
        &format!(
            "{lines}\nsizes.n = 1000000\nargs.y = {{ type = 'i32', len = 1, role = 'out' }}\n\
             launch = {{ kernel = 'k', global = '{global}', args = ['y'] }}"
        ),
    )
}

#[test]
fn a_zero_in_a_list_that_a_constraint_divides_by_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("zero_in_list.cl", include_str!("../data/faults/zero_in_list.cl"));
    sandbox.write("zero_in_list.toml", include_str!("../data/faults/zero_in_list.toml"));
    let checked = sandbox.run("check --json zero_in_list.toml");
    let checked = checked.exits(0).says(&["left out", "`EACH` is 0"]).json();
    assert_eq!(
        (&checked["valid_configs"], &checked["valid_configs_estimated"]),
        (&json!(151), &json!(false))
    );
    assert_eq!(checked["baseline"], json!({ "GROUP": 1, "EACH": 1 }));
    assert_eq!(sandbox.sweep("zero_in_list.toml --size n=64 --evals 1")["valid_configs"], 26);
}

#[test]
fn a_zero_that_can_run_is_still_the_baseline() {
    let sandbox = with_space("constraints = ['8 % GROUP == 0']\nparameters.GROUP = [0, 2]", "8");
    assert_eq!(sandbox.run("check --json k.toml").exits(0).json()["baseline"]["GROUP"], 0);
}

#[test]
fn a_division_by_zero_names_the_values_in_the_divisor() {
    let lines = "parameters = { A = [0, 1], B = [3], C = [3] }\nderived.gap = 'B - C'";
    for (global, named) in [
        ("B + n // A", "division by zero: `A` is 0\n"),
        ("ceil_div(n, A)", "division by zero: `A` is 0\n"),
        ("n % (B - C)", "division by zero: `B` is 3, `C` is 3\n"),
        ("n // gap", "division by zero: `gap` is 0, `B` is 3, `C` is 3\n"),
    ] {
        with_space(lines, global).run("check k.toml").exits(2).says(&[named]);
    }
}

#[test]
fn many_large_lists_are_refused_with_the_limit() {
    // Short enough lists of constants are worked out as the spec is read.
    for list in ["range(n)", "range(150000)"] {
        let derived: String = (0..500).map(|k| format!("derived.d{k} = '{list}'\n")).collect();
        let lengths: Vec<String> = (0..500).map(|k| format!("len(d{k})")).collect();
        let lines = format!(
            "constraints = ['{} > A']\nparameters.A = [1, 2]\n{derived}",
            lengths.join(" + ")
        );
        with_space(&lines, "1")
            .run("check k.toml")
            .exits(2)
            .says(&["k.toml:", "limit of 10000000 items"]);
    }
}

#[test]
fn a_dear_constraint_over_a_long_list_is_refused_with_the_limit() {
    // The first is met at once, so that the count finds the limit. The second stops the baseline.
    for (command, sign) in [("check", '>'), ("best", '<')] {
        let constraint = format!(r#"("x" * (n - A) != "") {sign} 0"#);
        let lines = format!("constraints = ['{constraint}']\nparameters.A = 'range(100000)'");
        let ran = with_space(&lines, "1").run(&format!("{command} k.toml"));
        ran.exits(2).says(&["k.toml:3", "limit of 100000000 steps"]);
    }
}

#[test]
fn a_large_list_that_no_parameter_changes_is_worked_out_once() {
    let lines =
        "constraints = ['table[A] % 2']\nparameters.A = 'range(1000)'\nderived.table = 'range(n)'";
    assert_eq!(
        with_space(lines, "1").run("check --json k.toml").exits(0).json()["valid_configs"],
        500
    );
}
