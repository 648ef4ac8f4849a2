//! A winner of a rewritten kernel. It stands beside the winner of the user's own source.

use super::winner::Winner;
use crate::spec::config::Config;
use crate::spec::{Rewrite, Spec};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct Rewritten {
    /// As it was measured, whatever today's rewriter would write.
    pub spec: Arc<Spec>,
    /// Its speed-up is over the user's own baseline.
    pub winner: Arc<Winner>,
    pub changes: Changes,
    pub gain: Gain,
}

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

impl Rewritten {
    /// Whether the user's spec allows it, and it is still ahead of the winner of their own source.
    pub fn may_replace(&self, spec: &Spec, own: &Winner) -> bool {
        let is_allowed = match spec.rewrite {
            Rewrite::Off => false,
            Rewrite::Exact => !self.changes.reorders_sums,
            Rewrite::Any => true,
        };
        is_allowed
            && (self.gain.over == own.config || self.winner.evidence.time_ns < own.evidence.time_ns)
    }
}

impl PartialEq for Rewritten {
    fn eq(&self, other: &Rewritten) -> bool {
        (&self.spec.hash, &self.winner, &self.changes, &self.gain)
            == (&other.spec.hash, &other.winner, &other.changes, &other.gain)
    }
}
