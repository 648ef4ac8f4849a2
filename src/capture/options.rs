//! What to record, and how its progress is told.

use crate::worker::os::program::Ended;
use std::ffi::OsString;
use std::path::PathBuf;

pub(crate) struct RecordOptions<'a> {
    pub command: &'a [OsString],
    pub folder: PathBuf,
    pub most_bytes: u64,
    pub has_output_on_stderr: bool,
    pub reorders_sums: bool,
    /// Whether a launch that the folder has a spec for keeps that, so that its sweep goes on.
    pub keeps_specs: bool,
}

pub(crate) enum Step<'a> {
    /// Until now, signals went to the program.
    Ended(&'a Ended),
    Reproducing(&'a str),
}
