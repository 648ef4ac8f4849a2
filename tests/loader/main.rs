//! Profiles, and the loader that applies them, in Rust, C and C++.

mod applying;
mod c_interface;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/host.rs"]
mod host;
mod installed;
mod profiles;
mod rewritten;

use common::Sandbox;
use serde_json::Value;
use std::sync::LazyLock;

/// A sandbox in which `stages.toml` has been swept, and exported to `stages.json`.
fn swept() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("stages.cl", include_str!("fixtures/stages.cl"));
    sandbox.write("stages.toml", include_str!("fixtures/stages.toml"));
    sandbox.sweep("stages.toml");
    sandbox.run("export stages.toml -o stages.json").exits(0);
    sandbox
}

fn read_json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(sandbox.path(name)).unwrap()).unwrap()
}

/// That profile, with a winner that differs from the baseline and has this `FAULT`.
fn stages_with_fault(fault: i64) -> Value {
    static EXPORTED: LazyLock<Value> = LazyLock::new(|| read_json(&swept(), "stages.json"));
    let mut profile = EXPORTED.clone();
    let winner = &mut profile["winners"][0];
    (winner["config"]["LOCAL"], winner["config"]["FAULT"]) = (16.into(), fault.into());
    winner["any_size"] = true.into();
    profile
}
