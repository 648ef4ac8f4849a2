//! Drafts a spec from a kernel's source. `docs/init.md` gives the rules.
//!
//! The front end reads the source, each kernel is traced with symbols for values, a spec is
//! guessed from the trace, and that is written as TOML. Nothing here runs a kernel. Whoever does
//! can ask a draft that fails for other guesses.

mod advice;
mod alternatives;
mod build;
mod guess;
pub(crate) mod layout;
mod poly;
mod program;
mod source;
pub(crate) mod spelling;
pub(crate) mod structs;
#[cfg(test)]
mod tests;
mod trace;
mod write;

pub(crate) use alternatives::{Fault, Guesses, Trial};
pub(crate) use build::Build;
pub(crate) use source::Source;
pub(crate) use write::Paths;

use crate::error::{ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::source::Files;
use crate::text::toml::Line;
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

/// A spec, but for the paths of its source.
#[derive(Default)]
pub(crate) struct Draft {
    pub kernel: String,
    /// What must be put right before a sweep can be trusted.
    pub edits: Vec<String>,
    /// Why a sweep will try less than one might expect, and what only a trial has shown.
    pub notes: Vec<String>,
    /// Whether the spec lets a sweep rewrite the kernel.
    pub rewrites: bool,
    /// Why no sweep should start before someone has seen the draft.
    pub gaps: Vec<String>,
    /// Sizes at which a run takes next to no time.
    pub small_sizes: BTreeMap<String, u64>,
    unsettled: alternatives::Unsettled,
    options: Vec<String>,
    constraints: Vec<Line>,
    sizes: Vec<Line>,
    types: Vec<Line>,
    structs: Vec<Line>,
    parameters: Vec<Line>,
    baseline: Vec<Line>,
    derived: Vec<Line>,
    defines: Vec<Line>,
    args: Vec<Line>,
    launch: Vec<Line>,
}

/// A source that includes nothing.
struct OneFile<'a>(&'a str);

impl Files for OneFile<'_> {
    fn read(&self, _: &Path) -> io::Result<String> {
        Ok(self.0.into())
    }
}

impl Source {
    /// Fails for a kernel that no spec can describe.
    pub fn draft(&self, kernel: &str, guesses: &Guesses) -> Result<Draft> {
        let is_same = guesses.standard.is_none() && guesses.macros.is_empty();
        let other = (!is_same)
            .then(|| Source::read(self.text.clone(), &self.given, self.driver.clone(), guesses));
        let other = other.transpose()?;
        let checked = guess::draft(other.as_ref().unwrap_or(self), kernel, guesses)
            .and_then(|draft| self.spec(&draft).map(|_| draft).map_err(|error| error.to_string()));
        checked.map_err(|why| ErrorKind::Spec.error(format!("`{kernel}` has no spec: {why}")))
    }

    /// A draft as a spec that needs no file.
    pub fn spec(&self, draft: &Draft) -> Result<Spec> {
        let paths = Paths { sources: vec!["source".into()], include_dirs: Vec::new() };
        Spec::from_files("the draft", &draft.to_toml(&paths), &OneFile(&self.text))
    }
}
