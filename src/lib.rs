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

#[cfg(feature = "capi")]
mod capi;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "tuner")]
mod formats;
mod model;
#[cfg(feature = "opencl")]
mod opencl;
#[cfg(feature = "sqlite")]
mod store;
#[cfg(feature = "tuner")]
mod tuner;

pub use model::config::Config;
pub use model::device::Device;
pub use model::element::ElementType;
pub use model::error::{Error, ErrorKind};
pub use model::expr::Value;
pub use model::lookup::{Accept, Choice, Match};
pub use model::plan::{Arg, Buffer, Launch, Plan, Role, Step};
pub use model::problem::Problem;
pub use model::profile::Profile;
pub use model::scalar::Scalar;
pub use model::winner::Evidence;
#[cfg(feature = "opencl")]
pub use opencl::loader::{Kernel, Loader, Run};
#[cfg(feature = "sqlite")]
pub use store::default_store;
