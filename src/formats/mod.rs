//! Files that other programs write or read.

pub(crate) mod draft;
pub(crate) mod header;
pub(crate) mod phrases;
pub(crate) mod recording;
pub(crate) mod report;
pub(crate) mod subject;
pub(crate) mod t1;
pub(crate) mod trials;
pub(crate) mod units;
