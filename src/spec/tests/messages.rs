//! What a user is told about a spec that is wrong.

use super::*;

#[test]
fn a_misspelling_shows_file_line_and_the_nearest_name() {
    let cases = [
        ("constraints", "constraint", 3, "constraints"),
        ("LOCAL * ITEMS", "LOCLA * ITEMS", 3, "LOCAL"),
        ("\"f64\"", "\"fp64\"", 7, "f64"),
        ("[parameters]", "[paramters]", 8, "parameters"),
        ("[baseline]", "[baseline]\nITEM = 1", 12, "ITEMS"),
        ("n // ITEMS", "device.compute_unit", 13, "device.compute_units"),
        ("role = \"out\"", "rol = \"out\"", 16, "role"),
        ("\"out\"", "\"scrach\"", 16, "scratch"),
        ("type = \"REAL\"", "type = \"RAEL\"", 16, "REAL"),
        ("kernel = \"shift\"", "kernel = \"shfit\"", 20, "shift"),
        ("global", "globl", 21, "global"),
        ("\"offset\"", "\"ofset\"", 23, "offset"),
    ];
    for (right, wrong, line, meant) in cases {
        let (place, hint) = (format!("shift.toml:{line}:"), format!("did you mean `{meant}`?"));
        assert_says(&refusal(&[(right, wrong)]), &[&place, &hint]);
    }
}

#[test]
fn the_mark_is_under_the_wrong_word_of_an_expression() {
    assert_says(&refusal(&[("n // ITEMS", "n // ITMES")]), &["shift.toml:13:17", " ^^^^^\n"]);
}

#[test]
fn constraints_under_a_table_are_called_misplaced() {
    for (header, table) in [("[parameters]", "parameters"), ("[[launch]]", "launch")] {
        let message = refusal(&[(header, &format!("{header}\nconstraints = [\"n > 1\"]"))]);
        assert_says(&message, &[&format!("`constraints` is under [{table}]"), "move it above"]);
    }
}

#[test]
fn a_cycle_of_derived_values_is_refused() {
    for definitions in ["a = \"a + 1\"", "a = \"b\"\nb = \"c\"\nc = \"a\""] {
        let message = refusal(&[("[derived]", &format!("[derived]\n{definitions}"))]);
        assert_says(&message, &["shift.toml:13:", "`a` is defined in terms of itself"]);
    }
}

#[test]
fn each_mistake_is_named() {
    let cases = [
        ("n = 1024", "n = 2 * 512", "not valid TOML"),
        ("n = 1024", "n =\u{A0}1024", "U+00A0"),
        ("\"shift\"", "“shift”", "U+201C"),
        ("n = 1024", "n = -1", "not a whole number"),
        ("n = 1024", "n = 1024\nLOCAL = 1", "`LOCAL` is defined twice"),
        ("n = 1024", "n = 1024\nstep = 1", "`step` is taken"),
        ("n = 1024", "n = 1024\nrow-length = 1", "cannot be a name"),
        ("name = \"shift\"", "", "`name` is missing"),
        ("shift.cl", "absent.cl", "cannot read `absent.cl`"),
        ("[32, 64]", "[]", "`LOCAL` has 0 values"),
        ("[32, 64]", "\"[ITEMS]\"", "cannot depend on the parameter `ITEMS`"),
        ("[32, 64]", "[\"1\\n#define X\"]", "would not stay on one line"),
        ("len = \"n\"", "len = \"threads\"", "only a \"scratch\" buffer's length"),
        ("len = \"n\"", "len = \"i\"", "`i` is only known"),
        ("len = \"n\"", "len = \"n / 3\"", "use `//` or `ceil_div`"),
        ("len = \"n\", ", "", "needs either `len` or `value`"),
        ("\"out\"", "\"in\"", "no buffer is an output"),
        ("\"out\"", "\"out\", rtol = -1", "a tolerance is a number"),
        ("\"out\"", "\"out\", allow_nan = 1", "expected true or false"),
        ("\"in\"", "\"in\", any_order = true", "buffer is compared"),
        ("\"in\"", "\"in\", total = 'sum'", "can have `total`"),
        ("\"out\"", "\"out\", total = 'mean'", "\"sum\", \"min\" or \"max\""),
        ("\"out\"", "\"out\", total = 'sum', any_order = true", "leave out `any_order`"),
        ("[\"LOCAL\"]", "[8, 8]", "`local` has 2 dimensions"),
        ("[\"LOCAL\"]", "1\nwhen = \"step\"", "`step` is only known"),
        ("{ u32 = \"n\" }", "\"n\"", "needs its type: { u32 = \"n\" }"),
        ("u32", "u8", "1024 does not fit the type u8"),
        ("[[launch]]", "[[launch]]\nfill = \"x\"\nvalue = 0\n[[launch]]", "cannot be filled"),
        ("[[launch]]", "[[reference]]", "launches nothing"),
    ];
    for (right, wrong, complaint) in cases {
        assert_says(&refusal(&[(right, wrong)]), &[complaint, "shift.toml:"]);
    }
}

#[test]
fn going_past_a_limit_names_it() {
    let lines = |count, value: &str| -> String {
        (0..count).map(|index| format!("\nv{index} = {value}")).collect()
    };
    let cases = [
        ("[sizes]", format!("[sizes]{}", lines(513, "1")), "512 names"),
        ("[args]", format!("[args]{}", lines(129, "{ type = 'u8', value = 1 }")), "128 arguments"),
        ("\"y\", ", "\"y\", ".repeat(257), "256 arguments"),
        ("<= 256", " and n".repeat(1024), "1024 constraints"),
        ("[32, 64]", "\"range(100_001)\"".into(), "1 to 100000"),
        ("[32, 64]", "\"range(10**12)\"".into(), "limit of 1000000 items"),
        ("[\"LOCAL\"]", "1\nrepeat = \"2**62\"".into(), "10000 launches"),
        ("len = \"n\"", "len = \"2**62\"".into(), "address space"),
        ("n // ITEMS", "(".repeat(100_000), "limit of 100"),
        ("[32, 64]", "[".repeat(100_000), "not valid TOML"),
    ];
    for (usual, excess, limit) in cases {
        assert_says(&refusal(&[(usual, &excess)]), &[limit]);
    }
}

#[test]
fn a_spec_file_above_the_size_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "#".repeat((1 << 20) + 1)).unwrap();
    assert_says(&Spec::from_path(file.path()).unwrap_err().to_string(), &["limit of 1 MiB"]);
}

#[test]
fn each_operand_of_an_and_has_its_own_text_and_place() {
    let text = edited(&[("LOCAL * ITEMS <= 256", " (n > 1 or n < 0) and (LOCAL) % 2 == 0")]);
    let spec = read(&text).unwrap();
    for (constraint, own) in spec.constraints.iter().zip(["(n > 1 or n < 0)", "(LOCAL) % 2 == 0"]) {
        assert_eq!((&*constraint.text, &text[constraint.span.clone()]), (own, own));
    }
}

#[test]
fn an_init_that_has_no_effect_is_a_warning() {
    let spec = read(&edited(&[("\"out\"", "\"out\", init = \"zeros\"")])).unwrap();
    assert_says(&spec.show(&spec.warnings[0]).to_string(), &["shift.toml:16:", "has no effect"]);
}

#[test]
fn a_problem_may_only_name_what_the_spec_has() {
    use crate::spec::element::ElementType::F16;
    let spec = read(SHIFT).unwrap();
    let why = |problem: Problem| spec.complete(&problem).unwrap_err().to_string();
    assert_says(&why(Problem::new().size("N", 1)), &["did you mean `n`?"]);
    assert_says(&why(Problem::new().size("n", u64::MAX)), &["2^63 - 1"]);
    assert_says(&why(Problem::new().element("REAL", F16)), &["f32 or f64, not f16"]);
}
