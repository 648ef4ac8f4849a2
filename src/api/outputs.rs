//! What a program's own check gets to see.

use super::data::{buffer_named, require_type};
use super::element::Element;
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::plan::Role;
use crate::spec::problem::Problem;
use crate::worker::bench::check::Read;

/// The buffers, as one run of a config has left them.
pub struct Outputs<'a> {
    pub(super) spec: &'a Spec,
    pub(super) problem: &'a Problem,
    pub(super) config: &'a Config,
    pub(super) read: Read<'a>,
}

impl Outputs<'_> {
    /// The config that has run. That of a rewritten kernel has further parameters.
    pub fn config(&self) -> &Config {
        self.config
    }

    /// Copies an output or an input from the device. One with `any_order` comes sorted, and one with a
    /// `total` has that in its first place.
    ///
    /// # Errors
    /// If there is no such buffer, it holds another type, or the device has failed.
    pub fn read<T: Element>(&mut self, name: &str) -> Result<Vec<T>> {
        require_type(self.spec, self.problem, buffer_named(self.spec, name)?.1, T::TYPE)?;
        Ok(T::from_bytes(&self.bytes(name)?))
    }

    pub(crate) fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        (self.read)(buffer_named(self.spec, name)?.0)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let own = self.spec.buffers.iter().filter(|it| it.role != Role::Scratch);
        own.map(|it| it.name.to_string()).collect()
    }

    /// That of its numbers.
    pub(crate) fn type_name(&self, name: &str) -> Result<&'static str> {
        Ok(self.spec.element(buffer_named(self.spec, name)?.1.element, self.problem).name())
    }
}
