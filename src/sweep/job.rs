//! One problem on one device, found fit to sweep.

use super::inspect::{Inspection, inspect};
use crate::error::Result;
use crate::search::space::Space;
use crate::spec::Spec;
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
        Ok(Job { spec, attached, inspection: inspect(&mut space)?, space })
    }

    /// Such jobs share a worker, and so their built programs.
    pub(super) fn shares_a_bench_with(&self, other: &Job<'_>) -> bool {
        Arc::ptr_eq(self.spec, other.spec) && self.attached.index == other.attached.index
    }
}
