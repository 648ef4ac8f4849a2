use super::Translation;
use crate::spec::Spec;
use crate::spec::plan::{Arg, Plan};
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::spec::tests::seeded;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value as Json, json};
use std::path::{Path, PathBuf};

const KTT: &str = include_str!("../../../tests/data/t1/ramp.json");
const KERNEL_TUNER: &str = include_str!("../../../tests/data/t1/grid.json");

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/t1")
}

/// Sets each value at its path. A path that starts with no `/` is within `KernelSpecification`.
fn translate(text: &str, edits: &[(&str, Json)]) -> Translation {
    let mut file: Json = serde_json::from_str(text).unwrap();
    for (path, value) in edits {
        let section = if path.starts_with('/') { "" } else { "/KernelSpecification/" };
        let path = format!("{section}{path}");
        let (parent, key) = path.rsplit_once('/').unwrap();
        file.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    Translation::of_json(&file, &folder().join("file.json"))
}

fn plan(text: &str, edits: &[(&str, Json)]) -> Plan {
    let (spec, problem) = (translate(text, edits).spec.unwrap(), Problem::new());
    let mut scope = Scope::new(&spec, &problem, None).unwrap();
    scope.baseline().and_then(|baseline| scope.plan(&baseline)).unwrap()
}

/// The baseline's global and local sizes.
fn shape(text: &str, edits: &[(&str, Json)]) -> [[usize; 3]; 2] {
    let plan = plan(text, edits);
    let launch = plan.launches().next().unwrap();
    [launch.global(), launch.local().unwrap()]
        .map(|sizes| std::array::from_fn(|axis| *sizes.get(axis).unwrap_or(&1)))
}

#[test]
fn a_global_size_counts_work_items_only_under_the_opencl_type() {
    for (kind, global) in [
        (json!("OpenCL"), [32, 4, 1]),
        (Json::Null, [32, 4, 1]),
        (json!("CUDA"), [512, 8, 1]),
        (json!("Vulkan"), [512, 8, 1]),
    ] {
        let edits = [
            ("GlobalSizeType", kind),
            ("GlobalSize", json!({ "X": "31 + ITEMS", "Y": 4 })),
            ("LocalSize/Y", json!("1 + 1")),
        ];
        assert_eq!(shape(KTT, &edits), [global, [16, 2, 1]]);
    }
}

#[test]
fn kernel_tuner_rounds_the_problem_up_to_whole_groups() {
    let global = |edits: &[(&str, Json)]| shape(KERNEL_TUNER, edits)[0];
    assert_eq!(shape(KERNEL_TUNER, &[]), [[24, 8, 1], [8, 2, 1]]);
    assert_eq!(global(&[("GridDivX", json!([]))]), [56, 8, 1]);
    assert_eq!(global(&[("GridDivX", json!(["tile + 1", "2"]))]), [56, 8, 1]);
    assert_eq!(global(&[("GridDivY", json!(["tile / 2"]))]), [24, 14, 1]);
    assert_eq!(global(&[("ProblemSize", json!([50, 7, 5]))]), [24, 8, 5]);
    let one_axis = [("ProblemSize", json!(100)), ("Arguments/0/Size", json!("ProblemSize"))];
    assert_eq!(global(&one_axis), [40, 2, 1]);
}

#[test]
fn a_length_counts_lanes_and_sees_a_parameter_as_its_list() {
    let bytes = |kind: &str, size: &str| {
        let edits = [("Arguments/1/Type", json!(kind)), ("Arguments/1/Size", json!(size))];
        plan(KERNEL_TUNER, &edits).buffers()[1].bytes()
    };
    assert_eq!(bytes("float", "max(tile) + len(tile)"), 20);
    assert_eq!(bytes("int16", "block_size_x * 2"), 32);
    assert_eq!(bytes("float16", "ProblemSize[1] + 1"), 512);
}

#[test]
fn a_scalar_of_a_vector_type_has_its_value_in_each_component() {
    let plan = plan(KTT, &[("Arguments/2/Type", json!("float4"))]);
    let Arg::Composite(whole) = &plan.launches().next().unwrap().args()[2] else {
        panic!("{plan:?}")
    };
    assert_eq!(whole.as_bytes(), 2f32.to_ne_bytes().repeat(4));
}

#[test]
fn shared_memory_is_a_last_local_argument() {
    let plan = plan(KTT, &[("SharedMemory", json!(100))]);
    let args = plan.launches().next().unwrap().args();
    assert!(matches!(args[3..], [Arg::Local(64), Arg::Local(100)]), "{args:?}");
}

#[test]
fn the_tightest_budget_of_each_kind_holds() {
    let budget = json!([
        { "Type": "TuningDuration", "BudgetValue": 90 },
        { "Type": "TuningDuration", "BudgetValue": 1.5 },
        { "Type": "ConfigurationCount", "BudgetValue": 4 },
        { "Type": "ConfigurationFraction", "BudgetValue": 0.6 },
    ]);
    let spec = translate(KTT, &[("/Budget", budget)]).spec.unwrap();
    assert_eq!((spec.budget.unwrap().as_millis(), spec.evals), (1500, Some(3)));
}

#[test]
fn a_fault_names_its_key_and_leaves_the_space_countable() {
    for (path, value, key) in [
        ("Language", json!("CUDA"), "Language"),
        ("KernelFile", json!("gone.cl"), "KernelFile"),
        ("KernelName", json!("rump"), "KernelName"),
        ("GlobalSize/X", json!("256 // ITEM"), "GlobalSize.X"),
        ("Modifiers", json!([{}]), "Modifiers[0]"),
        ("Arguments", json!(vec![0; 300]), "Arguments"),
        ("Arguments/0/Size", json!("GROUP"), "Arguments[0].Size"),
        ("Arguments/1/Type", json!("quad"), "Arguments[1].Type"),
        ("Arguments/1/DataSource", json!("j"), "Arguments[1].DataSource"),
        ("Arguments/1/FillType", json!("Script"), "Arguments[1].FillType"),
        ("Arguments/2/MemoryType", json!("Symbol"), "Arguments[2].MemoryType"),
        ("ReferenceArguments/0/TargetName", json!("z"), "ReferenceArguments[0].TargetName"),
        ("ReferenceArguments/0/FillType", json!("Random"), "ReferenceArguments[0].FillType"),
        ("/Budget", json!([{ "Type": "TuningDuration" }]), "Budget[0].BudgetValue"),
    ] {
        let translation = translate(KTT, &[(path, value)]);
        let why = translation.spec.unwrap_err().to_string();
        assert!(why.contains(&format!("  {key}: ")), "{path}: {why}");
        assert!(translation.space.is_some(), "{path}");
    }
}

#[test]
fn a_broken_space_is_not_counted() {
    for (path, value) in [
        ("/ConfigurationSpace/TuningParameters/2/Values", "[1,"),
        ("/ConfigurationSpace/TuningParameters/2/Name", "A = [1]\nB"),
        ("/ConfigurationSpace/Conditions/0/Expression", "GROUP && ITEMS"),
    ] {
        let translation = translate(KTT, &[(path, json!(value))]);
        assert!(translation.space.is_none() && translation.faults.len() == 1, "{path}");
    }
}

#[test]
fn what_changes_meaning_gets_a_note() {
    let has_note = |text, path, value: &str, key| {
        translate(text, &[(path, json!(value))]).notes.iter().any(|note| note.starts_with(key))
    };
    let method = "ReferenceArguments/0/ValidationMethod";
    assert!(has_note(KTT, method, "AbsoluteDifference", "ReferenceArguments[0]"));
    assert!(has_note(KTT, "CompilerOptions", "-std=c++11", "CompilerOptions"));
    assert!(has_note(KERNEL_TUNER, "Arguments/1/FillType", "Random", "Arguments[1]"));
    assert!(has_note(KERNEL_TUNER, "LocalSize/X", "tile", "LocalSize.X"));
    assert_eq!(translate(KERNEL_TUNER, &[]).notes, [""; 0]);
}

#[test]
fn hostile_names_and_values_stay_text() {
    let (name, value) = ("x\"]\n[sweep]\nevals = 1 # \u{7F}", "\" ] # <script> -DOFFSET=9 '");
    let edits = [
        ("Arguments/0/Name", json!(name)),
        ("ReferenceArguments/0/TargetName", json!(name)),
        ("/ConfigurationSpace/TuningParameters/2/Values", json!([value])),
        ("/ConfigurationSpace/TuningParameters/2/Default", json!(value)),
    ];
    let spec = translate(KTT, &edits).spec.unwrap();
    assert_eq!((spec.evals, &*spec.options), (None, "-DOFFSET=3"));
    assert_eq!(spec.parameters[2].baseline, Some(value.into()));
    assert!(spec.buffers[0].expect.is_some());
    // It would parse once it was put in brackets.
    let escape = [("GlobalSizeType", json!("CUDA")), ("GlobalSize/X", json!("1) + (2"))];
    assert!(translate(KTT, &escape).spec.is_err());
}

fn pointers(json: &Json, path: String, found: &mut Vec<String>) {
    let members = json.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner));
    let items = json.as_array().into_iter().flatten().enumerate();
    for (key, inner) in members.chain(items.map(|(index, inner)| (index.to_string(), inner))) {
        pointers(inner, format!("{path}/{key}"), found);
    }
    found.push(path);
}

fn any_json() -> impl Strategy<Value = Json> {
    let words =
        "Random|BinaryRaw|Local|custom|double16|ProblemSize|block_size_z|tile|GROUP|1e999|y";
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (-2..5).prop_map(Json::from),
        any::<u64>().prop_map(Json::from),
        any::<f64>().prop_map(Json::from),
        words.prop_map(Json::from),
        "[\\[\\]()\"'#\\\\\n\0é0-9,*i ]{0,6}".prop_map(Json::from),
    ];
    leaf.prop_recursive(2, 6, 4, |inner| prop::collection::vec(inner, 0..4).prop_map(Json::from))
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_mangled_file_gives_valid_toml_and_a_spec_or_a_fault(
        text in prop::sample::select(&[KTT, KERNEL_TUNER][..]),
        edits in prop::collection::vec((any::<Index>(), any_json()), 1..4),
    ) {
        let mut file: Json = serde_json::from_str(text).unwrap();
        for (place, value) in edits {
            let mut all = Vec::new();
            pointers(&file, String::new(), &mut all);
            *file.pointer_mut(place.get::<String>(&all)).unwrap() = value;
        }
        let translation = Translation::of_json(&file, &folder().join("file.json"));
        let written = translation.to_toml("");
        prop_assert!(::toml::de::DeTable::parse(&written).is_ok(), "{written}");
        prop_assert_eq!(translation.spec.is_ok(), translation.faults.is_empty());
        if let Ok(spec) = translation.spec {
            let again = Spec::in_folder("file.toml", &written, &folder()).ok();
            prop_assert_eq!(again.map(|again| again.hash), Some(spec.hash.clone()));
        }
    }
}
