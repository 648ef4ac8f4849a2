//! The `Tuner`, and the stages that lead from a spec to a stored winner.
//!
//! `tuner` resolves what was asked into jobs. `run` takes one job from what the store knows to what
//! it is told, and in between `tuning` searches, checks and races, with no I/O of its own.
//! `rewriting` does that twice for a kernel that may be rewritten. Before all that, `drafting` finds a
//! spec that runs for a kernel that has none. `ranges` chooses the jobs that cover a range of sizes,
//! `size_map` says which winner serves where in it, and `compare` times the winners of two specs against each other.

#[cfg(any(test, feature = "internals"))]
pub(crate) mod calibration;
mod compare;
pub(crate) mod devices;
mod doubt;
mod drafting;
mod inspect;
mod job;
mod load;
mod observer;
mod previous;
mod problems;
mod ranges;
mod recorder;
mod reproduce;
mod result;
mod rewriting;
mod run;
mod settings;
mod side_by_side;
#[cfg(any(test, feature = "internals"))]
mod simulated;
pub(crate) mod size_map;
mod spending;
mod tuner;
mod tuning;
pub(crate) mod warm_start;

pub(crate) use compare::{Comparison, Side};
pub(crate) use drafting::Drafter;
pub(crate) use observer::{Event, Observer};
pub(crate) use problems::{ProblemSet, SizeRange};
pub(crate) use reproduce::{Replayer, Reproduced};
pub(crate) use result::{CacheFit, Conclusion, RewriteResult, SweepResult};
pub(crate) use settings::Settings;
pub(crate) use tuner::{Checked, Tuner};
pub(crate) use tuning::Stage;
