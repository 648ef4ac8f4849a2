//! Plumbing for text: files, C tokens, and messages that point at a place.

pub(crate) mod c;
pub(crate) mod diagnostic;
pub(crate) mod duration;
pub(crate) mod file;
#[cfg(feature = "opencl")]
pub(crate) mod replace;
pub(crate) mod suggest;
#[cfg(feature = "tuner")]
pub(crate) mod toml;
