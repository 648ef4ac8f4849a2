use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

struct Memory(Vec<(String, String)>);

impl Files for Memory {
    fn read(&self, path: &Path) -> io::Result<String> {
        let file = self.0.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(_, text)| text.clone()).ok_or(io::ErrorKind::NotFound.into())
    }
}

fn memory(files: &[(&str, &str)]) -> Memory {
    Memory(files.iter().map(|&(name, text)| (name.into(), text.into())).collect())
}

/// Flattens with the first file as the root.
fn flat(files: &[(&str, &str)]) -> Result<String, SourceError> {
    flatten(&memory(files), &[files[0].0.into()], &[])
}

/// Flattens `levels` headers, each made by `header` from its number and an include of the next.
fn chain(
    levels: usize,
    header: impl Fn(usize, &str) -> String,
    last: &str,
) -> Result<String, SourceError> {
    let mut files: Vec<_> = (0..levels)
        .map(|i| (format!("{i}.h"), header(i, &format!("#include \"{}.h\"\n", i + 1))))
        .collect();
    files.push((format!("{levels}.h"), last.into()));
    flatten(&Memory(files), &["0.h".into()], &[])
}

fn guarded(guard: &str, body: &str) -> String {
    format!("// licence\n#ifndef {guard}\n#define {guard}\n{body}\n#endif // {guard}\n")
}

#[test]
fn every_line_keeps_its_file_and_number() {
    let out = flat(&[("k.cl", "one\n#include \"a.h\"\nthree"), ("a.h", "a")]).unwrap();
    assert_eq!(out, "#line 1 \"k.cl\"\none\n#line 1 \"a.h\"\na\n#line 3 \"k.cl\"\nthree\n");
}

#[test]
fn the_line_is_restated_after_every_branch_that_may_skip_an_include() {
    let root = "#if A\n#if B\n#include <a.h>\n#endif\n#elif C\n#else\n#endif\n#if D\n#endif\n";
    let out = flat(&[("k.cl", root), ("a.h", "a\n")]).unwrap();
    let tail = "#endif\n#line 5 \"k.cl\"\n#elif C\n#line 6 \"k.cl\"\n#else\n#line 7 \"k.cl\"\n\
                #endif\n#line 8 \"k.cl\"\n#if D\n#endif\n";
    assert!(out.ends_with(tail), "{out}");
}

#[test]
fn a_directive_may_be_spaced_spliced_and_commented() {
    for include in [
        " \t# include<a.h>\n",
        "#inc\\\nlude \"a\\ \n.h\"\n",
        "\\\n/* a\n b */ # /* c */ include /* d */ \"a.h\" /* e\n f */ // g \\\n h\n",
        "#include <.//a.h>\n",
    ] {
        let out = flat(&[("k.cl", include), ("a.h", "a\n")]).unwrap();
        let next = include.lines().count() + 1;
        assert_eq!(out, format!("#line 1 \"k.cl\"\n#line 1 \"a.h\"\na\n#line {next} \"k.cl\"\n"));
    }
}

#[test]
fn comments_strings_and_continued_lines_hold_no_directive() {
    for text in [
        "/*\n#include <a.h>\n*/\n",
        "// \\\n#include <a.h>\n",
        "s = \"\\\n#include <a.h>\";\n",
        "x /*\n*/ #include <a.h>\n",
        "s = \"/*\";\n",
    ] {
        assert_eq!(flat(&[("k.cl", text)]).unwrap(), format!("#line 1 \"k.cl\"\n{text}"));
    }
}

#[test]
fn a_final_backslash_does_not_swallow_the_next_root() {
    let files = memory(&[("a", "// a \\"), ("b", "b")]);
    let out = flatten(&files, &["a".into(), "./b".into()], &[]).unwrap();
    assert_eq!(out, "#line 1 \"a\"\n// a \\\n\n#line 1 \"b\"\nb\n");
}

#[test]
fn the_search_goes_from_beside_the_file_to_the_include_folders_to_the_spec() {
    let files = [
        ("src/k.cl", "#include \"x\\a.h\""),
        ("src/x/a.h", ""),
        ("../inc/x/a.h", ""),
        ("x/a.h", ""),
    ];
    for first in 1..files.len() {
        let present = memory(&[&files[..1], &files[first..]].concat());
        let out = flatten(&present, &["src\\k.cl".into()], &["a/../../inc/".into()]).unwrap();
        assert!(out.contains(&format!("#line 1 \"{}\"", files[first].0)), "{out}");
    }
}

#[test]
fn file_names_are_escaped() {
    assert_eq!(flat(&[("é \"?\n.cl", "")]).unwrap(), "#line 1 \"\\303\\251 \\\"\\?\\012.cl\"\n\n");
}

#[test]
fn the_folder_and_the_encoding_leave_no_trace() {
    let clean = flat(&[("k.cl", "#include \"a.h\"\n"), ("a.h", "// é\n")]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), "\u{FEFF}#include \"a.h\"\r\n").unwrap();
    std::fs::write(folder.path().join("a.h"), b"// \xE9").unwrap();
    assert_eq!(flatten(&Folder(folder.path().into()), &["k.cl".into()], &[]).unwrap(), clean);
    assert_eq!(flat(&[("k.cl", "#include \"a.h\"\r"), ("a.h", "// é\r\n")]).unwrap(), clean);
}

#[test]
fn an_unreadable_header_is_not_passed_over() {
    let error = flat(&[("s/k.cl", "#include <a.h>"), ("s/a.h", "\0"), ("a.h", "")]).unwrap_err();
    assert!(error.message.contains("`s/a.h`: not a text file"), "{error}");
}

#[test]
fn an_unreadable_root_is_named_by_its_index() {
    let error = flatten(&memory(&[("a", "")]), &["a".into(), "b".into()], &[]).unwrap_err();
    assert!(error.root == 1 && error.at.is_none() && error.message.contains("`b`"));
}

#[test]
fn a_fault_is_an_error_only_where_the_compiler_must_reach_it() {
    for (header, at, cause) in [
        ("#include <stdio.h>", "#include <stdio.h>", "stdio.h"),
        ("#include NAME // why", "#include NAME", "file name"),
        ("#include \"open", "#include \"open", "file name"),
        ("#include \"a.h\"", "#include \"a.h\"", "a.h -> a.h"),
        ("x \\\n /* open", "/*", "never closed"),
        ("#if A", "#if A", "no `#endif`"),
        ("#else", "#else", "no `#if`"),
    ] {
        let error =
            flat(&[("k.cl", &guarded("K", "#include \"a.h\"")), ("a.h", header)]).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        let place = error.at.unwrap();
        assert_eq!((place.file.as_str(), &place.text[place.span]), ("a.h", at));

        let out =
            flat(&[("k.cl", "#ifndef HOST\n#include \"a.h\"\n#endif"), ("a.h", header)]).unwrap();
        let line = header.lines().count();
        assert!(
            out.contains(&format!("#line {line} \"a.h\"\n#error \"{}\"\n", error.message)),
            "{out}"
        );
    }
}

#[test]
fn pragma_once_under_a_conditional_is_left_to_a_guard_macro() {
    let root =
        "#if A\n#include <a.h>\n#else\n#include <a.h>\n#endif\n#include <a.h>\n#include <x/../a.h>";
    let out = flat(&[("k.cl", root), ("a.h", "#pragma once\nbody")]).unwrap();
    let copy = "#ifndef CLTUNE_ONCE_1\n#line 1 \"a.h\"\n#define CLTUNE_ONCE_1\n#line 2 \"a.h\"\nbody\n#endif\n";
    assert_eq!((out.matches(copy).count(), out.matches("body").count()), (3, 3));
}

#[test]
fn one_guard_anywhere_ends_a_cycle() {
    let body = "#include \"a.h\"\nbody";
    for b in [
        guarded("B", body),
        format!("#pragma once\n{body}"),
        format!("#if !defined(B)\n#define B 1\n{body}\n#endif"),
    ] {
        let (a, b) = (("a.h", "#include \"b.h\""), ("b.h", b.as_str()));
        for files in [[a, b], [b, a]] {
            assert_eq!(flat(&files).unwrap().matches("body").count(), 1);
        }
    }
}

#[test]
fn diamonds_are_inlined_once_even_under_a_conditional() {
    for (open, close) in [("", ""), ("#if A\n", "#endif\n")] {
        let header =
            |i, next: &str| guarded(&format!("G{i}"), &format!("{open}{next}{next}{close}"));
        assert_eq!(chain(40, header, &guarded("LAST", "body")).unwrap().matches("body").count(), 1);
    }
}

#[test]
fn a_header_is_inlined_again_whenever_it_may_have_an_effect() {
    let a = guarded("A", "body");
    let outer = guarded("OUTER", "#include <a.h>");
    for (before, a) in [
        ("#include <a.h>\n#if X\n#undef A\n#endif", a.as_str()),
        ("#if X\n#define OUTER\n#endif\n#include <outer.h>", &a),
        ("#include <default.h>", &a),
        ("#include <a.h>", "#ifndef A\n#define A\n#endif\nbody"),
        ("#include <a.h>", "#ifndef A\n#define A\n#else\nbody\n#endif"),
        ("#include <a.h>", "#ifndef A\n#if X\n#define A\n#endif\nbody\n#endif"),
        ("#include <a.h>", "#if X\n#pragma once\n#endif\nbody"),
    ] {
        let root = format!("{before}\n#include <a.h>");
        let default = "#ifndef TILE\n#define TILE 16\n#include <a.h>\n#endif";
        let out = flat(&[("k.cl", &root), ("a.h", a), ("outer.h", &outer), ("default.h", default)])
            .unwrap();
        assert_eq!(out.matches("body").count(), 2, "{out}");
    }
}

#[test]
fn each_limit_is_named() {
    let once = |_, next: &str| next.to_owned();
    let twice = |_, next: &str| next.repeat(2);
    assert!(chain(64, once, "").is_ok());
    for (result, limit) in [
        (chain(65, once, ""), "limit of 64"),
        (chain(40, twice, ""), "limit of 20000 inclusions"),
        (chain(40, twice, &"x".repeat(1 << 16)), "limit of 16 MiB"),
    ] {
        assert!(result.unwrap_err().message.contains(limit), "{limit}");
    }
}

fn scraps() -> impl Strategy<Value = String> {
    let scraps = vec![
        "\n",
        "\n",
        "\n",
        "\\",
        "\\\n",
        "/*",
        "*/",
        "//",
        "\"",
        "'",
        "<",
        ">",
        "é",
        " ",
        "#",
        "#include ",
        "\n#include <a>\n",
        "\n#include \"k\"\n",
        "\n#pragma once\n",
        "\n#ifndef A\n#define A\n",
        "\n#undef A\n",
        "\n#else\n",
        "\n#endif\n",
    ];
    prop::collection::vec(prop::sample::select(scraps), 0..10).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_a_self_contained_source_or_a_real_place(k in scraps(), a in scraps()) {
        match flat(&[("k", &k), ("a", &a)]) {
            Ok(out) => {
                let again = flat(&[("out", &out)]).unwrap();
                prop_assert_eq!(again, format!("#line 1 \"out\"\n{out}"));
            }
            Err(error) => {
                let place = error.at.unwrap();
                prop_assert!(place.text.get(place.span).is_some());
            }
        }
    }
}
