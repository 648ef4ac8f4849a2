//! Why a kernel takes the time that it does, and whether the device is worth it.

mod answer;
mod by_size;
mod effects;
mod host;
pub(crate) mod importance;
mod limit;
mod measure;
mod payoff;
mod remedies;
mod sizes;
mod warnings;

pub(crate) use effects::Influence;
pub(crate) use limit::{Limit, Limiter};
pub(crate) use measure::advise;
pub(crate) use payoff::Payoff;

use crate::profile::winner::Winner;
use crate::search::space::Space;
use crate::spec::config::Config;
use crate::spec::plan::Plan;
use crate::spec::problem::Problem;
use crate::sweep::SweepResult;
use crate::trial::ceilings::Ceilings;
use crate::worker::protocol::RoundTrip;
use host::HostTimes;
use warnings::Warning;

/// What is being measured, after the sweep.
pub(crate) enum Step<'a> {
    Transfers,
    Device(&'a Problem),
    Ceilings,
    Host(&'a Problem),
}

/// What the device is compared with.
#[derive(Clone, Copy)]
pub(crate) struct HostKind {
    pub threads: usize,
    /// If not, the host only moves the buffers' bytes.
    pub runs_the_kernel: bool,
}

/// The baseline or the winner.
#[derive(Clone)]
pub(crate) struct Measured {
    pub config: Config,
    pub plan: Plan,
    /// From the race.
    pub time_ns: f64,
    pub trip: RoundTrip,
}

/// One size, with the fastest config that was tried there.
pub(crate) struct SizeTimes {
    pub problem: Problem,
    pub resident_ns: u64,
    pub with_transfers_ns: u64,
    pub host: HostTimes,
}

/// What a sweep has found.
struct Swept<'a, 's> {
    /// It differs from the result's problem if that is a stand-in.
    asked: &'a Problem,
    result: &'a SweepResult,
    space: &'a Space<'s>,
    winner: &'a Winner,
    /// On this device, at other sizes.
    other_winners: &'a [Config],
}

/// All that is known of one problem on one device.
pub(crate) struct Advice<'a> {
    pub result: &'a SweepResult,
    /// The result's problem may be a stand-in for this one.
    pub asked: &'a Problem,
    pub host: HostKind,
    pub ceilings: Ceilings,
    pub limit: Limit,
    /// What is served, which may be a rewritten kernel. The limit and the pay-off are about this one.
    pub winner: Measured,
    /// The winner of the user's own source.
    pub own_winner: Measured,
    /// `None` if it does not work.
    pub baseline: Option<Measured>,
    /// Smallest first.
    pub by_size: Vec<SizeTimes>,
    /// The problem's own.
    pub own_size: usize,
    pub against_serial: Payoff,
    pub against_threaded: Payoff,
    pub effects: Vec<Influence>,
    pub warnings: Vec<Warning>,
}

impl Advice<'_> {
    /// A floor for bytes that the kernel plainly does not move says nothing.
    pub fn has_rival(&self) -> bool {
        self.host.runs_the_kernel
            || self.limit.limiter != Limiter::Memory
            || !self.is_work_overstated()
    }

    /// Whether the winner is so far past its limit that it cannot be doing the work that is assumed.
    pub fn is_work_overstated(&self) -> bool {
        // A slow streak while the ceilings were measured can explain a factor of two.
        self.limit.limiter != Limiter::LaunchLatency && self.limit.share(&self.winner) > 2.5
    }

    pub fn own(&self) -> &SizeTimes {
        &self.by_size[self.own_size]
    }
}
