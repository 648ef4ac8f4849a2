//! What `scripts/install` puts under a prefix, as pkg-config and CMake find it.

use crate::c_interface::{ROOT, deps};
use crate::common::{Ran, Sandbox, assert_has};
use std::os::unix::fs::symlink;

const SUMS: &str = concat!("cltune ", env!("CARGO_PKG_VERSION"), " sums 4000000 bytes to 1000000");

#[test]
fn the_page_for_c_builds_its_program_through_pkg_config_and_cmake() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("built")).unwrap();
    symlink(env!("CARGO_BIN_EXE_cltune"), sandbox.path("built/cltune")).unwrap();
    symlink(deps().join("libcltune.a"), sandbox.path("built/libcltune.a")).unwrap();
    Ran::of(sandbox.program(format!("{ROOT}/scripts/install")).args(["--from", "built", "staged"]))
        .exits(0);
    // Nothing in it names its own place.
    std::fs::rename(sandbox.path("staged"), sandbox.path("prefix")).unwrap();
    let shell = |commands: &str| {
        let mut shell = sandbox.program("sh");
        shell
            .env("PREFIX", sandbox.path("prefix"))
            .env("CLTUNE", ROOT)
            .env_remove("LD_LIBRARY_PATH");
        Ran::of(shell.args(["-ec", commands])).exits(0).stdout.clone()
    };

    let page = include_str!("../../docs/c.md");
    let blocks = |language: &str| {
        Vec::from_iter(page.split("```").filter_map(|it| it.strip_prefix(language)))
    };
    assert_eq!(blocks("c\n")[0], include_str!("../../examples/c/built_in.c"));
    let [_install, with_pkg_config, with_cmake, ..] = blocks("sh\n")[..] else {
        panic!("a block is missing")
    };
    assert_has(&shell(with_pkg_config), &[SUMS]);
    assert_has(&shell(with_cmake), &[SUMS]);
    assert_has(&shell("build/with_library $CLTUNE/tuning-profiles/sum.json 1000"), &["agrees"]);
    assert_has(&shell("$PREFIX/bin/cltune kernels"), &["matmul"]);

    assert_has(&shell("readelf -d built_in"), &["[libcltune.so.0]"]);
    assert!(!shell("readelf -d build/with_library").contains("libcltune"));
    // A program that was linked against Cargo's folder asks for the name that is there.
    assert!(!shell(&format!("readelf -d {}/libcltune.so", deps().display())).contains("SONAME"));
}
