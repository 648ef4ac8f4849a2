//! A rewritten winner, built beside the user's own source and given the same arguments.

use super::Loader;
use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::opencl::runner::Runner;
use crate::profile::choice::{BaselineReason, Choice, Replacement};
use crate::spec::plan::{Buffer, Plan, Role};
use crate::spec::scalar::Scalar;

pub(super) struct RewrittenRunner {
    pub replacement: Replacement,
    /// `None` once it has been refused, which the replacement's objection then says.
    runner: Option<Runner>,
}

impl RewrittenRunner {
    /// `None` if the choice has no rewritten winner.
    pub fn new(loader: &Loader, choice: &Choice) -> Option<RewrittenRunner> {
        let replacement = choice.replacement()?.clone();
        let plan = replacement.choice.plan();
        let built = match unbound_buffer(plan, choice.plan()) {
            Some(buffer) => Err(BaselineReason::OtherBuffer(buffer.name().into())),
            None => loader.runner(plan).map_err(|why| BaselineReason::Refused(why.to_string())),
        };
        let objection = built.as_ref().err().cloned();
        Some(RewrittenRunner {
            replacement: Replacement { objection, ..replacement },
            runner: built.ok(),
        })
    }

    /// `None` while there is an objection to it.
    pub fn runner(&self) -> Option<&Runner> {
        self.runner.as_ref().filter(|_| self.replacement.objection.is_none())
    }

    pub fn set_buffer(&mut self, name: &str, memory: &Memory) -> Result<()> {
        let Some(runner) = &mut self.runner else { return Ok(()) };
        let index = runner.plan().buffers().iter().position(|buffer| buffer.name() == name);
        index.map_or(Ok(()), |index| Ok(runner.set_buffer(index, memory.share()?)?))
    }

    pub fn set_scalar(&mut self, name: &str, value: Scalar) -> Result<()> {
        self.runner.iter_mut().try_for_each(|runner| Ok(runner.set_scalar(name, value)?))
    }

    /// What speaks against it with the present arguments.
    pub fn set_objection(&mut self, objection: Option<BaselineReason>) {
        if self.runner.is_some() {
            self.replacement.objection = objection;
        }
    }

    /// For good.
    pub fn give_up(&mut self, why: BaselineReason) {
        (self.runner, self.replacement.objection) = (None, Some(why));
    }
}

/// A buffer of the application's that is not checked when one is bound for `own`.
fn unbound_buffer<'a>(rewritten: &'a Plan, own: &Plan) -> Option<&'a Buffer> {
    rewritten.buffers().iter().find(|buffer| {
        let holds_it = |own: &Buffer| {
            (own.name(), own.role(), own.image()) == (buffer.name(), buffer.role(), buffer.image())
                && own.bytes() >= buffer.bytes()
        };
        buffer.role() != Role::Scratch && !own.buffers().iter().any(holds_it)
    })
}
