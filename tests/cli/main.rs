//! End-to-end tests: the real binary, real kernels, and PoCL's CPU device.
//!
//! No test depends on the machine's speed. Where one config must beat another, it does a hundred
//! times less work.

#[path = "../common/mod.rs"]
mod common;
mod export;
mod fixtures;
mod running;

mod advise;
mod arguments;
mod bad_configs;
mod builders;
mod checks;
mod commands;
mod comparison;
mod completions;
mod data;
mod drafts;
mod driver_limits;
mod drivers;
mod init;
mod input;
mod kinds;
mod limits;
mod numpy;
mod prune;
mod ranges;
mod replay;
mod report;
mod rewritten_kinds;
mod search;
mod shards;
mod signals;
mod slurm;
mod sources;
mod store;
mod t1;
mod timing;
mod turns;
mod tutorial;
mod versions;
mod warm_start;
mod wrong_results;
