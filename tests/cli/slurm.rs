//! `submit` under the options and variables that Slurm's users have, with mocks of its commands.

use crate::common::{Ran, Sandbox, assert_has};
use crate::fixtures::padded;
use serde_json::json;
use std::os::unix::fs::PermissionsExt;

/// It notes each job in `jobs`. Given a choice of clusters, it takes turns between two.
const SBATCH: &str = r#"#!/bin/sh
[ -z "$SBATCH_ARRAY_INX" ] || set -- "--array=$SBATCH_ARRAY_INX" "$@"
[ -e jobs ] && id=8 choice=west || id=7 choice=east
for option; do
    case $option in
        --clusters=*,*) cluster=";$choice" ;;
        --clusters=*) cluster=";${option#*=}" ;;
        --qui* | -Q | -[!-]*Q*) quiet=1 ;;
    esac
done
echo "$id$cluster $*" >>jobs
[ -n "$quiet" ] || echo "$id$cluster"
"#;

/// Every job is queued until there is a file `ended`. As in Slurm, a filter hides it.
const SQUEUE: &str = r#"#!/bin/sh
cluster=${SLURM_CLUSTERS:+";$SLURM_CLUSTERS"}
for option; do
    case $option in
        --clusters=*) cluster=";${option#*=}"; echo "CLUSTER: ${option#*=}" ;;
        [0-9]*) id=$option ;;
    esac
done
[ -e ended ] || [ -n "$SQUEUE_PARTITION" ] && exit 0
while read -r job options; do
    [ "$job" != "$id$cluster" ] || echo "$id"
done <jobs
"#;

fn cluster() -> Sandbox {
    let sandbox = padded(4);
    for (name, script) in [("bin/sbatch", SBATCH), ("bin/squeue", SQUEUE)] {
        sandbox.write(name, script);
        std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox
}

fn submit(sandbox: &Sandbox, options: &str, variables: &[(&str, &str)]) -> Ran {
    let mut command = sandbox.command(&format!("submit twice.toml --json --shards 4 -- {options}"));
    Ran::of(command.env("PATH", sandbox.path("bin")).envs(variables.iter().copied()))
}

/// The array, and the job that merges.
#[track_caller]
fn jobs(sandbox: &Sandbox) -> [String; 2] {
    let noted = std::fs::read_to_string(sandbox.path("jobs")).unwrap();
    noted.lines().map(String::from).collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn the_merge_and_a_later_submission_follow_the_array_to_its_cluster() {
    let sandbox = cluster();
    assert_eq!(submit(&sandbox, "--clusters=east,west", &[]).exits(0).json()["array_job"], "7");
    let [array, merge] = jobs(&sandbox);
    assert!(array.starts_with("7;east ") && merge.starts_with("8;east "), "{array}\n{merge}");
    assert_has(&merge, &["--dependency=afterany:7,"]);
    submit(&sandbox, "", &[]).exits(2).says(&["job 7 is still using"]);
    sandbox.write("ended", "");
    submit(&sandbox, "", &[]).exits(0);
}

#[test]
fn a_users_filters_for_squeue_hide_no_job_that_is_still_writing() {
    let sandbox = cluster();
    submit(&sandbox, "", &[]).exits(0);
    for filter in [("SQUEUE_PARTITION", "other"), ("SLURM_CLUSTERS", "west")] {
        submit(&sandbox, "", &[filter]).exits(2).says(&["job 7 is still using"]);
    }
}

#[test]
fn a_quiet_sbatch_still_gets_its_merge_job() {
    for (options, passed) in
        [("--quiet", ""), ("--qui", ""), ("-Q", ""), ("-HQ -pgpu", " -H -pgpu ")]
    {
        let sandbox = cluster();
        assert_eq!(submit(&sandbox, options, &[]).exits(0).json()["merge_job"], "8");
        assert_has(&jobs(&sandbox)[1], &[passed]);
    }
}

#[test]
fn an_array_may_limit_the_tasks_that_run_at_once_and_never_reaches_the_merge() {
    for options in ["--array=%2", "--array 0-3%2", "--arr=%2", "-a %2", "-Ha0-3%2"] {
        let sandbox = cluster();
        submit(&sandbox, options, &[("SBATCH_ARRAY_INX", "0-9")]).exits(0);
        let [array, merge] = jobs(&sandbox);
        assert_has(&array, &[" --array=0-3%2 "]);
        assert!(!merge.contains("%2") && !merge.contains("--array"), "{merge}");
    }
}

#[test]
fn an_array_of_other_tasks_than_the_shards_is_refused_before_any_job_is_queued() {
    let sandbox = cluster();
    for options in ["--array=0,2,4", "--arr=0,2,4%2", "-Ha 0,2,4"] {
        submit(&sandbox, options, &[]).exits(2).says(&["`0,2,4", "--array=%N"]);
    }
    assert!(!sandbox.path("jobs").exists());
}

#[test]
fn a_task_of_an_array_that_is_given_as_an_even_list_finds_its_shard() {
    let sandbox = padded(3);
    let mut task = sandbox.sweep_command("twice.toml --shard auto");
    // What Slurm sets for the middle task of --array=0,2,4%2.
    let variables = [("ID", "2"), ("COUNT", "3"), ("MIN", "0"), ("MAX", "4"), ("STEP", "1")];
    task.envs(variables.map(|(part, value)| (format!("SLURM_ARRAY_TASK_{part}"), value)));
    assert_eq!(
        Ran::of(&mut task).result()["shard"],
        json!({ "index": 1, "count": 3, "configs": 1 })
    );
}
