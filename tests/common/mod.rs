//! A sandbox in which tests run the real `cltune` binary, on PoCL and on nothing else.

// Each test binary uses only a part of this.
#![allow(dead_code)]

pub mod page;

use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

pub const OCLGRIND_ICD: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const POCL_ICD: &str = "/etc/OpenCL/vendors/pocl.icd";

/// A working folder with a store of its own.
pub struct Sandbox(TempDir);

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        let icd = fs::read(POCL_ICD).expect("the tests need PoCL; scripts/test installs it");
        sandbox.write("vendors/pocl.icd", icd);
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn store(&self) -> PathBuf {
        self.path("store/store.db")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Replaces the first `from` in a file, which must have one.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{name} has no `{from}`");
        self.write(name, text.replacen(from, to, 1));
    }

    /// Any program, set up to see this sandbox's store and PoCL alone.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root())
            .stdin(Stdio::null())
            .env("CLTUNE_DB", self.store())
            // Sweeps that share this folder take turns.
            .env("TMPDIR", self.path("tmp"))
            // Some kernels hang or fault on purpose, and must never reach a GPU.
            .env("OCL_ICD_VENDORS", self.path("vendors"))
            .env_remove("OCL_ICD_FILENAMES")
            .env_remove("OPENCL_DYLIB_PATH")
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("POCL_DEVICES", "pthread")
            .env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"));
        command
    }

    /// `cltune` with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_cltune"));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// A sweep that prints JSON, with a tolerance so wide that its race ends quickly.
    pub fn sweep_command(&self, arguments: &str) -> Command {
        self.command(&format!("sweep --json --tolerance 90% {arguments}"))
    }

    pub fn try_sweep(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.sweep_command(arguments))
    }

    /// The one result of a sweep that must succeed.
    #[track_caller]
    pub fn sweep(&self, arguments: &str) -> Value {
        self.try_sweep(arguments).result()
    }

    /// The one result of a lookup that must succeed.
    #[track_caller]
    pub fn best(&self, arguments: &str) -> Value {
        self.run(&format!("best --json {arguments}")).result()
    }

    #[track_caller]
    pub fn trials(&self, arguments: &str) -> Vec<Value> {
        self.run(&format!("trials --json {arguments}")).list("trials")
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Ran {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Standard error must have each of these.
    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Ran {
        assert_has(&self.stderr, parts);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(parsed.is_ok(), "not JSON:\n{}\n{}", self.stdout, self.stderr);
        parsed.unwrap()
    }

    /// A list in the JSON of a command that must have succeeded.
    #[track_caller]
    pub fn list(&self, key: &str) -> Vec<Value> {
        self.exits(0).json()[key].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        let mut results = self.list("results");
        assert_eq!(results.len(), 1, "{}", self.stdout);
        results.remove(0)
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
