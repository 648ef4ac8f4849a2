//! What `record` keeps, and that it never harms the program.

use crate::common::{Sandbox, assert_has};
use crate::fixtures::{alone, files_in, named, programs};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

/// Records a program, which must show what it shows alone.
#[track_caller]
fn record(sandbox: &Sandbox, options: &str, program: &str) -> Value {
    let ran = sandbox.run(&format!("record --json {options} -- {program}"));
    assert_eq!(ran.stderr, alone(sandbox, program).exits(0).stdout);
    ran.json()
}

#[test]
fn hot_launches_become_specs_that_only_their_owner_can_read() {
    let sandbox = programs();
    let recording = record(&sandbox, "-o kept", "./kernels kinds 1024 by_group 65536");
    let kernels = recording["kernels"].as_array().unwrap();
    assert_eq!((&kernels[0]["kernel"], &kernels[0]["launches"]), (&"by_group".into(), &4.into()));
    assert_eq!(kernels[0]["specs"][0], "kept/by_group.toml");
    assert!(
        kernels[0]["share"].as_f64().unwrap() > 0.9 && recording["build_ns"].as_u64().unwrap() > 0
    );
    assert_has(kernels[1]["reason"].as_str().unwrap(), &["too little of the time"]);
    for file in files_in(&sandbox, "kept").iter().chain([&"kept".into()]) {
        assert_eq!(
            fs::metadata(sandbox.path(file)).unwrap().permissions().mode() & 0o077,
            0,
            "{file}"
        );
    }
    // With `weight` 0 any local size gives the recorded output, and still none may be tried.
    assert_eq!(sandbox.run("check --json kept/by_group.toml").exits(0).json()["valid_configs"], 1);
}

#[test]
fn every_kind_of_argument_is_reproduced() {
    let sandbox = programs();
    assert_eq!(record(&sandbox, "", "./kernels kinds 1024")["reproduced"], 1.0);
    let spec = fs::read_to_string(sandbox.path("kernels.recording/kinds.toml")).unwrap();
    assert_has(
        &spec,
        &[
            "image = \"2d\"",
            "[0.1, 2.0, -3.0]",
            "{ tag = 3, rate = 0.5 }",
            "null = true",
            "offset_y = 2",
        ],
    );
}

#[test]
fn events_threads_and_hidden_buffers_are_recorded_with_no_deadlock() {
    let sandbox = programs();
    for (way, launches) in
        [("events", 3), ("threads", 41), ("callback", 2), ("unreadable", 1), ("errors", 1)]
    {
        let recording = record(&sandbox, "", &format!("./product {way}"));
        let kernel = &recording["kernels"][0];
        assert_eq!(
            (&kernel["launches"], &recording["reproduced"]),
            (&launches.into(), &1.0.into()),
            "{way}: {kernel}"
        );
    }
}

#[test]
fn a_program_that_loads_opencl_while_it_runs_is_caught() {
    let (sandbox, cltune) = (programs(), env!("CARGO_BIN_EXE_cltune"));
    let ran = sandbox
        .run(&format!("record --json --max-data 0 -- {cltune} sweep copy --size n=1000 --evals 0"));
    assert!(
        named(ran.json()["kernels"].as_array().unwrap(), "copy")["launches"].as_u64() > Some(0)
    );
}

#[test]
fn no_launch_is_an_error_with_its_likely_cause() {
    let sandbox = programs();
    sandbox
        .run("record -- true")
        .exits(1)
        .says(&["no kernel launch was seen", "no call to OpenCL"]);
    sandbox.run("tune -- ./product idle").exits(1).says(&["built a program and launched nothing"]);
    sandbox
        .run("record -- env OCL_ICD_VENDORS=headers ./product plain")
        .exits(1)
        .says(&["found no device"]);
    assert!(!sandbox.path("true.recording").exists());
}

#[test]
fn what_came_before_a_crash_or_an_interruption_is_kept() {
    let sandbox = programs();
    let ran = sandbox.run("record --json -- ./product crash");
    assert_eq!(ran.exits(0).says(&["SIGKILL"]).json()["reproduced"], 1.0);

    // A job in the background starts with Ctrl-C ignored, and cltune would leave it so.
    let mut command = sandbox.program("env");
    command.args(["--default-signal=INT", env!("CARGO_BIN_EXE_cltune")]);
    command.args(["record", "-o", "endless", "--", "./product", "endless"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    // SAFETY: the child has not been reaped.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    assert!(child.wait().unwrap().success() && sandbox.path("endless/product.toml").exists());
}

#[test]
fn data_beyond_the_limit_or_the_disk_is_left_out_and_the_program_goes_on() {
    let sandbox = programs();
    // The limit on a file's size stands for a full disk. PoCL's own files stay under it.
    sandbox.write("small.sh", "ulimit -f 2048; exec ./kernels neighbours 1048576");
    let cases = [
        ("--max-data 100k", "./product plain", "beyond the limit"),
        ("", "sh small.sh", "could not be written"),
    ];
    for (options, program, cause) in cases {
        let recording = record(&sandbox, &format!("-o kept {options}"), program);
        assert_has(recording["kernels"][0]["reason"].as_str().unwrap(), &[cause]);
        assert_eq!(files_in(&sandbox, "kept"), ["kept/recording.json"]);
    }
}

#[test]
fn cold_data_makes_room_for_hot() {
    // The first two keep 133 kB and 393 kB, and the last needs 527 kB while it is read.
    let recording =
        record(&programs(), "--max-data 1M", "./kernels kinds 16384 by_group 32768 window 8192");
    assert!(
        named(recording["kernels"].as_array().unwrap(), "window")["specs"][0].is_string(),
        "{recording}"
    );
}

#[test]
fn tiny_launches_are_named_first_and_all_counted() {
    let ran = programs().run("record -- ./kernels tick 50000");
    assert_has(ran.exits(0).stdout.lines().nth(1).unwrap(), &["Tiny launches dominate: 50,000"]);
}

#[test]
fn a_launch_that_its_spec_does_not_reproduce_has_none() {
    let sandbox = programs();
    // A buffer's address differs from one process to the next.
    sandbox.write(
        "headers/term.h",
        "#define TERM(a, b) ((size_t)&a / 4096 * 2654435761 >> 16 & 0xFFFF)\n",
    );
    let recording = sandbox.run("record --json -- ./product plain").exits(1).json();
    assert_has(recording["kernels"][0]["reason"].as_str().unwrap(), &["not reproduced", "`c`["]);
    assert_eq!(files_in(&sandbox, "product.recording").len(), 1);
}

#[test]
fn a_new_recording_replaces_the_old_but_for_what_was_edited() {
    let sandbox = programs();
    record(&sandbox, "-o kept", "./kernels neighbours 4096");
    record(&sandbox, "-o kept", "./kernels tree 4096");
    assert!(!sandbox.path("kept/neighbours.toml").exists());
    sandbox.edit("kept/tree.toml", "rewrite", "# mine\nrewrite");
    assert_eq!(
        record(&sandbox, "-o kept", "./kernels tree 8192")["kernels"][0]["specs"][0],
        "kept/tree-2.toml"
    );
    assert_has(&fs::read_to_string(sandbox.path("kept/tree.toml")).unwrap(), &["# mine"]);
}
