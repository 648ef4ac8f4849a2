//! Programs that are built ahead, by other processes than the one that times them.

use crate::common::Sandbox;
use crate::fixtures::{FakeDevice, assert_trial, custom, vast};
use crate::running::{Running, wait_until, workers};
use opencl3::device::{CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_UUID_KHR};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Every value of `K` needs a build of its own. Some of them fail, each in its own way.
fn variants(values: &str) -> Sandbox {
    custom(
        "#if K == 1\n#error not this one\n#endif\n\
         kernel void k(global float *y, uint n) {\n\
             const size_t i = get_global_id(0);\n\
             if (K == 2) *(volatile global float *)i = 1;\n\
             if (K != 3 || i < n / 4 * 4) y[i] = i;\n\
         }",
        &format!(
            "sizes.n = 1001\nparameters.K = {values}\nargs.y = {{ type = 'f32', len = 'n', role = 'out' }}\n\
             launch = {{ kernel = 'k', global = 'n', local = 1, args = ['y', {{ u32 = 'n' }}] }}"
        ),
    )
}

#[test]
fn each_failure_in_a_batch_of_builds_is_put_down_to_its_own_config_and_size() {
    let sandbox = variants("[0, 1, 2, 3, 4, 5]");
    let results = sandbox
        .try_sweep("k.toml --strategy exhaustive --size n=1001 --size n=1000")
        .list("results");
    assert_eq!([&results[0]["builds"], &results[1]["builds"]], [6, 0]);
    for (size, tail) in [(1001, "wrong"), (1000, "ok")] {
        let trials = sandbox.trials(&format!("k.toml --size n={size}"));
        for (value, outcome) in
            ["ok", "build_failed", "crashed", tail, "ok", "ok"].into_iter().enumerate()
        {
            assert_trial(&trials, ("K", value), outcome, &[]);
        }
    }
    let spent: u64 =
        results[0]["spent_ns"].as_object().unwrap().values().map(|ns| ns.as_u64().unwrap()).sum();
    assert!(
        spent.abs_diff(results[0]["elapsed_ns"].as_u64().unwrap()) < 1_000_000,
        "{}",
        results[0]
    );
}

#[test]
fn binaries_are_handed_over_and_their_folder_is_removed() {
    // Oclgrind presents itself as a GPU, so its programs go the way of a GPU's.
    let sandbox = variants("[0, 1, 3, 4, 5]");
    sandbox.write("vendors/pocl.icd", crate::common::OCLGRIND_ICD);
    let mut sweep = sandbox.sweep_command("k.toml --size n=5 --strategy exhaustive");
    sweep.env("BUILD_LOG", sandbox.path("log"));
    // Its own 128 MiB would leave no room for a builder.
    let roomy =
        FakeDevice::new(&sandbox).with(CL_DEVICE_GLOBAL_MEM_SIZE, (8u64 << 30).to_ne_bytes());
    let result = roomy.run(sweep).result();
    let log = std::fs::read_to_string(sandbox.path("log")).unwrap();
    assert!(log.contains("binary"), "no builder's program was used:\n{log}");
    assert_eq!(log.matches("source").count(), 5, "each is compiled once:\n{log}");
    assert_eq!(result["failures"], serde_json::json!({ "build_failed": 1, "wrong": 1 }));
    assert_eq!(result["builds"], 5);
    assert_eq!(temporary_folders(&sandbox), BTreeSet::new());
}

fn temporary_folders(sandbox: &Sandbox) -> BTreeSet<PathBuf> {
    let entries = std::fs::read_dir(sandbox.path("tmp")).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

#[test]
fn a_later_sweep_clears_the_folder_of_one_that_was_killed_and_no_other() {
    let sandbox = vast();
    let gpu = FakeDevice::gpu(&sandbox);
    let start = |device: &FakeDevice, store: &str| {
        let command = sandbox.sweep_command(&format!("twice.toml --evals 1e5 --db {store}"));
        let mut sweep = Running::start(&mut device.under(command));
        sweep.wait_for_trials(1);
        sweep
    };
    let living = start(&gpu.with(CL_DEVICE_UUID_KHR, [1; 16]), "living.db");
    living.signal(libc::SIGSTOP);
    sandbox.write("tmp/cltune-binaries-of-mine/notes", "");
    sandbox.write("elsewhere/in-use", "");
    std::os::unix::fs::symlink("../elsewhere", sandbox.path("tmp/cltune-binaries-link")).unwrap();
    sandbox.write("tmp/cltune-binaries-theirs/in-use", "");
    // Only root can make a folder of another user's.
    if std::os::unix::fs::chown(sandbox.path("tmp/cltune-binaries-theirs"), Some(1), None).is_err()
    {
        std::fs::remove_dir_all(sandbox.path("tmp/cltune-binaries-theirs")).unwrap();
    }
    let (kept, others) = (temporary_folders(&sandbox), workers(&sandbox));
    assert!(kept.len() >= 3, "{kept:?}");

    drop(start(&gpu, "killed.db"));
    wait_until("its workers end", || workers(&sandbox).iter().all(|id| others.contains(id)));
    assert_eq!(temporary_folders(&sandbox).len(), kept.len() + 1);
    sandbox.sweep("twice.toml --evals 1 --db later.db");
    assert_eq!(temporary_folders(&sandbox), kept);
}
