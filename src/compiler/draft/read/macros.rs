//! What the preprocessor learns of a source's macros.

use super::types::Type;
use std::collections::{BTreeMap, BTreeSet};

/// The default of a macro that the host may set.
#[derive(Clone, Debug, PartialEq)]
pub enum Overridable {
    Integer(i64),
    Type(Type),
    Tokens(String),
}

#[derive(Default)]
pub struct Macros {
    /// Only those that the source uses.
    pub overridable: BTreeMap<String, Overridable>,
    /// Those that select or paste code, each with the numbers that its conditions name.
    pub structural: BTreeMap<String, BTreeSet<i64>>,
    /// Those that a `#pragma unroll` names.
    pub unrolling: BTreeSet<String>,
    /// Undefined names that an `#ifdef` asks for.
    pub flags: BTreeSet<String>,
    /// The `#error` lines that were reached.
    pub errors: Vec<String>,
}
