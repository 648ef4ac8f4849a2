//! A program's launches as specs, and the winners for them.
//!
//! `record` runs a program under the interceptor, and `specs` writes what that kept. `tune` sweeps those.
//! `rules` turns their winners into orders for the interceptor, and `run` gives it those.

mod arguments;
mod captured;
mod findings;
mod folder;
mod gains;
mod identity;
mod interceptor;
mod options;
mod record;
mod recording;
mod rules;
mod run;
mod spec_text;
mod specs;
mod stored;
mod stored_rules;
mod tune;

pub(crate) use findings::findings;
pub(crate) use folder::{default_folder, stored_folders};
pub(crate) use gains::{Gains, KernelGain};
pub(crate) use interceptor::cannot_start;
pub(crate) use options::{RecordOptions, Step};
pub(crate) use record::record;
pub(crate) use recording::{Kernel, Recording};
pub(crate) use rules::Rules;
pub(crate) use run::{Run, Tally};
pub(crate) use stored::StoredRecording;
pub(crate) use stored_rules::stored_rules;
pub(crate) use tune::tune;
