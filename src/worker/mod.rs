//! Worker processes, which make every driver call of a sweep, so that a crash or a hang costs one
//! trial and never the store.
//!
//! `bench` and `process` run in the sweep's process, and `serve`, `verify` and `timer` in a
//! worker's. `protocol` is what they say to each other.

pub(crate) mod bench;
mod cancel;
pub(crate) mod lock;
pub(crate) mod memory;
pub(crate) mod os;
mod process;
pub(crate) mod protocol;
mod serve;
pub(crate) mod timer;
pub(crate) mod verify;

pub use cancel::Cancel;
pub(crate) use process::Workers;
