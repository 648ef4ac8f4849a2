//! `run` leaves a program's streams, signals and exit status as they are.

use crate::common::{Ran, Sandbox};
use crate::fixtures::{alone, tuned};
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

/// With a summary cltune waits for the program, and without one it becomes it.
const WAYS: [&str; 2] =
    ["run --profile product.json", "run --profile product.json --summary summary.json"];

fn shell(sandbox: &Sandbox, way: &str, script: &str) -> std::process::Command {
    let mut command = sandbox.command(way);
    command.args(["--", "sh", "-c", script]);
    command
}

#[test]
fn streams_arguments_and_the_exit_status_are_the_programs() {
    let sandbox = tuned();
    sandbox.write("input", "given");
    for way in WAYS {
        let mut command = shell(&sandbox, way, "cat; echo $0 $1 >&2; exit 7");
        command.args(["--json", "-v"]).stdin(fs::File::open(sandbox.path("input")).unwrap());
        let ran = Ran::of(&mut command);
        assert_eq!((&*ran.exits(7).stdout, &*ran.stderr), ("given", "--json -v\n"));
    }
}

#[test]
fn the_program_starts_with_the_signals_that_it_would_have_had() {
    let (sandbox, program) = (tuned(), "grep -E ^Sig(Ign|Blk) /proc/self/status");
    for way in WAYS {
        assert_eq!(
            sandbox.run(&format!("{way} -- {program}")).stdout,
            alone(&sandbox, program).stdout
        );
    }
}

#[test]
fn a_signal_reaches_the_program_and_its_death_is_passed_on() {
    let sandbox = tuned();
    for way in WAYS {
        let mut command = shell(&sandbox, way, "exec ./product endless");
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        // SAFETY: the child has not been reaped.
        unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    }
    assert!(fs::read_to_string(sandbox.path("summary.json")).unwrap().contains("\"replaced\": 3"));
}

#[test]
fn without_winners_or_a_cache_the_program_still_runs() {
    let sandbox = tuned();
    let own = alone(&sandbox, "./product plain").stdout;
    let ran = sandbox.run("run -- ./product plain");
    assert_eq!((&ran.exits(0).stdout, &*ran.stderr), (&own, ""));
    let ran =
        Ran::of(shell(&sandbox, WAYS[0], "./product plain").env("XDG_CACHE_HOME", "/dev/null"));
    assert_eq!(ran.exits(0).says(&["runs as it is", "XDG_CACHE_HOME"]).stdout, own);
}

#[test]
fn a_programs_own_loader_is_kept() {
    let sandbox = tuned();
    sandbox
        .write("loader.c", "int clGetPlatformIDs(int room, void *out, int *count) { return 42; }");
    sandbox.write("main.c", "int clGetPlatformIDs(int, void *, int *); int main() { return clGetPlatformIDs(0, 0, 0); }");
    sandbox.write("versions", "OPENCL_1.0 { global: cl*; };");
    let build = "mkdir own; cc -shared loader.c -o own/libOpenCL.so.1 -Wl,-soname,libOpenCL.so.1,--version-script,versions; \
        cc main.c own/libOpenCL.so.1 -o main -Wl,--enable-new-dtags,-rpath,$PWD/own";
    Ran::of(sandbox.program("sh").args(["-ec", build])).exits(0);
    sandbox.run("run --profile product.json -- ./main").exits(42);
}

#[test]
fn bad_input_is_refused_before_the_program_runs() {
    let sandbox = tuned();
    sandbox.run("run -- ./absent").exits(127).says(&["cannot start ./absent"]);
    sandbox.run("run -- product").exits(127).says(&["write ./product"]);
    let shipped = concat!(env!("CARGO_MANIFEST_DIR"), "/tuning-profiles/sum.json");
    let refusals = [
        (format!("run --profile {shipped}"), "not recorded from a program"),
        ("run --profile absent.json".into(), "cannot read the profile"),
        ("run --profile headers".into(), "holds no profiles"),
        ("run --summary absent/summary.json".into(), "cannot write"),
        ("record -o headers".into(), "it holds other files"),
        ("tune --db headers".into(), "headers"),
    ];
    for (command, cause) in refusals {
        sandbox.run(&format!("{command} -- touch ran")).exits(2).says(&[cause]);
    }
    assert!(!sandbox.path("ran").exists());
}
