//! Tunes OpenCL kernels, and applies the winners, inside your own program.
//!
//! A [`Profile`] holds one kernel and its winners. [`Profile::lookup`] picks the config for a
//! device and a [`Problem`], and gives its [`Plan`] as plain data. With the `opencl` feature, a
//! `Loader` also builds that plan and enqueues it on your own context and queue. With the `tuner`
//! feature, a `Tuner` finds the winners. Nothing here prints or panics.
//!
//! | feature | adds |
//! | --- | --- |
//! | none | profiles, lookup and plans |
//! | `opencl` | `Loader`, `Kernel`, `Run` and `Device::from_handle` |
//! | `sqlite` | `Profile::from_store` and `default_store` |
//! | `capi` (default) | the loader for C and C++ |
//! | `tuner` | `Tuner` and `Spec`, with `opencl` and `sqlite` |
//! | `cli` (default) | the `cltune` command, with `tuner` |

// Each module uses only those above it. docs/architecture.md describes them, and tests/layout.rs
// holds the order. Only the command calls some parts of the engine, so those are unused without `cli`.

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

#[cfg(feature = "cli")]
mod prune;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod advice;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod report;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod cluster;

#[cfg(feature = "tuner")]
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod api;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod bindings;

#[cfg(all(doctest, feature = "tuner"))]
#[doc = include_str!("../docs/rust.md")]
struct Guide;

#[cfg(feature = "tuner")]
pub use api::{Element, Outputs, Progress, Spec, SpecBuilder, Sweep, Tuner};
pub use error::{Error, ErrorKind};
#[cfg(feature = "opencl")]
pub use loader::{Kernel, Loader, Run, handle};
pub use profile::Profile;
pub use profile::choice::{Accept, Choice, Match};
pub use profile::listing::Winner;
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
#[cfg(feature = "tuner")]
pub use {search::Strategy, spec::Rewrite, trial::FailureKind, trial::Trial, worker::Cancel};
