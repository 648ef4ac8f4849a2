//! What an application is served after a sweep, judged by the results that it gets.
//!
//! These tests know only the `cltune` command and the loader's public interface.

mod answers;
mod application;
mod binding;
#[path = "../common/mod.rs"]
mod common;
mod data;
mod fixtures;
#[path = "../common/host.rs"]
mod host;
#[path = "../../benches/mutations/judge/mod.rs"]
mod judge;
mod mutations;
mod rewritten;
mod sizes;
mod spaces;
