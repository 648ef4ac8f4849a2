//! Files that other programs write or read.

pub(crate) mod header;
pub(crate) mod recording;
