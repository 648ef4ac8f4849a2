//! Flags, JSON fields and exit statuses.

use crate::common::Ran;
use crate::compare::{Rule, assert_keeps};
use crate::release::releases;
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

#[test]
fn every_released_flag_and_value_is_accepted() {
    for release in releases() {
        // `--help` ends the command, but only after what stands before it has been parsed.
        release.run("sweep --no-such-flag --help").exits(2);
        release.run("sweep --budget never --help").exits(2);
        for line in release.lines("flags.txt") {
            let ran = release.run(&format!("{line} --help"));
            assert_eq!(ran.status, Some(0), "cltune {line}\n{}", ran.stderr);
        }
    }
}

#[test]
fn reading_commands_keep_their_values_and_exit_statuses() {
    for release in releases() {
        for recorded in release.recorded("reading.jsonl") {
            if !recorded.arguments.starts_with("kernels") {
                let mut command = release.without_device(&recorded.arguments);
                recorded.assert_repeats(&mut command, Rule::SameValue);
            }
        }
    }
}

#[test]
fn every_released_kernel_is_still_listed() {
    for release in releases() {
        let today = release.run("kernels --json").list("kernels");
        let mut reading = release.recorded("reading.jsonl").into_iter();
        let recorded = reading.find(|recorded| recorded.arguments == "kernels --json").unwrap();
        for kernel in recorded.stdout["kernels"].as_array().unwrap() {
            let name = kernel["name"].as_str().unwrap();
            let mut found = today.iter().find(|other| other["name"] == name).expect(name).clone();
            // A built-in kernel may gain parameters, after those that it had.
            let count = kernel["parameters"].as_array().unwrap().len();
            found["parameters"].as_array_mut().unwrap().truncate(count);
            assert_keeps(name, kernel, &found, Rule::SameValue);
        }
    }
}

#[test]
fn measuring_commands_keep_their_fields_and_types() {
    for release in releases() {
        fs::remove_file(release.store()).unwrap();
        fs::create_dir(release.path("drafts")).unwrap();
        release.write("bin/sbatch", "#!/bin/sh\necho 7\n");
        fs::set_permissions(release.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", release.path("bin").display(), std::env::var("PATH").unwrap());
        for recorded in release.recorded("measuring.jsonl") {
            let mut command = release.command(&recorded.arguments);
            // With little memory `advise` tries few sizes, and with two units one group is too few.
            command.env("POCL_MEMORY_LIMIT", "1").env("POCL_MAX_PTHREAD_COUNT", "2");
            recorded.assert_repeats(command.env("PATH", &path), Rule::SameType);
        }
    }
}

#[test]
fn exported_csv_keeps_its_columns_and_their_values() {
    let rows = |text: &str| -> Value {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let names = reader.headers().unwrap().clone();
        let row = |cells: csv::StringRecord| names.iter().zip(&cells).collect::<Value>();
        reader.records().map(|cells| row(cells.unwrap())).collect()
    };
    for release in releases() {
        let today = release.run("export scale --type REAL=f32 --format csv -o -");
        let (released, today) = (rows(&release.text("scale.csv")), rows(&today.exits(0).stdout));
        assert_keeps("scale.csv", &released, &today, Rule::SameValue);
    }
}

#[test]
fn an_interrupted_sweep_exits_with_130() {
    for release in releases() {
        // The second config hangs, so the sweep cannot end before the signal.
        release.edit("specs/scale.toml", "WAY = [0, 1, 2, 3, 4]", "WAY = [0, 4]");
        let mut command = release.command("sweep specs/scale.toml --db new.db -v");
        command.args(["--strategy", "exhaustive", "--timeout", "1m"]);
        let mut sweep = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(sweep.stderr.take().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("WAY=0")));
        Ran::of(release.program("sh").args(["-c", &format!("kill {}", sweep.id())])).exits(0);
        assert_eq!(sweep.wait().unwrap().code(), Some(130));
    }
}
