//! The stages of a sweep.

#[cfg(any(test, feature = "internals"))]
pub(crate) mod calibration;
pub(crate) mod inspect;
pub(crate) mod run;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod simulated;
pub(crate) mod spending;
pub(crate) mod tuning;
pub(crate) mod warm_start;
