//! C and C++ programs that were written against a release.

use crate::common::{Ran, assert_has};
use crate::release::{ROOT, Release, deps, releases};

/// The first argument is the compiler. Paths are relative to the release's fixtures.
#[track_caller]
fn compile(release: &Release, arguments: &str) {
    let mut words = arguments.split_whitespace();
    let mut command = release.program(words.next().unwrap());
    command.args(words).arg("-L").arg(deps());
    Ran::of(command.args(["-Iexamples/c", "-lOpenCL", "-lm", "-o", "program"])).exits(0);
}

/// What the compiled program prints. It must succeed.
#[track_caller]
fn run(release: &Release, arguments: &[&str]) -> String {
    let mut command = release.program(release.path("program"));
    Ran::of(command.env("LD_LIBRARY_PATH", deps()).args(arguments)).exits(0).stdout.clone()
}

fn todays_header() -> String {
    std::fs::read_to_string(format!("{ROOT}/include/cltune.h")).unwrap()
}

#[test]
fn every_released_symbol_is_exported() {
    for release in releases() {
        let mut nm = release.program("nm");
        let exported = Ran::of(nm.args(["-D", "--defined-only"]).arg(deps().join("libcltune.so")));
        for symbol in release.lines("symbols.txt") {
            assert_has(&exported.exits(0).stdout, &[&format!(" T {symbol}\n")]);
        }
    }
}

#[test]
fn todays_header_keeps_each_released_prototype_and_constant() {
    for release in releases() {
        // C11 allows a second declaration only if it has the same type.
        let released = release.text("include/cltune.h").replace("CLTUNE_", "RELEASED_");
        let mut source = format!("{}\n{released}\n", todays_header());
        let constants = released.lines().filter_map(|line| line.strip_prefix("    RELEASED_"));
        for name in constants.map(|rest| rest.split(' ').next().unwrap()) {
            source += &format!("_Static_assert(+CLTUNE_{name} == +RELEASED_{name}, \"{name}\");\n");
        }
        assert_has(&source, &["+CLTUNE_OK ", "+CLTUNE_MATCH_BASELINE "]);
        release.write("both.c", source);
        compile(&release, "cc -std=c11 -pedantic-errors -fsyntax-only both.c");
    }
}

#[test]
fn the_released_c_example_runs_its_winner_with_either_header_and_either_library() {
    for release in releases() {
        let (n, config) = release.sum_winner();
        release.move_profile_here("profiles/sum.json");
        release.write("today/cltune.h", todays_header());
        for (headers, library) in [("include", "so"), ("include", "a"), ("today", "so")] {
            let example = "examples/c/with_library.c";
            compile(&release, &format!("cc -std=c99 -I{headers} {example} -l:libcltune.{library}"));
            assert_has(&run(&release, &["profiles/sum.json", &n]), &[&config, "agrees"]);
        }
    }
}

#[test]
fn each_function_behaves_as_the_released_header_says() {
    for release in releases() {
        release.move_profile_here("profiles/scale.json");
        let profile = release.json("profiles/scale.json");
        let mut winners = profile["winners"].as_array().unwrap().iter();
        let winner = winners.find(|winner| winner["problem"]["types"]["REAL"] == "f32").unwrap();
        release.write("every_function.c", include_str!("every_function.c"));
        compile(&release, "cc -std=c99 -Iinclude every_function.c -lcltune");
        run(&release, &["profiles/scale.json", &winner["config"]["LOCAL"].to_string()]);
    }
}

/// Exported headers share one definition of their types, and the first that is included gives it.
#[test]
fn the_released_cpp_example_runs_with_released_and_new_headers_side_by_side() {
    for release in releases() {
        let (n, config) = release.sum_winner();
        let (stored, here) = (&release.device, release.present_device());
        for field in ["vendor", "name"] {
            release.edit("headers/sum.h", &stored[field].to_string(), &here[field].to_string());
        }
        let units = |device: &serde_json::Value| format!("units == {}u", device["compute_units"]);
        release.edit("headers/sum.h", &units(stored), &units(&here));

        release.move_store_here();
        std::fs::create_dir(release.path("today")).unwrap();
        for kernel in ["scale", "sum"] {
            release.run(&format!("export {kernel} --format header -o today/{kernel}.h")).exits(0);
        }
        for (scale, sum) in [("today", "headers"), ("headers", "today"), ("today", "today")] {
            let example = "examples/c/with_header.cpp";
            let flags = "-std=c++11 -pedantic-errors";
            compile(&release, &format!("c++ {flags} -include {scale}/scale.h -I{sum} {example}"));
            assert_has(&run(&release, &[&n]), &[&config, "agrees"]);
        }
    }
}
