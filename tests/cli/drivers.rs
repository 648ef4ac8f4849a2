//! What other drivers answer, seen through a library that changes PoCL's answers.

use crate::common::{Ran, Sandbox};
use crate::fixtures::{FakeDevice, assert_trial, custom, padded, two_launch_sizes};
use opencl3::device::*;

fn described(sandbox: &Sandbox, device: &FakeDevice) -> serde_json::Value {
    device.run(sandbox.command("devices --json")).list("devices").remove(0)
}

fn id(sandbox: &Sandbox, device: &FakeDevice) -> String {
    described(sandbox, device)["id"].as_str().unwrap().into()
}

#[test]
fn a_vector_width_for_doubles_does_not_mean_that_there_are_doubles() {
    let sandbox = custom(
        "kernel void k(global double *y) { y[0] = 1; }",
        "args.y = { type = 'f64', len = 1, role = 'out' }\nlaunch = { kernel = 'k', global = 1, args = ['y'] }",
    );
    let plain =
        FakeDevice::new(&sandbox).with(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 1u32.to_ne_bytes());
    let without = plain.with(CL_DEVICE_DOUBLE_FP_CONFIG, 0u64.to_ne_bytes());
    assert_eq!(described(&sandbox, &plain)["has_f64"], true);
    assert_eq!(described(&sandbox, &without)["has_f64"], false);
    without
        .run(sandbox.command("sweep k.toml"))
        .exits(1)
        .says(&["f64, which the device does not support"]);
}

#[test]
fn a_mesa_device_keeps_its_id_and_its_old_results_when_the_kernel_is_updated() {
    let sandbox = padded(3);
    let device = FakeDevice::new(&sandbox);
    let [before, after] = ["6.12.38+deb13-amd64", "6.12.41+deb13-amd64"].map(|release| {
        device.with(
            CL_DEVICE_NAME,
            format!("AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.61, {release})\0"),
        )
    });
    let present = id(&sandbox, &before);
    assert_eq!(id(&sandbox, &after), present);

    // A store and a profile with an ID that has the release in its hash.
    let former = "amd-radeon-rx-6800-radeonsi-navi-0123456789";
    before.run(sandbox.sweep_command("twice.toml")).exits(0);
    sandbox.write(
        "old.json",
        sandbox.run("export twice -o -").exits(0).stdout.replace(&present, former),
    );
    let sql = "UPDATE devices SET id = ?2, fields = replace(fields, ?1, ?2)";
    rusqlite::Connection::open(sandbox.store()).unwrap().execute(sql, [&present, former]).unwrap();

    sandbox.run("import old.json --db imported.db").exits(0);
    for source in ["twice", "--profile old.json", "twice --db imported.db"] {
        let served = after.run(sandbox.command(&format!("best --json {source}"))).result();
        assert_eq!(served["match"], "exact", "{source}");
    }
    assert_eq!(
        after.run(sandbox.command("trials --json twice --device 0")).list("trials").len(),
        3
    );
    assert_eq!(after.run(sandbox.sweep_command("twice.toml")).result()["new_trials"], 0);
}

#[test]
fn adreno_models_have_ids_of_their_own_and_still_find_results_under_the_shared_one() {
    let sandbox = padded(2);
    // With no model in its version, it has the ID that all models used to share.
    let shared = FakeDevice::new(&sandbox).with(CL_DEVICE_NAME, "QUALCOMM Adreno(TM)\0");
    let [a640, a650] = [640, 650]
        .map(|model| shared.with(CL_DEVICE_VERSION, format!("OpenCL 2.0 Adreno(TM) {model}\0")));
    let ids = [&shared, &a640, &a650].map(|device| id(&sandbox, device));
    assert!(ids[0] != ids[1] && ids[1] != ids[2], "{ids:?}");
    assert_eq!(id(&sandbox, &a640.with(CL_DEVICE_NAME, "QUALCOMM Adreno(TM) 640\0")), ids[1]);

    let tuned_on = |device: &FakeDevice| {
        device.run(sandbox.command("best --json twice")).result()["tuned"]["device_id"].clone()
    };
    shared.run(sandbox.sweep_command("twice.toml --size n=64")).exits(0);
    assert_eq!(tuned_on(&a640), ids[0]);
    assert_eq!(a640.run(sandbox.command("trials --json twice --device 0")).list("trials").len(), 2);
    a640.run(sandbox.sweep_command("twice.toml --size n=64")).exits(0);
    assert_eq!([tuned_on(&a640), tuned_on(&a650)], [&*ids[1], &*ids[0]]);
}

#[test]
fn a_group_that_the_kernel_forbids_is_not_put_down_to_the_device() {
    let sandbox = custom(
        "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global int *y) { y[get_global_id(0)] = 1; }",
        "parameters.GROUP = [4, 8, 0]\nargs.y = { type = 'i32', len = 8, role = 'out' }\n\
         launch = { kernel = 'k', global = 8, local = 'GROUP', args = ['y'] }",
    );
    sandbox.sweep("k.toml --strategy exhaustive");
    let (trials, required) = (sandbox.trials("k"), "`k` has a `reqd_work_group_size` of [4, 1, 1]");
    assert_trial(&trials, ("GROUP", 8), "launch_failed", &[required, "is [8, 1, 1]"]);
    assert_trial(&trials, ("GROUP", 0), "launch_failed", &[required, "left to the driver"]);
}

#[test]
fn nvidias_code_for_a_bad_access_is_a_crash_with_that_cause() {
    let sandbox = two_launch_sizes();
    let mut sweep = FakeDevice::new(&sandbox).under(sandbox.sweep_command("k.toml"));
    Ran::of(sweep.env("FAULTS", "b")).exits(0);
    assert_trial(&sandbox.trials("k"), ("ITEMS", 37), "crashed", &["outside its memory", "-9999"]);
}

#[test]
fn a_constant_buffer_over_the_limit_exceeds_a_gpu_and_still_runs_on_a_cpu() {
    let sandbox = custom(
        "kernel void k(global int *y, SPACE int *table) { y[0] = table[5]; }",
        r#"sizes.n = 1000000
        parameters.WAY = [0, 1]
        defines.SPACE = "'constant' if WAY else 'global'"
        args.y = { type = "i32", len = 1, role = "out" }
        args.table = { type = "i32", len = "n", role = "in" }
        launch = { kernel = "k", global = 1, args = ["y", "table"] }"#,
    );
    let limit = |device: FakeDevice| {
        device.with(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 65536u64.to_ne_bytes())
    };
    let (cpu, gpu) = (limit(FakeDevice::new(&sandbox)), limit(FakeDevice::gpu(&sandbox)));
    let too_large = ["`table` as `constant`", "65540 bytes", "limit is 65536"];
    for (device, n, outcome, detail) in [
        (&gpu, 16384, "ok", &[][..]),
        (&gpu, 16385, "exceeds_device", &too_large),
        (&cpu, 1000000, "ok", &[]),
    ] {
        device.run(sandbox.sweep_command(&format!("k.toml --size n={n}"))).exits(0);
        assert_trial(&sandbox.trials(&format!("k --size n={n}")), ("WAY", 1), outcome, detail);
    }
    sandbox.edit("k.toml", "[0, 1]", "[1]");
    cpu.run(sandbox.command("check k.toml --size n=16385")).exits(0).says(&too_large);
}

#[test]
fn groups_may_be_ragged_where_both_the_device_and_the_options_allow_it() {
    let sandbox = custom("kernel void k(global int *y) { y[get_global_id(0)] = 1; }", "");
    let plain = FakeDevice::new(&sandbox);
    let able = plain.with(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, 1u32.to_ne_bytes());
    let unasked = plain.with(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, []);
    for (device, options, is_allowed) in [
        (&able, "-cl-std=CL3.0", true),
        (&unasked.with(CL_DEVICE_VERSION, "OpenCL 2.1 AMD\0"), "-cl-std=CL3.0", true),
        (&unasked.with(CL_DEVICE_VERSION, "OpenCL 1.2 CUDA\0"), "-cl-std=CL2.0", false),
        (&plain, "-cl-std=CL3.0", false),
        (&able, "", false),
        (&able, "-cl-std=CL1.2", false),
        (&able, "-cl-std=CL2.0 -cl-uniform-work-group-size", false),
    ] {
        let spec = format!(
            "name = 'k'\nsource = 'k.cl'\noptions = '{options}'\nargs.y = {{ type = 'i32', len = 100, role = 'out' }}\n\
             launch = {{ kernel = 'k', global = 100, local = 16, args = ['y'] }}"
        );
        sandbox.write("k.toml", spec);
        let ran = Ran::of(device.under(sandbox.sweep_command("k.toml")).env("RAGGED", "1"));
        if is_allowed {
            ran.exits(0);
            assert_eq!(device.run(sandbox.command("best --json k")).result()["match"], "exact");
        } else {
            ran.exits(2).says(&["100 is not a multiple of the local size 16"]);
        }
    }
}
