//! What rewriting did to a kernel, and what that gained.

use crate::spec::config::Config;
use serde::{Deserialize, Serialize};

/// What one config does to the kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Changes {
    /// Each rewrite in plain words.
    pub rewrites: Vec<String>,
    pub reorders_sums: bool,
    /// For a reduction, how many launches finish it.
    pub passes: Option<u32>,
    /// The scalars of `[args]` that were made constants. With another value it is right, but slow.
    pub constants: Vec<String>,
    /// What must be true of a launch, in plain words.
    pub assumptions: Vec<String>,
}

/// What rewriting added to the best that the user's own source could do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gain {
    /// A config of the user's own spec.
    pub over: Config,
    /// Its time divided by the rewritten winner's, in one race.
    pub ratio: f64,
}
