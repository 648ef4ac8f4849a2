//! Questions to a store: which kernels it knows, what would be served, and what was measured.

pub(crate) mod best;
mod filter;

pub(crate) use filter::{Filter, OneSweep};

use crate::error::Result;
use crate::spec::Spec;
use crate::spec::builtin::{self, BuiltIn};
use crate::store::Store;
use std::sync::Arc;

/// What each bare name means: the built-in kernels, then the others that have been swept.
pub(crate) fn kernels(store: &Store) -> Result<Vec<Arc<Spec>>> {
    let swept = store.spec_names()?;
    let others = swept.iter().map(String::as_str).filter(|name| BuiltIn::named(name).is_none());
    builtin::names().chain(others).map(|name| store.spec_named(name).map(Arc::new)).collect()
}
