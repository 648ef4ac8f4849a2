//! `sweep --shard`, merging stores, and what `submit` hands to Slurm. `scripts/test-slurm` runs it there.

use crate::common::{Ran, Sandbox, assert_has};
use crate::fixtures::{padded, twice};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;

fn pads(sandbox: &Sandbox, store: &str) -> Vec<u64> {
    let trials = sandbox.trials(&format!("twice.toml --db {store}"));
    let mut pads: Vec<u64> =
        trials.iter().map(|trial| trial["config"]["PAD"].as_u64().unwrap()).collect();
    pads.sort();
    pads
}

fn sweep_shards(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    (0..count)
        .map(|index| sandbox.sweep(&format!("twice.toml --shard {index}/{count} --db {index}.db")))
        .collect()
}

#[test]
fn guided_shards_share_out_the_space_and_the_next_sweep_only_races() {
    let sandbox = padded(40);
    for (result, index) in sweep_shards(&sandbox, 3).iter().zip(0..) {
        assert_eq!(
            (&result["config"], &result["verdict"], &result["valid_configs"]),
            (&json!(null), &json!(null), &json!(40))
        );
        assert_eq!(
            (&result["shard"]["index"], &result["shard"]["configs"]),
            (&json!(index), &result["new_trials"])
        );
    }
    let mut all = ["0.db", "1.db", "2.db"].map(|store| pads(&sandbox, store)).concat();
    all.sort();
    assert_eq!(all, Vec::from_iter(0..40));

    let imported = sandbox.run("import 2.db 0.db 1.db");
    assert_eq!(imported.exits(0).stderr, "");
    assert_eq!(
        sandbox.run("best --json twice.toml").says(&["no race has followed"]).result()["match"],
        "baseline"
    );
    let result = sandbox.sweep("twice.toml");
    assert_eq!(
        (&result["new_trials"], &result["raced"], &result["tried"]),
        (&json!(0), &json!(true), &json!(40))
    );
    assert_eq!(sandbox.run("import --json 1.db").list("imported")[0]["new_trials"], 0);
    assert_eq!(sandbox.best("twice.toml")["measured_at"], result["measured_at"]);
}

#[test]
fn more_shards_than_configs_leave_some_with_nothing_to_do() {
    let tried = sweep_shards(&padded(2), 4)
        .iter()
        .map(|result| result["new_trials"].as_u64().unwrap())
        .sum::<u64>();
    assert_eq!(tried, 2);
}

#[test]
fn a_slow_node_s_best_config_still_reaches_the_race() {
    let sandbox = twice(&["SLOW", "RIGHT"]);
    // One config is fast, and thirty-nine are slow.
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = 'range(39)'");
    sandbox.edit("twice.toml", "constraints = []", "constraints = ['WAY == 1 or PAD == 0']");
    sweep_shards(&sandbox, 2);
    for store in ["0.db", "1.db"] {
        // By their own clocks, the shard that has the fast config did three times as badly as the other.
        let sql = "UPDATE trials SET estimate_ns = iif(config ->> 'WAY' = 0, 3000,
                   iif(EXISTS (SELECT 1 FROM trials WHERE config ->> 'WAY' = 0), 9000, 1000))";
        rusqlite::Connection::open(sandbox.path(store)).unwrap().execute(sql, []).unwrap();
    }
    sandbox.run("import 0.db 1.db").exits(0);
    assert_eq!(sandbox.sweep("twice.toml")["config"]["WAY"], 0);
}

#[test]
fn missing_and_damaged_shards_are_named_and_the_rest_is_merged() {
    let sandbox = padded(12);
    sweep_shards(&sandbox, 4);
    let damaged = rusqlite::Connection::open(sandbox.path("1.db")).unwrap();
    damaged
        .execute(
            "UPDATE trials SET samples_ns = '[' WHERE config = (SELECT max(config) FROM trials)",
            [],
        )
        .unwrap();
    let ran = sandbox.run("import --json 0.db 1.db gone.db 3.db");
    ran.exits(2).says(&[
        "1.db: it is damaged",
        "gone.db",
        "shards 1-2 of 4 are missing",
        "2 of 4 files",
    ]);
    assert_eq!(ran.json()["shards"][0]["missing"], json!([1, 2]));
    assert_eq!(pads(&sandbox, "store/store.db").len(), 6);
    sandbox
        .run("import --all-shards 2.db")
        .exits(1)
        .says(&[", driver ", "shard 1 of 4 is missing"]);
}

#[test]
fn a_shard_needs_a_store_of_its_own_and_a_number_in_range() {
    let sandbox = padded(2);
    Ran::of(sandbox.sweep_command("twice.toml --shard 0/2").env_remove("CLTUNE_DB"))
        .exits(2)
        .says(&["a store of its own"]);
    sandbox.try_sweep("twice.toml --shard 2/2").exits(2).says(&["count from 0"]);
    Ran::of(sandbox.sweep_command("twice.toml --shard auto").env_remove("SLURM_ARRAY_TASK_ID"))
        .exits(2)
        .says(&["job array"]);
    let mut task = sandbox.sweep_command("twice.toml --shard auto");
    task.env_clear()
        .envs(sandbox.command("").get_envs().filter_map(|(name, value)| Some((name, value?))));
    task.env("PATH", std::env::var_os("PATH").unwrap())
        .env("SLURM_ARRAY_TASK_ID", "1")
        .env("SLURM_ARRAY_TASK_COUNT", "2");
    assert_eq!(
        Ran::of(&mut task).result()["shard"],
        json!({ "index": 1, "count": 2, "configs": 1 })
    );
}

#[test]
fn the_submitted_scripts_keep_every_argument_whole() {
    let sandbox = padded(6);
    let spec = "it's $(my) spec.toml";
    std::fs::rename(sandbox.path("twice.toml"), sandbox.path(spec)).unwrap();
    // It notes its arguments, and leaves the running to this test.
    sandbox.write("bin/sbatch", "#!/bin/sh\nprintf '%s\\n' \"$@\" >>submitted\necho '7;cluster'\n");
    std::fs::set_permissions(sandbox.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox
        .write("bin/squeue", "#!/bin/sh\nread -r answer <answer; echo \"$answer\" >&2; exit 1\n");
    std::fs::set_permissions(sandbox.path("bin/squeue"), PermissionsExt::from_mode(0o755)).unwrap();
    let try_submit = |shards: u32| {
        let mut command = sandbox.command(&format!(
            "submit --json --shards {shards} --tolerance 90% --size n=64 --evals 9"
        ));
        command
            .args([spec, "--folder", "a $folder", "--", "--comment=a b"])
            .env("PATH", sandbox.path("bin"));
        Ran::of(&mut command)
    };
    let submit = || try_submit(2).exits(0).json();
    let job = |script: &str, task: &str| {
        Ran::of(
            sandbox
                .program("sh")
                .arg(sandbox.path("a $folder").join(script))
                .current_dir("/")
                .env("SLURM_ARRAY_TASK_ID", task),
        )
    };

    assert_eq!(submit()["shards"], json!([0, 1]));
    let submitted = std::fs::read_to_string(sandbox.path("submitted")).unwrap();
    assert_has(
        &submitted,
        &["--comment=a b\n--array=0-1\n", "--comment=a b\n--dependency=afterany:7,singleton\n"],
    );
    job("shard.sh", "1").exits(0);
    job("merge.sh", "").exits(1).says(&["shard 0 of 2 did not finish", "shard 0 of 2 is missing"]);
    try_submit(3).exits(2).says(&["another command"]);
    sandbox.write("answer", "Socket timed out\n");
    try_submit(2).exits(2).says(&["cannot tell whether job 7 has ended"]);
    sandbox.write("answer", "slurm_load_jobs error: Invalid job id specified\n");
    assert_eq!(submit()["shards"], json!([0]));
    job("shard.sh", "0").exits(0);
    job("merge.sh", "").exits(0);
    let best = sandbox.best("twice --size n=64");
    assert_eq!(
        (&best["match"], &best["tried"], &best["tolerance"]),
        (&json!("exact"), &json!(6), &json!(0.9))
    );
}

#[test]
fn submit_says_what_it_cannot_do() {
    let sandbox = padded(2);
    sandbox
        .run("submit twice.toml --shards 2 -- --array=0-9")
        .exits(2)
        .says(&["--shards sets the array"]);
    sandbox.run("submit twice.toml --shards 2 --size m=1").exits(2).says(&["no size `m`"]);
    Ran::of(sandbox.command("submit twice.toml --shards 2").env("PATH", sandbox.path("tmp")))
        .exits(2)
        .says(&["cannot run sbatch"]);
}
