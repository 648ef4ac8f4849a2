//! How a sweep tells its caller what it is doing. The engine itself prints nothing.

use super::result::SweepResult;
use super::size_map::RangeResult;
use super::tuning::Stage;
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::trial::Trial;
use crate::worker::os::Process;
use std::time::Duration;

pub(crate) trait Observer {
    fn event(&self, _event: Event<'_>) {}

    /// Called as each problem ends, so that what is finished is not lost if the rest fails. An
    /// error ends the sweep.
    fn finished(&self, _result: &SweepResult) -> Result<()> {
        Ok(())
    }

    /// Called after each of a range's sizes has been `finished`.
    fn finished_range(&self, _result: &RangeResult) -> Result<()> {
        Ok(())
    }
}

pub(crate) enum Event<'a> {
    /// Something in a spec is probably not what its author meant. Each is told once.
    SpecWarning(&'a str),
    /// The spec lacks the sizes or types of every problem that was asked for.
    LeftOut(&'a Spec),
    /// There is no device, and the spec can be counted without one.
    NoDevice(&'a crate::error::Error),
    /// Another sweep holds the device. The wait does not count against the budget.
    Waiting(&'a Device),
    /// These processes have kept the device too long, and the sweep goes on without its turn.
    NotWaiting(&'a Device, &'a [Process]),
    /// Configs that are known to be fast are being timed side by side at this problem.
    Comparing(&'a Spec, &'a Device, &'a Problem),
    Started {
        spec: &'a Spec,
        device: &'a Device,
        problem: &'a Problem,
        budget: Option<Duration>,
        /// The spec is the rewriter's, and the user's own has just been swept.
        is_rewritten: bool,
    },
    /// The trials that stand from earlier runs, and how many this one will add if time allows.
    Planned {
        earlier: &'a [Trial],
        new_trials: u64,
    },
    /// It is in the store by now. `is_new` is false when a finalist's trial is overturned.
    Trial {
        spec: &'a Spec,
        trial: &'a Trial,
        is_new: bool,
    },
    Progress {
        stage: Stage,
        elapsed: Duration,
    },
}
