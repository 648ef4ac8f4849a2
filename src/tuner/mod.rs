//! The sweep: space → search → plan → worker → outcome → race → store.

pub(crate) mod advice;
pub(crate) mod bench;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod calibration;
pub(crate) mod device_bench;
pub(crate) mod importance;
pub(crate) mod inspect;
pub(crate) mod interrupt;
pub(crate) mod memory;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod noise;
pub(crate) mod race;
pub(crate) mod recording;
pub(crate) mod replay;
pub(crate) mod search;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod simulated;
pub(crate) mod space;
pub(crate) mod spending;
pub(crate) mod stats;
pub(crate) mod sweep;
mod timer;
pub(crate) mod tune;
mod verify;
pub(crate) mod warm_start;
pub(crate) mod worker;

/// The one generator. Unlike `StdRng`, it gives the same numbers in every release of `rand`.
pub(crate) type Rng = rand::rngs::Xoshiro256PlusPlus;
