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
    /// For a recorded launch, whether the winner gave the program's own output bit for bit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_exact: Option<bool>,
    /// For a recorded launch, what serves where the winner's constants or alignment do not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fallbacks: Vec<Fallback>,
}

/// A config of the rewritten spec that assumes less than the winner, and was verified and timed beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fallback {
    pub config: Config,
    /// Over the baseline.
    pub speedup: f64,
}

#[cfg(feature = "tuner")]
impl Gain {
    pub fn new(over: Config, ratio: f64) -> Gain {
        Gain { over, ratio, is_exact: None, fallbacks: Vec::new() }
    }
}
