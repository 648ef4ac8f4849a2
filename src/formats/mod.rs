//! Files for other programs to read.

pub(crate) mod header;
