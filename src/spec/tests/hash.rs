//! What the hash covers, and bundles.

use super::*;
use crate::spec::Bundle;
use std::collections::HashSet;
use std::fs;

fn hash(edits: &[(&str, &str)]) -> String {
    read(&edited(edits)).unwrap().hash.clone()
}

#[test]
fn stored_hashes_stay_valid() {
    // If this changes, every store and profile loses its results.
    let every_key = [
        ("[sizes]", "options = [\"-cl-mad-enable\"]\n[sizes]"),
        ("[defines]", "[defines]\nk = \"ITEMS + 1\""),
        ("\"out\"", "\"inout\", rtol = 1e-3, atol = 0.5, init = { expr = \"i % 7\" }"),
        ("\"in\"", "\"in\", init = { uniform = [-1, 1.5] }"),
        ("[[launch]]", "[[launch]]\nfill = \"y\"\nvalue = 0\nwhen = true\nrepeat = 2\n[[launch]]"),
        ("[args]", "[[reference]]\nkernel = \"other\"\nglobal = 1\nargs = [{ local = 4 }]\n[args]"),
    ];
    assert_eq!(hash(&every_key), "a38d5c7c1c724cca540d78e7987b228f");
}

#[test]
fn the_hash_ignores_what_does_not_decide_what_runs() {
    let edits = [
        ("[sizes]", "\n# A comment.\n  [ sizes ]"),
        ("LOCAL = [32, 64]\nITEMS = [1, 2, 8]", "ITEMS = [1, 2, 8]\nLOCAL = [32, 64]"),
        ("len = \"n\", role = \"out\"", "role = 'output', len = ' n '"),
        ("[\"threads\"]", "\"threads\""),
        ("u32", "uint"),
        ("\"out\"", "\"out\", allow_nan = false, any_order = false"),
        ("[32, 64]", "\"range(1, 9)\""),
        ("[\"f32\", \"f64\"]", "[\"f16\"]"),
        ("<= 256", "> 1"),
        ("[baseline]", "[baseline]\nLOCAL = 64"),
        ("n = 1024", "n = 64"),
        ("name = \"shift\"", "name = \"moved\"\ndescription = \"Moves.\""),
        ("[sizes]", "rewrite = true\n[sizes]"),
        ("[sizes]", "rewrite = \"exact\"\n[sizes]"),
        ("[args]", "[work]\nbytes = \"8 * n\"\n[args]"),
    ];
    for edit in edits {
        assert_eq!(hash(&[edit]), hash(&[]), "{edit:?}");
    }
}

#[test]
fn the_hash_changes_with_all_that_decides_what_runs() {
    let edits = [
        ("", ""),
        ("[sizes]", "options = [\"-cl-mad-enable\"]\n[sizes]"),
        ("[sizes]", "[sizes]\nm = 1"),
        ("[types]", "[types]\nm = \"u8\""),
        ("[parameters]", "[parameters]\nm = 1"),
        ("[derived]", "[derived]\nm = 1"),
        ("[defines]", "[defines]\nm = 1"),
        ("[defines]", "[defines]\nm = 1.0"),
        ("n // ITEMS", "n"),
        ("type = \"REAL\"", "type = \"f32\""),
        ("len = \"n\"", "len = \"n + 1\""),
        ("\"out\"", "\"inout\""),
        ("\"out\"", "\"out\", rtol = 0.5"),
        ("\"out\"", "\"out\", allow_nan = true"),
        ("\"out\"", "\"out\", any_order = true"),
        ("\"out\"", "\"out\", total = 'sum'"),
        ("\"out\"", "\"out\", total = 'max'"),
        ("\"out\"", "\"out\", atol = 0.5"),
        ("\"in\"", "\"in\", init = \"zeros\""),
        ("\"in\"", "\"in\", init = { uniform = [0, 2] }"),
        ("\"in\"", "\"in\", init = { uniform = [1, 2] }"),
        ("\"in\"", "\"in\", init = { expr = \"i\" }"),
        ("0.5", "0.25"),
        ("kernel = \"shift\"", "kernel = \"other\""),
        ("[\"threads\"]", "[\"n\"]"),
        ("[\"LOCAL\"]", "[1]"),
        ("\"y\", \"x\"", "\"x\", \"y\""),
        ("u32", "i32"),
        ("u32", "local"),
        ("[[launch]]", "[[launch]]\nwhen = 2"),
        ("[[launch]]", "[[launch]]\nrepeat = 2"),
        ("[[launch]]", "[[launch]]\nfill = \"y\"\nvalue = 0\n[[launch]]"),
        ("[[launch]]", "[[launch]]\nfill = \"y\"\nvalue = 1\n[[launch]]"),
        ("[[launch]]", "[[reference]]\nfill = \"y\"\nvalue = 0\n[[launch]]"),
        ("\"n\" }]", "\"n\" }]\n[[launch]]\nfill = \"y\"\nvalue = 0"),
    ];
    let mut seen = HashSet::new();
    for edit in edits {
        assert!(seen.insert(hash(&[edit])), "{edit:?}");
    }
}

#[test]
fn the_hash_follows_the_files_and_a_bundle_needs_none_of_them() {
    let folder = tempfile::tempdir().unwrap();
    let spec_with = |header: &str, data: &str| {
        let text = edited(&[("\"in\"", "\"in\", init = { file = \"x.npy\" }")]);
        let source = format!("#include \"a.h\"\n{SOURCE}");
        for (name, content) in
            [("shift.toml", &*text), ("shift.cl", &source), ("a.h", header), ("x.npy", data)]
        {
            fs::write(folder.path().join(name), content).unwrap();
        }
        Spec::from_path(&folder.path().join("shift.toml")).unwrap()
    };
    let spec = spec_with("int a;\n", "1");
    assert_eq!(spec_with("\u{FEFF}int a;\r\n", "1").hash, spec.hash);
    assert_ne!(spec_with("int b;\n", "1").hash, spec.hash);
    assert_ne!(spec_with("int a;\n", "2").hash, spec.hash);

    folder.close().unwrap();
    let bundle: Bundle =
        serde_json::from_str(&serde_json::to_string(&spec.bundle).unwrap()).unwrap();
    let again = Spec::from_bundle(&bundle).unwrap();
    assert_eq!((again.hash, again.bundle), (spec.hash, spec.bundle));
}

#[test]
fn a_budget_is_read_and_stays_outside_the_hash() {
    let with = |lines: &str| read(&format!("{SHIFT}[sweep]\n{lines}"));
    let plain = read(SHIFT).unwrap();
    assert_eq!((plain.budget, plain.evals), (None, None));
    for (budget, seconds) in
        [("\"2m\"", 120.0), ("\"1.5 h\"", 5400.0), ("'500ms'", 0.5), ("'1m30s'", 90.0), ("7", 7.0)]
    {
        let spec = with(&format!("budget = {budget}\nevals = 100")).unwrap();
        assert_eq!((spec.budget.unwrap().as_secs_f64(), spec.evals), (seconds, Some(100)));
        assert_eq!(spec.hash, plain.hash);
    }
    for lines in ["budget = 0", "budget = '-1s'", "budget = 'soon'", "evals = -1", "eval = 1"] {
        assert!(with(lines).is_err(), "{lines}");
    }
}
