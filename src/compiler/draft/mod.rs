//! Drafts a spec from a kernel's source. `docs/init.md` gives the rules.
//!
//! The front end reads the source, each kernel is traced with symbols for values, a spec is
//! guessed from the trace, and that is written as TOML. Nothing here runs a kernel. Whoever does
//! can ask a draft that fails for other guesses.

mod advice;
mod alternatives;
mod build;
mod guess;
mod layout;
mod poly;
mod program;
mod source;
#[cfg(test)]
mod tests;
mod trace;
mod write;

pub(crate) use alternatives::{Fault, Guesses, Trial};
pub(crate) use build::Build;
pub(crate) use source::Source;
pub(crate) use write::Paths;

use crate::text::toml::Line;
use std::collections::BTreeMap;

/// A spec, but for the paths of its source.
#[derive(Default)]
pub(crate) struct Draft {
    pub kernel: String,
    /// What must be put right before a sweep can be trusted.
    pub edits: Vec<String>,
    /// Why a sweep will try less than one might expect, and what only a trial has shown.
    pub notes: Vec<String>,
    /// Whether the spec lets a sweep rewrite the kernel.
    pub rewrites: bool,
    /// Why no sweep should start before someone has seen the draft.
    pub gaps: Vec<String>,
    /// Sizes at which a run takes next to no time.
    pub small_sizes: BTreeMap<String, u64>,
    unsettled: alternatives::Unsettled,
    options: Vec<String>,
    constraints: Vec<Line>,
    sizes: Vec<Line>,
    types: Vec<Line>,
    structs: Vec<Line>,
    parameters: Vec<Line>,
    baseline: Vec<Line>,
    derived: Vec<Line>,
    defines: Vec<Line>,
    args: Vec<Line>,
    launch: Vec<Line>,
}
