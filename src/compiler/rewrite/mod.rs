//! Turns a plain kernel's spec into one whose parameters reshape the kernel.

use super::front::tree::Obstacle;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What is to be rewritten, and for where.
pub(crate) struct Request<'a> {
    pub spec: &'a Arc<Spec>,
    pub problem: &'a Problem,
    pub device: &'a Device,
    /// The best config of the spec itself.
    pub own_best: &'a Config,
    /// Whether the terms of a floating-point sum may be added in another order.
    pub may_reorder: bool,
    /// What the device's compiler is known to define, or to leave undefined.
    pub driver_macros: &'a BTreeMap<String, Option<i64>>,
}

pub(crate) enum Refusal {
    /// The source asks for these macros. With them in the request, it may be rewritten.
    NeedsMacros(Vec<String>),
    InSource(Obstacle),
    InSpec(String),
}

/// An ordinary spec, whose baseline is the user's own launch of their own source.
pub(crate) struct Rewriting {
    /// It has the original's sizes, types and arguments in their order, and then its own scratch buffers.
    pub spec: Arc<Spec>,
    /// The original's best config, as a config of this spec.
    pub own_best: Config,
    /// Good first guesses for this kind of device, best first.
    pub starts: Vec<Config>,
    /// The rewrites that were left out, and why.
    pub notes: Vec<String>,
}

/// What one config does to the kernel.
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

pub(crate) fn rewrite(_: &Request) -> Result<Rewriting, Refusal> {
    Err(Refusal::InSpec("this build of cltune has no rewrites".into()))
}

impl Rewriting {
    /// `None` where the config runs the user's own source.
    pub fn changes(&self, _: &Config) -> Option<Changes> {
        None
    }
}

/// The kernel text for one plan of a rewritten spec.
pub(crate) fn tidy_source(plan: &crate::spec::plan::Plan) -> String {
    plan.source()
}
