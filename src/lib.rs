//! Applies the winners that `cltune sweep` found, inside your own program.
//!
//! A [`Profile`] holds one kernel and its winners. [`Profile::lookup`] picks the config for a
//! device and a [`Problem`], and gives its [`Plan`] as plain data. With the `opencl` feature, a
//! `Loader` also builds that plan and enqueues it on your own context and queue. Nothing here
//! tunes, prints or panics.
//!
//! | feature | adds |
//! | --- | --- |
//! | none | profiles, lookup and plans |
//! | `opencl` | `Loader`, `Kernel`, `Run` and `Device::from_handle` |
//! | `sqlite` | `Profile::from_store` and `default_store` |
//! | `capi` (default) | the loader for C and C++ |
//! | `cli` (default) | the `cltune` command, with `opencl` and `sqlite` |

// The smaller builds leave out the tuner, and with it the only readers of some of the model.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "tuner")]
mod advice;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "tuner")]
mod cluster;
#[cfg(feature = "tuner")]
mod compiler;
mod error;
#[cfg(feature = "tuner")]
mod formats;
#[cfg(feature = "opencl")]
mod loader;
#[cfg(feature = "opencl")]
mod opencl;
mod profile;
#[cfg(feature = "tuner")]
mod race;
#[cfg(feature = "tuner")]
mod report;
#[cfg(feature = "tuner")]
mod search;
mod spec;
#[cfg(feature = "sqlite")]
mod store;
#[cfg(feature = "tuner")]
mod sweep;
mod text;
#[cfg(feature = "tuner")]
mod trial;
#[cfg(feature = "tuner")]
mod wording;
#[cfg(feature = "tuner")]
mod worker;

pub use error::{Error, ErrorKind};
#[cfg(feature = "opencl")]
pub use loader::{Kernel, Loader, Run};
pub use profile::Profile;
pub use profile::lookup::{Accept, Choice, Match};
pub use profile::winner::Evidence;
pub use spec::config::Config;
pub use spec::device::Device;
pub use spec::element::ElementType;
pub use spec::expr::Value;
pub use spec::plan::{Arg, Buffer, Launch, Plan, Role, Step};
pub use spec::problem::Problem;
pub use spec::scalar::Scalar;
#[cfg(feature = "sqlite")]
pub use store::default_store;
