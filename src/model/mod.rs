//! Everything that needs no driver and no database: specs, plans, devices, profiles and lookup.

pub(crate) mod builtin;
pub(crate) mod ceilings;
pub(crate) mod config;
pub(crate) mod device;
pub(crate) mod diagnostic;
pub(crate) mod digest;
pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod expr;
pub(crate) mod lookup;
pub(crate) mod macros;
pub(crate) mod plan;
pub(crate) mod problem;
pub(crate) mod profile;
pub(crate) mod scalar;
pub(crate) mod scope;
pub(crate) mod shard;
pub(crate) mod source;
pub(crate) mod spec;
pub(crate) mod suggest;
pub(crate) mod text;
pub(crate) mod trial;
pub(crate) mod winner;
