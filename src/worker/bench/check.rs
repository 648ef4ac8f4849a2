//! A program's own check of what a config has left in the buffers.

use super::DeviceBench;
use crate::error::{ErrorKind, Result};
use crate::spec::Init;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::trial::bench::DataSet;
use crate::trial::{Failure, FailureKind};
use crate::worker::protocol::Request;
use std::io;
use tempfile::NamedTempFile;

/// Gives the bytes of the buffer at a place in the spec.
pub(crate) type Read<'a> = &'a mut dyn FnMut(usize) -> Result<Vec<u8>>;
/// Says whether the buffers are right. An error ends the sweep.
pub(crate) type Check<'a> = &'a dyn Fn(&Config, Read<'_>) -> Result<bool>;

impl DeviceBench<'_> {
    /// For a config that was just verified. The check knows only the data of the trials.
    pub(super) fn apply_check(&mut self, config: &Config) -> Result<Option<Failure>> {
        let check = self.check.as_ref().filter(|(_, problem)| self.has_trial_data(problem));
        let Some(&(check, _)) = check else { return Ok(None) };
        let is_right = check(config, &mut |buffer| self.read(buffer))?;
        // A check that was cut short has no verdict.
        self.workers.cancel.check()?;
        let name = self.spec.checked_by.as_deref().unwrap_or_default();
        Ok((!is_right)
            .then(|| FailureKind::Wrong.because(format!("`{name}` has rejected its outputs"))))
    }

    fn has_trial_data(&self, tuned: &Problem) -> bool {
        let inputs = self.spec.buffers.iter().filter(|it| it.role.is_input());
        let is_fixed = |init: &Init| matches!(init, Init::File(_) | Init::Zeros | Init::Expr(_));
        let is_never_drawn = inputs.flat_map(|it| it.init.each()).all(is_fixed);
        self.data.as_ref().is_some_and(|(problem, set)| {
            problem == tuned
                && set.scalars.is_empty()
                && (is_never_drawn || *set == DataSet::default())
        })
    }

    /// What the last run has left in a buffer.
    pub fn read(&mut self, buffer: usize) -> Result<Vec<u8>> {
        let failed = |why: io::Error| {
            ErrorKind::Argument.error(format!("cannot use a temporary file: {why}")).caused_by(why)
        };
        let file = NamedTempFile::new().map_err(failed)?;
        let read =
            self.ask_once::<()>(&Request::Read { buffer, file: file.path().into() })?.into_result();
        read.map_err(|why| {
            ErrorKind::Device.error(format!("cannot read a buffer: {}", why.detail))
        })?;
        std::fs::read(file.path()).map_err(failed)
    }
}
