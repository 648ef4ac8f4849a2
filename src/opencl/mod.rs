//! Every driver call: devices, building, and running a plan.
//!
//! It uses opencl3's plain functions and not its wrapper types, which panic when a release fails
//! and release handles that they did not retain.

pub(crate) mod cache;
pub(crate) mod devices;
#[cfg(feature = "tuner")]
pub(crate) mod discovery;
pub(crate) mod event;
pub(crate) mod handle;
mod image;
pub(crate) mod memory;
#[cfg(feature = "tuner")]
mod own;
pub(crate) mod program;
pub(crate) mod queue;
pub(crate) mod runner;
pub(crate) mod signature;
pub(crate) mod status;
