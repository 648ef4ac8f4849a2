//! Files that other programs write or read.

pub(crate) mod header;
pub(crate) mod recording;
pub(crate) mod subject;
pub(crate) mod t1;
pub(crate) mod trials;
