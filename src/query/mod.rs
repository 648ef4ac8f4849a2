//! Questions to a store: which kernels it knows, what would be served, and what was measured.

pub(crate) mod best;
mod filter;
pub(crate) mod history;

pub(crate) use filter::{Filter, OneSweep};

use crate::error::Result;
use crate::spec::Spec;
use crate::spec::builtin::BuiltIn;
use crate::store::Store;
use std::sync::Arc;

/// The built-in kernels, then the latest version of each of the user's own, whatever its name.
pub(crate) fn kernels(store: &Store) -> Result<Vec<Arc<Spec>>> {
    let own = store.spec_names()?.into_iter().filter_map(|name| match BuiltIn::named(&name) {
        Some(kernel) => store.namesake(kernel).transpose(),
        None => Some(store.spec_named(&name)),
    });
    BuiltIn::ALL.into_iter().map(BuiltIn::spec).chain(own).map(|spec| spec.map(Arc::new)).collect()
}
