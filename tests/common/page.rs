//! Follows a page of the docs as a reader would.
//!
//! A `c` block that starts with `// NAME` is saved as that file. Each `sh` block is run, in order.
//! In a `text` block, each stretch between `…` must be in what the last commands printed.

use super::{Ran, Sandbox, assert_has};
use std::os::unix::fs::symlink;
use std::path::Path;

/// Gives what the last commands printed.
pub fn follow(page: &str) -> String {
    let sandbox = Sandbox::new();
    // What the page takes for done: the command is installed, and a clone is built.
    let binary = Path::new(env!("CARGO_BIN_EXE_cltune"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    std::fs::create_dir_all(sandbox.path("clone/target")).unwrap();
    for folder in ["include", "examples"] {
        let own = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        symlink(own, sandbox.path("clone").join(folder)).unwrap();
    }
    symlink(
        std::env::current_exe().unwrap().parent().unwrap(),
        sandbox.path("clone/target/release"),
    )
    .unwrap();

    let mut printed = String::new();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("c", code) => {
                sandbox.write(code.lines().next().unwrap().trim_start_matches("// "), code)
            }
            ("sh", commands) => {
                let mut shell = sandbox.program("sh");
                // A small device keeps the ladder of sizes short.
                shell
                    .env("POCL_MEMORY_LIMIT", "1")
                    .env("PATH", &path)
                    .env("CLTUNE", sandbox.path("clone"));
                printed = Ran::of(shell.args(["-ec", commands])).exits(0).stdout.clone();
            }
            ("text", shown) => {
                assert_has(&printed, &Vec::from_iter(shown.split(['\n', '…']).map(str::trim)));
            }
            (language, _) => assert_eq!(language, "toml", "the test does not know this block"),
        }
    }
    printed
}
