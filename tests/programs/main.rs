//! `record`, `tune` and `run`, on real programs in C and Python that know nothing of cltune.

#[path = "../common/mod.rs"]
mod common;
mod fixtures;
mod launching;
mod recording;
mod replacing;
mod tuning;
