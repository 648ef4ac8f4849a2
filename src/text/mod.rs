//! Plumbing for text: files, C tokens, and messages that point at a place.

pub(crate) mod c;
pub(crate) mod diagnostic;
pub(crate) mod file;
pub(crate) mod suggest;
#[cfg(feature = "tuner")]
pub(crate) mod toml;
