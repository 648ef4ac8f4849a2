//! OpenCL C: reading a kernel, drafting a spec for it, and rewriting it.

pub(crate) mod draft;
pub(crate) mod front;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod proof;
pub(crate) mod rewrite;
pub(crate) mod signature;
pub(crate) mod usage;
