//! The files of `tuning-profiles/`, compiled into the binary. They are ordinary profiles.

use super::Profile;
use crate::error::{ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::builtin::{names, spec};
use crate::text::suggest;
use std::sync::Arc;

macro_rules! profiles {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../tuning-profiles/", $name, ".json")))),*]
    };
}

const PROFILES: &[(&str, &str)] =
    profiles!["copy", "axpy", "multiply", "sum", "ratio_update", "matmul"];

/// The winners that come with cltune for this very version of a kernel.
pub(crate) fn shipped(spec: &Spec) -> Option<Profile> {
    let (_, json) = PROFILES.iter().find(|(name, _)| *name == spec.name)?;
    Profile::from_json(json).ok().filter(|profile| profile.own.spec.hash == spec.hash)
}

impl Profile {
    /// One of the built-in kernels, such as `"sum"`, with the winners that come with cltune.
    ///
    /// # Errors
    /// If there is no such kernel.
    pub fn built_in(kernel: &str) -> Result<Profile> {
        let unknown = || {
            ErrorKind::NotFound.error(format!(
                "no kernel `{kernel}` is built in; {}",
                suggest::hint(kernel, names())
            ))
        };
        Ok(Profile::new(Arc::new(spec(kernel).ok_or_else(unknown)??), Vec::new(), Vec::new())
            .with_shipped())
    }
}

#[cfg(test)]
mod tests;
