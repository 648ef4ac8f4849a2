//! Which launches `run` replaces. In every case the program must show what it shows alone.

use crate::common::Sandbox;
use crate::fixtures::{assert_replaced, files_in, summary, tuned};
use std::fs;

#[track_caller]
fn assert_product(sandbox: &Sandbox, program: &str, counts: [u64; 2], reason: &str) {
    let kernels = summary(sandbox, "--profile product.json", program);
    assert_eq!(kernels.len(), 1, "{kernels:?}");
    assert_replaced(&kernels[0], counts, reason);
}

#[test]
fn a_winner_serves_other_scalars_and_nearby_sizes_with_no_store() {
    let sandbox = tuned();
    for size in [128, 131, 200] {
        assert_product(&sandbox, &format!("./product plain {size}"), [3, 3], "");
    }
    assert_product(&sandbox, "./product plain 16", [0, 3], "global size that is not near");
    assert!(!sandbox.store().exists());
}

#[test]
fn a_layer_alone_and_a_stand_in_alone_each_catch_every_launch_once() {
    let sandbox = tuned();
    for variable in ["OPENCL_LAYERS", "LD_LIBRARY_PATH"] {
        assert_product(&sandbox, &format!("env -u {variable} ./product plain"), [3, 3], "");
    }
}

#[test]
fn child_processes_are_caught() {
    let sandbox = tuned();
    sandbox.write("twice.sh", "./product plain > first & ./product plain; wait; cat first");
    assert_product(&sandbox, "sh twice.sh", [6, 6], "");
}

#[test]
fn another_header_is_another_kernel_and_another_folder_is_not() {
    let sandbox = tuned();
    sandbox.write(
        "moved.sh",
        "mv headers elsewhere; ./product plain 128 '-Ielsewhere -DSHIFT=1'; mv elsewhere headers",
    );
    assert_product(&sandbox, "sh moved.sh", [3, 3], "");
    sandbox.edit("headers/term.h", "*", "+");
    assert_product(&sandbox, "./product plain", [0, 3], "another source or other build options");
}

#[test]
fn a_build_that_the_driver_may_read_in_another_way_passes_through() {
    let sandbox = tuned();
    assert_product(
        &sandbox,
        "env POCL_EXTRA_BUILD_FLAGS=-DANY ./product plain",
        [0, 3],
        "changes its build",
    );
    sandbox.write(
        "term.h",
        std::fs::read_to_string(sandbox.path("headers/term.h")).unwrap().replace('*', "+"),
    );
    assert_product(&sandbox, "./product plain", [0, 3], "several different headers");
}

#[test]
fn a_handle_that_is_used_again_has_its_new_kernels_options() {
    let kernels = summary(&tuned(), "--profile product.json", "./product reused");
    assert_replaced(&kernels[0], [2, 2], "");
    assert_replaced(&kernels[1], [0, 2], "other build options");
}

#[test]
fn buffers_that_are_shared_or_overlap_pass_through() {
    assert_product(&tuned(), "./product aliased", [1, 3], "shared or overlap");
}

#[test]
fn a_replaced_launch_keeps_its_waits_its_event_and_its_errors() {
    let sandbox = tuned();
    assert_product(&sandbox, "./product events", [3, 3], "");
    assert_product(&sandbox, "./product errors", [1, 1], "");
    assert_product(&sandbox, "./product callback", [2, 2], "");
}

#[test]
fn threads_contexts_clones_and_forks_work_as_without_cltune() {
    let sandbox = tuned();
    assert_product(&sandbox, "./product threads", [41, 41], "");
    assert_product(&sandbox, "./product forks", [1, 1], "");
}

#[test]
fn a_cached_binary_leads_back_to_its_source_only_if_that_was_seen() {
    let sandbox = tuned();
    assert_product(&sandbox, "./product cached", [0, 1], "OPENCV_OPENCL_CACHE_ENABLE=0");
    fs::remove_file(sandbox.path("product.binary")).unwrap();
    sandbox.run("run --profile product.json -- ./product cached").exits(0);
    assert_product(&sandbox, "./product cached", [1, 1], "");
}

#[test]
fn tune_caches_the_variants_and_a_damaged_one_is_built_again() {
    let sandbox = tuned();
    let files = files_in(&sandbox, "cache/cltune/variants");
    let contents = || Vec::from_iter(files.iter().map(|it| fs::read(sandbox.path(it)).unwrap()));
    let cached = contents();
    assert_product(&sandbox, "./product plain", [3, 3], "");
    assert_eq!(files_in(&sandbox, "cache/cltune/variants").len(), files.len());
    assert!(!files.is_empty() && contents() == cached);

    files.iter().zip(&cached).for_each(|(name, content)| sandbox.write(name, &content[..100]));
    assert_product(&sandbox, "./product plain", [3, 3], "");
    assert!(contents().iter().any(|content| content.len() > 100));
}

#[test]
fn a_winner_is_not_served_on_another_device() {
    assert_product(&tuned(), "env POCL_DEVICES=basic ./product plain", [0, 3], "another device");
}
