//! From a spec to its macros, buffers and steps.

use super::*;
use crate::spec::device::Device;
use crate::spec::element::ElementType;
use crate::spec::plan::{Arg, Step};

fn prelude(edits: &[(&str, &str)]) -> String {
    plan(&edited(edits)).unwrap().prelude(0)
}

fn launches(edits: &[(&str, &str)]) -> Vec<(Vec<usize>, Option<Vec<usize>>)> {
    let plan = plan(&edited(edits)).unwrap();
    plan.launches().map(|launch| (launch.global().into(), launch.local().map(Vec::from))).collect()
}

#[test]
fn lenient_spellings_give_the_same_plan() {
    let spellings = [
        ("n = 1024", "n = 1.024e3"),
        ("n = 1024", "n = \"1Ki\""),
        ("n = 1024", "n = \"2^10\""),
        ("n = 1024", "n = 0x400"),
        ("\"f32\"", "\"float\""),
        ("\"f32\"", "\"F32\""),
        ("[\"f32\", \"f64\"]", "\"f32\""),
        ("\"shift.cl\"", "[\"./shift.cl\"]"),
        ("u32", "uint"),
        ("\"out\"", "\"Output\""),
        ("[\"threads\"]", "\"threads\""),
        ("[\"threads\"]", "\"n / ITEMS\""),
        ("[32, 64]", "32"),
        ("[[launch]]", "[launch]"),
    ];
    let whole = |plan: Plan| (plan.source(), format!("{plan:?}"));
    for spelling in spellings {
        let spelt = plan(&edited(&[spelling])).unwrap();
        assert_eq!(whole(spelt), whole(plan(SHIFT).unwrap()), "{spelling:?}");
    }
}

#[test]
fn a_macro_that_the_source_never_names_causes_no_new_program() {
    assert_eq!(prelude(&[]), "#define REAL float\n#define ITEMS 1\n");
    assert_eq!(prelude(&[("[32, 64]", "[64]"), ("n = 1024", "n = 2048")]), prelude(&[]));
    assert_ne!(prelude(&[("[1, 2, 8]", "[2]")]), prelude(&[]));
}

#[test]
fn a_macro_named_only_by_an_option_or_another_macro_is_defined() {
    let through_option = prelude(&[("[sizes]", "options = [\"-DGROUP=LOCAL\"]\n[sizes]")]);
    let through_value = |values| prelude(&[("[1, 2, 8]", values), ("n // ITEMS", "n")]);
    assert_says(&through_option, &["#define LOCAL 32\n"]);
    assert_says(&through_value("[\"LOCAL / 2\"]"), &["#define LOCAL 32\n"]);
    assert_says(&through_value("[\"'a' + LOCAL\"]"), &["#define LOCAL 32\n"]);
    assert_says(&through_value("[\"sizeof('a') * LOCAL\"]"), &["#define LOCAL 32\n"]);
    assert_says(&through_value("\"['LO' + 'CAL']\""), &["#define LOCAL 32\n"]);
}

#[test]
fn values_reach_the_source_as_c_tokens() {
    for (value, tokens) in [("true", "1"), ("2.0", "2.0"), ("\"float4\"", "float4"), ("-3", "-3")] {
        let prelude = prelude(&[("[1, 2, 8]", &format!("[{value}]")), ("n // ITEMS", "n")]);
        assert_says(&prelude, &[&format!("#define ITEMS {tokens}\n")]);
    }
    assert_says(&prelude(&[("[defines]", "[defines]\nk = \"threads + 1\"")]), &["#define k 1025"]);
}

#[test]
fn the_problem_decides_types_and_lengths() {
    let spec = read(SHIFT).unwrap();
    let problem = Problem::new().size("n", 64).element("REAL", ElementType::F64);
    let plan = Scope::new(&spec, &problem, None).unwrap().reference_plan().unwrap();
    assert_says(&plan.prelude(0), &["cl_khr_fp64", "#define REAL double"]);
    assert_eq!(plan.buffers()[0].bytes(), 512);
    let offset = Arg::Scalar { name: Some("offset".into()), value: 0.5f64.into() };
    let n = Arg::Scalar { name: None, value: 64u32.into() };
    assert_eq!(plan.launches().next().unwrap().args(), [Arg::Buffer(0), Arg::Buffer(1), offset, n]);
}

#[test]
fn include_folders_do_not_reach_the_driver() {
    let options = "options = [\"-I\", \"inc\", \"-cl-mad-enable -Imore\", \"-DA=1\"]\n[sizes]";
    assert_eq!(plan(&edited(&[("[sizes]", options)])).unwrap().options(), "-cl-mad-enable -DA=1");
}

#[test]
fn a_repeat_counts_its_steps_from_zero() {
    let repeated = launches(&[("[\"threads\"]", "\"n >> step\"\nrepeat = 3")]);
    assert_eq!(repeated, [1024, 512, 256].map(|global| (vec![global], Some(vec![32]))));
}

#[test]
fn a_launch_that_does_not_apply_is_not_evaluated() {
    for condition in ["when = \"ITEMS > 1\"", "repeat = 0"] {
        let first = format!(
            "[[launch]]\nkernel = \"other\"\nglobal = \"1 // 0\"\nargs = []\n{condition}\n[[launch]]"
        );
        assert_eq!(launches(&[("[[launch]]", &first)]), launches(&[]));
    }
}

#[test]
fn a_config_that_launches_nothing_has_no_plan() {
    assert_says(&refusal(&[("[[launch]]", "[[launch]]\nwhen = false")]), &["no launch applies"]);
}

#[test]
fn a_fill_is_a_step_in_the_buffers_type() {
    let plan = plan(&edited(&[("[[launch]]", "[[launch]]\nfill = \"y\"\nvalue = 2\n[[launch]]")]));
    assert_eq!(plan.unwrap().steps()[0], Step::Fill { buffer: 0, value: 2f32.into() });
}

#[test]
fn a_global_size_of_zero_has_no_plan() {
    assert_says(&refusal(&[("[1, 2, 8]", "[2048]")]), &["shift.toml:21:", "comes to 0"]);
}

#[test]
fn a_global_size_is_never_rounded() {
    let message = refusal(&[("n = 1024", "n = 1000")]);
    assert_says(&message, &["1000 is not a multiple of the local size 32", "round_up"]);
}

#[test]
fn a_local_size_of_zero_or_none_is_the_drivers_choice() {
    for local in ["", "local = 0", "local = [0, 0]", "local = [4, 0]"] {
        let found = launches(&[("[\"threads\"]", "[7, 9]"), ("local = [\"LOCAL\"]", local)]);
        assert_eq!(found, [(vec![7, 9], None)], "{local}");
    }
}

#[test]
fn scratch_may_depend_on_the_config_and_is_never_empty() {
    for (len, elements) in [("LOCAL", 32), ("ITEMS - 1", 1)] {
        let args = format!("[args]\nt = {{ type = 'u8', len = '{len}', role = 'scratch' }}");
        assert_eq!(plan(&edited(&[("[args]", &args)])).unwrap().buffers()[0].elements(), elements);
    }
}

#[test]
fn a_plan_beyond_the_device_names_the_limit() {
    let device = Device::simulated("GPU", "1");
    let check = |edit| plan(&edited(&[edit])).unwrap().check_limits(&device);
    assert_eq!(check(("[\"LOCAL\"]", "1024")), Ok(()));
    assert_says(&check(("n = 1024", "n = \"1Gi\"")).unwrap_err(), &["bytes in one buffer"]);
    assert_says(&check(("\"offset\"", "{ local = 49153 }")).unwrap_err(), &["local memory"]);
    let square = ("[\"threads\"]\nlocal = [\"LOCAL\"]", "[64, 64]\nlocal = [64, 64]");
    assert_says(&check(square).unwrap_err(), &["4096 work-items in a group"]);
}

#[test]
fn the_example_in_the_docs_has_a_plan() {
    let page = include_str!("../../../docs/spec.md");
    let block = |language| page.split(language).nth(1).unwrap().split("```").next().unwrap();
    let spec = Spec::from_files("shift.toml", block("```toml"), &Source(block("```c")));
    let (spec, problem) = (Arc::new(spec.unwrap()), Problem::new());
    let plan = Scope::new(&spec, &problem, None).unwrap().reference_plan().unwrap();
    assert_eq!(plan.launches().next().unwrap().global(), [1_000_000]);
}
