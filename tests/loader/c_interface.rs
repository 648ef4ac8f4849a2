//! The C library, the exported header, and the examples, compiled and run.

use crate::common::{Ran, Sandbox, assert_has};
use crate::stages_with_fault;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-pedantic-errors", "-Werror"];

/// Where Cargo has put this test, and the libraries with it.
pub fn deps() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

fn compile(sandbox: &Sandbox, compiler: &str, flags: &[&str], source: &str, libraries: &[&str]) {
    let mut command = sandbox.program(compiler);
    command.args(STRICT).args(flags).args([
        "-I.",
        &format!("-I{ROOT}/include"),
        &format!("-I{ROOT}/examples/c"),
    ]);
    command
        .arg(Path::new(ROOT).join(source))
        .arg(format!("-L{}", deps().display()))
        .args(libraries);
    Ran::of(command.args(["-lOpenCL", "-lm", "-o", "program"])).exits(0);
}

fn program(sandbox: &Sandbox) -> std::process::Command {
    let mut command = sandbox.program(sandbox.path("program"));
    command.env("LD_LIBRARY_PATH", deps());
    command
}

#[test]
fn the_c_and_cpp_examples_run_the_swept_winner() {
    let sandbox = Sandbox::new();
    let winner = sandbox.sweep("sum --size n=100003 --evals 4 --seed 1");
    let local = format!("LOCAL={} ", winner["config"]["LOCAL"]);
    sandbox.run("export sum -o sum.json").exits(0);
    sandbox.run("export sum --format header -o sum.h").exits(0);

    compile(&sandbox, "cc", &["-std=c99"], "examples/c/with_library.c", &["-l:libcltune.a"]);
    let ran = Ran::of(program(&sandbox).args(["sum.json", "100003"]));
    assert_has(&ran.exits(0).stdout, &[&local, "at this size", "agrees"]);
    Ran::of(program(&sandbox).args(["none.json", "1"]))
        .exits(1)
        .says(&["cannot read the profile none.json"]);

    compile(&sandbox, "c++", &["-std=c++11"], "examples/c/with_header.cpp", &[]);
    assert_has(&Ran::of(program(&sandbox).arg("100003")).exits(0).stdout, &[&local, "agrees"]);
    Ran::of(program(&sandbox).arg("100004")).exits(1).says(&["no winner"]);
}

#[test]
fn every_kind_of_argument_goes_through_the_header_and_through_the_library() {
    let sandbox = Sandbox::new();
    sandbox.write("kinds.cl", include_str!("fixtures/kinds.cl"));
    sandbox.write("kinds.toml", include_str!("fixtures/kinds.toml"));
    sandbox.sweep("kinds.toml");
    sandbox.run("export kinds -o kinds.json").exits(0);
    sandbox.run("export kinds --format header -o kinds.h").exits(0);
    compile(&sandbox, "cc", &["-std=c99"], "tests/loader/fixtures/kinds.c", &["-lcltune"]);
    let ran = Ran::of(&mut program(&sandbox));
    let lines: Vec<&str> = ran.exits(0).stdout.lines().collect();
    assert_eq!([lines[0], lines[4]], ["100 143 145 131", "100 169 179 109"], "{lines:?}");
    assert_has(lines[1], &["3 x 1", "2 x 1"]);
    assert_has(lines[2], &["`picture`", "image"]);
    assert_has(lines[3], &["`y`", "image"]);

    let source = sandbox.run("export kinds --format source -o -");
    assert_has(
        &source.exits(0).stdout,
        &["a 2d image of 3 x 1", "offset      {1}", "-DCLTUNE_PROGRAM=1"],
    );
}

#[test]
fn the_c_example_leaks_nothing_of_its_own() {
    let sandbox = Sandbox::new();
    compile(
        &sandbox,
        "cc",
        &["-std=c99", "-fsanitize=leak"],
        "examples/c/with_library.c",
        &["-lcltune"],
    );
    // With two frames to a stack, only what the driver's own code allocates is excused, and not
    // the library's callers of it. Leaked handles are counted by the test below.
    sandbox.write("driver.supp", "leak:libpocl\nleak:libLLVM\nleak:libclang\nleak:libOpenCL\nleak:libstdc++\nleak:libhwloc\n");
    let mut run = program(&sandbox);
    run.env("LSAN_OPTIONS", "suppressions=driver.supp:malloc_context_size=2")
        .arg(format!("{ROOT}/tuning-profiles/sum.json"));
    assert_has(&Ran::of(run.arg("100003")).exits(0).stdout, &["agrees"]);
}

#[test]
fn a_dropped_loader_leaves_no_reference_to_the_applications_objects() {
    use opencl3::memory::{CL_MEM_REFERENCE_COUNT, ClMem, get_mem_object_data};
    let host = crate::host::Host::new();
    let y = host.buffer(&[0f32; 4096]);
    let counts = || {
        (
            host.context.reference_count().unwrap(),
            get_mem_object_data(y.get(), CL_MEM_REFERENCE_COUNT).unwrap(),
        )
    };
    let before = counts();
    let profile = cltune::Profile::from_json(&stages_with_fault(0).to_string()).unwrap();
    let mut kernel = host.loader(&profile).prepare(&cltune::Problem::new()).unwrap();
    // SAFETY: the buffer is alive, and of this context.
    unsafe { kernel.set_buffer("y", y.get()) }.unwrap();
    assert!(counts().0 > before.0 && counts().1 != before.1);
    drop(kernel);
    assert_eq!(counts(), before);
}

#[test]
fn the_header_and_the_library_agree_and_odd_names_stay_text() {
    let mut profile = stages_with_fault(0);
    let (here, winner) = (profile["devices"][0].clone(), profile["winners"][0].clone());
    let (mut devices, mut winners) = (vec![here.clone()], Vec::new());
    for (driver, year, n, local) in [
        (None, 2001, 4096, 16),
        (Some("old"), 2002, 4096, 4),
        (Some("old"), 2002, 8192, 2),
        (Some("older"), 2000, 8192, 1),
    ] {
        let (mut device, mut winner) = (here.clone(), winner.clone());
        if let Some(driver) = driver {
            (device["driver"], winner["driver"]) = (driver.into(), driver.into());
        }
        (winner["problem"]["size"]["n"], winner["config"]["LOCAL"]) = (n.into(), local.into());
        winner["evidence"]["measured_at"] = format!("{year}-01-01T00:00:00.000000Z").into();
        devices.push(device);
        winners.push(winner);
    }
    (profile["devices"], profile["winners"]) = (devices.into(), winners.into());
    let sandbox = Sandbox::new();
    sandbox.write("stages.json", profile.to_string());
    sandbox.run("import stages.json").exits(0);
    Ran::of(
        sandbox
            .command("export --format header -o stages.h")
            .arg(profile["kernel"].as_str().unwrap()),
    )
    .exits(0);

    compile(
        &sandbox,
        "cc",
        &["-std=c99", "-trigraphs"],
        "tests/loader/fixtures/agreement.c",
        &["-lcltune"],
    );
    let note = "NOTE=\"=1+1\" ??) -DFAULT=1";
    let expected =
        format!("4096: match 0, FAULT=0 LOCAL=16 {note}\n8192: match 1, FAULT=0 LOCAL=2 {note}\n");
    assert_eq!(Ran::of(&mut program(&sandbox)).exits(0).stdout, expected);
}

#[test]
fn the_header_and_the_library_carry_a_rewritten_winner_and_overlap_rules_it_out() {
    let sandbox = crate::rewritten::imported();
    sandbox.run("export marked --format header -o marked.h").exits(0);
    compile(&sandbox, "cc", &["-std=c99"], "tests/loader/fixtures/rewritten.c", &["-lcltune"]);
    Ran::of(&mut program(&sandbox)).exits(0);
    let as_cpp = ["-std=c++11", "-fsyntax-only", "-include", "CL/cl.h", "-x", "c++", "marked.h"];
    Ran::of(sandbox.program("c++").args(STRICT).args(as_cpp)).exits(0);
}

#[test]
fn the_committed_header_declares_exactly_what_the_library_exports() {
    let names = |text: &str, end: char| -> BTreeSet<String> {
        let starts = text.match_indices("cltune_").map(|(at, _)| &text[at..]);
        let words = starts.map(|rest| {
            rest.split_at(rest.find(|c: char| !c.is_ascii_lowercase() && c != '_').unwrap())
        });
        words.filter(|(_, after)| after.starts_with(end)).map(|(name, _)| name.into()).collect()
    };
    let exported = Ran::of(
        Sandbox::new()
            .program("nm")
            .args(["-D", "--defined-only"])
            .arg(deps().join("libcltune.so")),
    );
    assert_eq!(
        names(&exported.exits(0).stdout, '\n'),
        names(include_str!("../../include/cltune.h"), '(')
    );
}

#[test]
fn the_rust_example_runs_from_its_embedded_profile() {
    let sandbox = Sandbox::new();
    let ran = Ran::of(sandbox.program(deps().join("../examples/embedded_profile")).arg("100003"));
    assert_has(&ran.exits(0).stdout, &["agrees"]);
    assert!(!sandbox.store().exists());
}
