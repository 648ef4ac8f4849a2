//! One problem on one device, found fit to sweep.

use super::inspect::{Inspection, inspect};
use super::tuning::Effort;
use crate::error::Result;
use crate::profile::coverage::Bounds;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::worker::memory;
use crate::worker::protocol::Attached;
use std::sync::Arc;

pub(crate) struct Job<'a> {
    pub spec: &'a Arc<Spec>,
    pub attached: &'a Attached,
    pub space: Space<'a>,
    pub(super) inspection: Inspection,
    /// Winners from elsewhere, of this spec or one like it. They are tried before anything else.
    pub(super) favourites: Vec<Config>,
    /// In a range: the sizes that its winner is wanted for.
    pub(super) reach: Option<Bounds>,
    /// It is one side of a comparison, which says all that there is to say of other versions.
    pub(super) is_compared: bool,
    /// In place of what the settings give.
    pub(super) effort: Option<Effort>,
}

impl<'a> Job<'a> {
    /// Fails if the problem does not fit the device, or the spec has no valid config for it.
    pub(super) fn new(
        spec: &'a Arc<Spec>,
        attached: &'a Attached,
        problem: &'a Problem,
    ) -> Result<Job<'a>> {
        let mut scope = Scope::new(spec, problem, Some(&attached.device))?;
        memory::require(&mut scope, &attached.device)?;
        let mut space = Space::new(scope)?;
        let inspection = inspect(&mut space)?;
        Ok(Job {
            spec,
            attached,
            inspection,
            space,
            favourites: Vec::new(),
            reach: None,
            is_compared: false,
            effort: None,
        })
    }

    /// Such jobs share a worker, and so their built programs.
    pub(super) fn shares_a_bench_with(&self, other: &Job<'_>) -> bool {
        Arc::ptr_eq(self.spec, other.spec) && self.attached.index == other.attached.index
    }
}
