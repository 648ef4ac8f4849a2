//! `cltune prune`: what goes, and what must stay.

use crate::common::{Ran, Sandbox, assert_has};
use crate::fixtures::{FakeDevice, twice};
use crate::versions::{slow_down, versions};
use opencl3::device::CL_DRIVER_VERSION;
use std::fs;

fn prune(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let removed = sandbox.run(&format!("prune --json {arguments}")).list("removed");
    let item = |it: &serde_json::Value| {
        format!("{} {}", it["kind"].as_str().unwrap(), it["name"].as_str().unwrap())
    };
    removed.iter().map(item).collect()
}

#[test]
fn old_versions_go_and_one_that_is_served_only_by_name() {
    let sandbox = twice(&["RIGHT"]);
    assert!(prune(&sandbox, "").is_empty() && !sandbox.store().exists());
    sandbox.sweep("twice.toml");
    let original = fs::read_to_string(sandbox.path("twice.toml")).unwrap();
    sandbox.write("twin.toml", original.replace("name = \"twice\"", "name = \"twin\""));
    sandbox.sweep("twin.toml");
    slow_down(&sandbox);
    sandbox.sweep("twice.toml");
    let [new, old] = &versions(&sandbox, "twice")[..] else { panic!() };

    let stored = fs::read(sandbox.store()).unwrap();
    assert_has(&sandbox.run("prune --dry-run").exits(0).stdout, &["would remove", old]);
    for age in ["1h", "36500d"] {
        assert!(prune(&sandbox, &format!("--older-than {age}")).is_empty());
    }
    sandbox.run("prune --older-than 90").exits(2).says(&["as in 90d"]);
    sandbox.run("prune twice twince").exits(1).says(&["nothing named `twince`"]);
    assert_eq!(fs::read(sandbox.store()).unwrap(), stored);

    assert_eq!(prune(&sandbox, "twice"), [format!("version twice@{old}")]);
    assert_eq!(versions(&sandbox, "twice"), std::slice::from_ref(new));
    for kernel in ["twice", "twin"] {
        assert_eq!(sandbox.best(kernel)["match"], "exact");
    }
    assert_eq!(
        prune(&sandbox, &format!("twice@{new}")).len() + prune(&sandbox, "twin --all").len(),
        2
    );
    let store = rusqlite::Connection::open(sandbox.store()).unwrap();
    for table in ["specs", "sweeps", "trials", "races", "codes"] {
        let rows = store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0));
        assert_eq!(rows, Ok(0), "{table}");
    }
}

#[test]
fn a_version_that_a_file_still_has_is_kept_and_samples_leave_the_winner_as_it_was() {
    let sandbox = twice(&["RIGHT"]);
    fs::copy(sandbox.path("twice.toml"), sandbox.path("first.toml")).unwrap();
    let swept = sandbox.sweep("first.toml");
    slow_down(&sandbox);
    sandbox.sweep("twice.toml");
    assert_has(
        &sandbox.run("prune").exits(0).stdout,
        &["nothing to remove", "first.toml", "is still this version"],
    );

    assert_eq!(prune(&sandbox, "--samples").len(), 2);
    assert_eq!(sandbox.trials("first.toml")[0]["samples_ns"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.best("first.toml")["time_ci_ns"], swept["time_ci_ns"]);
    for command in ["report -o -", "export first.toml --format t4 -o -", "sweep first.toml"] {
        sandbox.run(command).exits(0);
    }
}

#[test]
fn a_kernel_of_the_same_name_in_another_folder_is_no_later_version() {
    let sandbox = Sandbox::new();
    let sweep = |folder: &str, value: u32| {
        let file = format!("{folder}/k.cl");
        sandbox.write(
            &file,
            format!("kernel void k(global int *y) {{ y[get_global_id(0)] = {value}; }}"),
        );
        sandbox.sweep(&format!("{file} --size n=64 --evals 0"));
    };
    sweep("a", 1);
    sweep("b", 2);
    assert!(prune(&sandbox, "").is_empty());
    let earlier = fs::read(sandbox.path("b/k.cl")).unwrap();
    sweep("b", 3);
    sandbox.write("b/k.cl", earlier);
    assert!(prune(&sandbox, "").is_empty());
    fs::remove_file(sandbox.path("b/k.cl")).unwrap();
    assert_eq!(prune(&sandbox, "").len(), 1);
    assert_eq!(sandbox.best("a/k.cl")["match"], "exact");
}

#[test]
fn an_old_driver_s_results_go_once_they_are_replaced_but_never_a_failure_that_protects() {
    let sandbox = twice(&["RIGHT"]);
    let old = FakeDevice::new(&sandbox).with(CL_DRIVER_VERSION, "0.1\0");
    let sweep_old = |size: &str| -> Ran {
        old.run(sandbox.sweep_command(&format!("twice.toml --size {size}")))
    };
    ["n=64", "n=4096"].into_iter().for_each(|size| _ = sweep_old(size).exits(0));
    sandbox.sweep("twice.toml --size n=64");
    let drivers =
        || Vec::from_iter(sandbox.trials("twice").iter().map(|it| it["device"]["driver"] == "0.1"));

    let ran = sandbox.run("prune");
    assert_has(
        &ran.exits(0).stdout,
        &["driver 0.1 of", "at n=4096", "serves sizes that no later one does"],
    );
    assert_eq!(drivers(), [true, false]);
    assert_eq!(sandbox.best("twice --size n=4096")["match"], "other_driver");
    sandbox.run("prune --driver 0.2").exits(1).says(&["0.1"]);
    assert_eq!(prune(&sandbox, "--driver 0.1").len(), 1);
    assert_eq!(drivers(), [false]);

    // The baseline itself is wrong at this size, and only the old driver's sweep has seen that.
    let sandbox = twice(&["NO_TAIL"]);
    crate::fixtures::add_reference(&sandbox, "RIGHT");
    old.run(sandbox.sweep_command("twice.toml --size n=100001")).exits(1);
    sandbox.sweep("twice.toml");
    assert_has(
        &sandbox.run("prune --driver 0.1").exits(0).stdout,
        &["nothing to remove", "is wrong there"],
    );
}
