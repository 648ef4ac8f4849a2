//! A kernel's source: its files joined into one text, and the words in that text.
//!
//! Includes are resolved here because drivers cache stale headers, and because the text is
//! hashed and shipped. Conditionals are left to the compiler: they differ from config to config.

#[cfg(feature = "sqlite")]
mod code;
mod directives;
mod inline;
mod known;
mod lexer;
#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) mod lines;
mod raw_string;
mod search;
#[cfg(test)]
mod tests;
mod words;

use crate::text::file;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[cfg(feature = "sqlite")]
pub(crate) use code::code;
pub(crate) use inline::flatten;
pub(crate) use words::Words;

/// The most source that a spec may have, in one file or flattened.
const MAX_MIB: usize = 16;
const MAX_BYTES: usize = MAX_MIB << 20;

/// Where source files come from.
pub(crate) trait Files {
    /// `path` is relative to the spec's folder, or absolute. It has no `.`, and `..` only at its
    /// start. [`io::ErrorKind::NotFound`] lets the search for a header go on.
    fn read(&self, path: &Path) -> io::Result<String>;
}

/// The files on disk, seen from the spec's folder.
#[derive(Debug)]
pub(crate) struct Folder(pub PathBuf);

impl Files for Folder {
    fn read(&self, path: &Path) -> io::Result<String> {
        file::read(&self.0.join(path), MAX_BYTES as u64)
    }
}

/// Why a source could not be flattened.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct SourceError {
    /// The index of the root that led to the fault.
    pub root: usize,
    /// `None` when the root file itself could not be read.
    pub at: Option<Place>,
    pub message: String,
    pub hint: Option<String>,
}

/// A stretch of a source file.
#[derive(Debug)]
pub(crate) struct Place {
    pub file: String,
    /// The file's whole text.
    pub text: String,
    pub span: Range<usize>,
}
