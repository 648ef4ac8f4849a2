//! The files of `kernels/` and `tuning-profiles/`, compiled into the binary. They are ordinary
//! specs and profiles.

use super::error::{ErrorKind, Result};
use super::profile::Profile;
use super::source::Files;
use super::spec::Spec;
use super::suggest;
use std::io;
use std::path::Path;
use std::sync::Arc;

macro_rules! kernel_files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../kernels/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = kernel_files![
    "vector.h",
    "map.h",
    "copy.toml",
    "copy.cl",
    "axpy.toml",
    "axpy.cl",
    "multiply.toml",
    "multiply.cl",
    "sum.toml",
    "sum.cl",
    "ratio_update.toml",
    "ratio_update.cl",
    "matmul.toml",
    "matmul.cl",
    "matmul_tiles.h",
    "matmul_panels.h",
];

macro_rules! profiles {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../tuning-profiles/", $name, ".json")))),*]
    };
}

const PROFILES: &[(&str, &str)] =
    profiles!["copy", "axpy", "multiply", "sum", "ratio_update", "matmul"];

struct Compiled;

impl Files for Compiled {
    fn read(&self, path: &Path) -> io::Result<String> {
        let found = FILES
            .iter()
            .find(|(name, _)| Path::new(name) == path)
            .ok_or(io::ErrorKind::NotFound)?;
        // A checkout with CRLF line ends must give the same hash.
        Ok(found.1.replace("\r\n", "\n"))
    }
}

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    FILES.iter().filter_map(|(name, _)| name.strip_suffix(".toml"))
}

pub(crate) fn spec(name: &str) -> Option<Result<Spec>> {
    let file = format!("{name}.toml");
    let text = Compiled.read(Path::new(&file)).ok()?;
    Some(Spec::from_files(&file, &text, &Compiled))
}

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
mod tests {
    use super::*;

    #[test]
    fn every_built_in_kernel_ships_winners_for_its_present_source() {
        for name in names() {
            let shipped = shipped(&spec(name).unwrap().unwrap());
            let shipped = shipped.unwrap_or_else(|| {
                panic!("tuning-profiles/{name}.json is stale; run scripts/make-profiles")
            });
            assert!(!shipped.own.winners.is_empty());
            for winner in &shipped.own.winners {
                let choice = Profile::built_in(name)
                    .unwrap()
                    .lookup(shipped.device_of(winner).unwrap(), &winner.problem)
                    .unwrap();
                assert_eq!(
                    (choice.kind(), choice.config(), choice.is_shipped()),
                    (crate::Match::Exact, &winner.config, true)
                );
            }
        }
    }
}
