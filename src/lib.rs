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

// Each module uses only those above it. docs/architecture.md describes them, and tests/layout.rs
// holds the order. Only the command calls the engine, so parts of it are unused without `cli`.

mod error;

mod text;

#[cfg(feature = "tuner")]
#[allow(dead_code, unused_imports, reason = "the interceptor uses the rest")]
mod wire;

mod spec;

mod profile;

#[cfg(feature = "opencl")]
mod opencl;

#[cfg(feature = "opencl")]
mod loader;

#[cfg(feature = "tuner")]
mod trial;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod wording;

#[cfg(feature = "sqlite")]
#[cfg_attr(all(feature = "tuner", not(feature = "cli")), allow(dead_code, unused_imports))]
mod store;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod search;

#[cfg(feature = "tuner")]
mod race;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod worker;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
mod compiler;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod sweep;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod capture;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod query;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod formats;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod advice;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod report;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod cluster;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use error::{Error, ErrorKind};
#[cfg(feature = "opencl")]
pub use loader::{Kernel, Loader, Run};
pub use profile::Profile;
pub use profile::choice::{Accept, Choice, Match};
pub use profile::winner::Evidence;
pub use spec::config::Config;
pub use spec::device::Device;
pub use spec::element::ElementType;
pub use spec::expr::Value;
pub use spec::image::{Image, Sampler};
pub use spec::plan::{Arg, Buffer, Composite, Launch, Plan, Role, Step};
pub use spec::problem::Problem;
pub use spec::scalar::Scalar;
#[cfg(feature = "sqlite")]
pub use store::default_store;
