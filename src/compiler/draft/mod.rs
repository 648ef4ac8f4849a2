//! Drafts a spec from a kernel's source. `docs/init.md` gives the rules.
//!
//! The front end reads the source, each kernel is traced with symbols for values, a spec is
//! guessed from the trace, and that is written as TOML.

mod guess;
mod layout;
mod poly;
mod program;
#[cfg(test)]
mod tests;
mod trace;
mod write;

use crate::error::{ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::source::{Files, Words, flatten};
use crate::text::diagnostic::Diagnostic;
use crate::text::toml::Line;
use program::Program;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

/// A file of kernels.
pub(crate) struct Source {
    text: String,
    program: Program,
    /// Every word of the text, none of which a new macro may take.
    words: BTreeSet<String>,
    /// The macros that some function uses and nothing defines.
    undefined: BTreeSet<String>,
}

/// A spec, but for the path of its source.
#[derive(Default)]
pub(crate) struct Draft {
    pub kernel: String,
    /// What must be put right before a sweep can be trusted.
    pub edits: Vec<String>,
    /// Why a sweep will try less than one might expect.
    pub notes: Vec<String>,
    /// Whether the spec lets a sweep rewrite the kernel.
    pub rewrites: bool,
    /// Why no sweep should start before someone has seen the draft.
    pub gaps: Vec<String>,
    constraints: Vec<Line>,
    sizes: Vec<Line>,
    types: Vec<Line>,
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
    pub fn read(files: &dyn Files, file: &str) -> Result<Source> {
        let text = flatten(files, &[file.into()], &[]).map_err(|error| match error.at {
            Some(place) => {
                Diagnostic { span: place.span, message: error.message, hint: error.hint }
                    .show(&place.file, &place.text)
            }
            None => ErrorKind::Spec.error(error.message),
        })?;
        let program = Program::read(&text, None)
            .map_err(|why| ErrorKind::Spec.error(format!("cannot read {file}: {why}")))?;
        let undefined = program.undefined();
        let words = Words::of(&text).iter().map(String::from).collect();
        Ok(Source { text, program, words, undefined })
    }

    /// The names of the kernels that a build with no options has, in the source's order.
    pub fn kernels(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let kernels = self.program.unit.functions.iter().filter(|function| function.is_kernel);
        kernels.map(|kernel| kernel.name.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// Fails for a kernel that no spec can describe.
    pub fn draft(&self, kernel: &str) -> Result<Draft> {
        let checked = guess::draft(self, kernel).and_then(|draft| {
            let read =
                Spec::from_files("the draft", &draft.to_toml("source"), &OneFile(&self.text));
            read.map(|_| draft).map_err(|error| error.to_string())
        });
        checked.map_err(|why| ErrorKind::Spec.error(format!("`{kernel}` has no spec: {why}")))
    }
}
