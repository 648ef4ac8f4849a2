//! Reads OpenCL C into a typed tree. What it cannot read faithfully it refuses, with the line.

pub(crate) mod tree;
pub(crate) mod types;

use std::collections::{BTreeMap, BTreeSet};

/// All that a build knows besides the source.
#[derive(Clone, Default)]
pub(crate) struct Environment {
    /// The build options, of which `-D`, `-U` and `-cl-` options can change what the source means.
    pub options: String,
    /// Macros that stand above the source, with their tokens.
    pub defines: Vec<(String, String)>,
    /// Integer macros above the source that stay names in the tree, each with one of its values.
    pub symbols: BTreeMap<String, i32>,
    /// What the device's compiler is known to define (as an integer), or to leave undefined.
    pub driver: BTreeMap<String, Option<i64>>,
}

/// What a reading took for granted. The tree holds only where all of it is true.
#[derive(Clone, Default)]
pub(crate) struct Premises {
    /// Symbols whose value chose or made some code, as in an `#if` or a `##`. The tree has their
    /// values, and not their names.
    pub fixed_symbols: BTreeSet<String>,
    /// Each name that a conditional asked for and that neither the source nor the options define, with
    /// the value that was taken for it. Any of them may be the driver's.
    pub driver: BTreeMap<String, Option<i64>>,
}
