//! Reads whatever a user names as a kernel: a spec's path, a T1 file's, or a bare name.

use super::t1::Translation;
use crate::error::{ErrorKind, Result};
use crate::spec::{Spec, builtin};
use crate::store::{self, Store};
use std::path::Path;
use std::sync::Arc;

pub(crate) struct Resolved {
    pub spec: Arc<Spec>,
    /// What the user should know of a spec that was made from another kind of file.
    pub notes: Vec<String>,
}

/// A path means that file as it is now. A bare name is a built-in kernel, else the version that was
/// swept last into `store`, or into the default store.
pub(crate) fn resolve(argument: &Path, store: Option<&Path>) -> Result<Resolved> {
    if is_t1(argument) {
        let Translation { spec, notes, .. } = Translation::of(argument)?;
        return Ok(Resolved { spec: spec?, notes });
    }
    Ok(Resolved { spec: Arc::new(native(argument, store)?), notes: Vec::new() })
}

pub(crate) fn is_t1(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn native(argument: &Path, store: Option<&Path>) -> Result<Spec> {
    let name = argument.to_string_lossy();
    if let Some(spec) = builtin::spec(&name) {
        return spec;
    }
    let extension = argument.extension().unwrap_or_default();
    if extension == "gz" {
        return Err(ErrorKind::Spec.error(format!(
            "{name} is compressed, so it is not a spec or a T1 file; `cltune replay` reads results"
        )));
    }
    if !extension.eq_ignore_ascii_case("toml") {
        let stored = Store::open_to_read(&store::path_or_default(store)?)
            .and_then(|store| store.spec_named(&name));
        if stored.is_ok() || !(argument.is_file() || name.contains('/')) {
            return stored;
        }
    }
    Spec::from_path(argument)
}
