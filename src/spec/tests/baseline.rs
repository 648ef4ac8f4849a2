//! Which config is the baseline, and which launches are the reference.

use super::*;

fn baseline(stated: &str, constraint: &str) -> String {
    let text = edited(&[
        ("[baseline]", &format!("[baseline]\n{stated}")),
        ("LOCAL * ITEMS <= 256", constraint),
    ]);
    let (spec, problem) = (read(&text).unwrap(), Problem::new());
    let config = Scope::new(&spec, &problem, None).unwrap().baseline().unwrap();
    serde_json::to_string(&[config.get("LOCAL"), config.get("ITEMS")]).unwrap()
}

#[test]
fn a_parameter_left_out_takes_its_first_value() {
    assert_eq!(baseline("", "True"), "[32,1]");
    assert_eq!(baseline("ITEMS = 8", "True"), "[32,8]");
}

#[test]
fn a_stated_value_stands_outside_the_list_and_against_the_constraints() {
    assert_eq!(baseline("LOCAL = 0", "LOCAL > 0"), "[0,1]");
}

#[test]
fn a_parameter_left_out_moves_on_to_meet_the_constraints() {
    assert_eq!(baseline("", "LOCAL * ITEMS == 128"), "[64,2]");
    assert_eq!(baseline("LOCAL = 16", "LOCAL * ITEMS == 128"), "[16,8]");
}

#[test]
fn the_first_values_stay_if_none_meet_the_constraints() {
    assert_eq!(baseline("", "LOCAL * ITEMS == 7"), "[32,1]");
}

#[test]
fn a_number_in_quotes_is_that_number_where_the_list_has_numbers() {
    assert_eq!(baseline("LOCAL = \"64\"", "True"), "[64,1]");
    assert_eq!(baseline("LOCAL = \"0\"", "True"), "[0,1]");
    assert_eq!(baseline("LOCAL = \"INFINITY\"", "True"), "[\"INFINITY\",1]");
}

#[test]
fn a_stated_value_takes_the_spelling_of_an_equal_one_in_the_list() {
    assert_eq!(baseline("LOCAL = 64.0\nITEMS = true", "True"), "[64,1]");
}

#[test]
fn the_reference_is_built_with_the_baselines_macros() {
    let text = edited(&[("[baseline]", "[baseline]\nITEMS = 4")])
        + "[[reference]]\nkernel = \"other\"\nglobal = \"threads\"\nargs = []";
    let (spec, problem) = (read(&text).unwrap(), Problem::new());
    let reference = Scope::new(&spec, &problem, None).unwrap().reference_plan().unwrap();
    let launch = reference.launches().next().unwrap();
    assert_eq!((launch.kernel(), launch.global()), ("other", &[256][..]));
    assert_says(&reference.prelude(0), &["#define ITEMS 4"]);
}
