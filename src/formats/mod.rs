//! Files that other programs write or read.

pub(crate) mod header;
pub(crate) mod new_spec;
pub(crate) mod overwrite;
pub(crate) mod recording;
pub(crate) mod source;
pub(crate) mod source_file;
pub(crate) mod spec_file;
pub(crate) mod subject;
pub(crate) mod t1;
pub(crate) mod trials;

/// What a kernel's results can be written as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Profile,
    Header,
    Source,
    T4,
    KernelTuner,
    Csv,
}
