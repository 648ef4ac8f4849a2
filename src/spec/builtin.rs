//! The files of `kernels/`, compiled into the binary. They are ordinary specs.

use super::Spec;
use super::config::Config;
use super::expr::Value;
use super::source::Files;
use crate::error::{ErrorKind, Result};
use crate::text::suggest;
use std::io;
use std::path::Path;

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
    "matmul_dots.h",
    "matmul_panels.h",
];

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BuiltIn {
    Copy,
    Axpy,
    Multiply,
    Sum,
    RatioUpdate,
    Matmul,
}

impl BuiltIn {
    pub const ALL: [BuiltIn; 6] =
        [Self::Copy, Self::Axpy, Self::Multiply, Self::Sum, Self::RatioUpdate, Self::Matmul];

    pub fn name(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Axpy => "axpy",
            Self::Multiply => "multiply",
            Self::Sum => "sum",
            Self::RatioUpdate => "ratio_update",
            Self::Matmul => "matmul",
        }
    }

    pub fn named(name: &str) -> Option<BuiltIn> {
        Self::ALL.into_iter().find(|kernel| kernel.name() == name)
    }

    /// The kernel that a spec is a version of, be it the present one or an earlier one. A user's
    /// kernel may have the same name, so the hash decides.
    pub fn of(spec: &Spec) -> Option<BuiltIn> {
        Self::named(&spec.name).filter(|kernel| kernel.hashes().contains(&spec.hash.as_str()))
    }

    /// The hash of each version, oldest first. A change to a kernel adds one and removes none,
    /// since this is how the winners that users tuned for an earlier version are found.
    pub fn hashes(self) -> &'static [&'static str] {
        match self {
            Self::Copy => &["aaeb1bd2ffcc290b1abd9e610b6101de"],
            Self::Axpy => &["3e33a8da94ef8191e35f2fcf242c9c14"],
            Self::Multiply => &["447b6179030398a1547c94429d69197f"],
            Self::Sum => &["b622ca7623727c9c1a0e8a6b886813c1"],
            Self::RatioUpdate => &["87ac6772ebffbef0d514972975756795"],
            Self::Matmul => {
                &["907cbb934fb3863ff191568e2f37f1ac", "d1994b0770677d00d09f59764422f911"]
            }
        }
    }

    /// What to change in a baseline whose groups are beyond this limit. The other kernels' baselines
    /// leave the groups to the driver.
    pub(super) fn baseline_changes(
        self,
        baseline: &Config,
        limit: u64,
    ) -> Vec<(&'static str, i64)> {
        let group = baseline.get("LOCAL").and_then(Value::as_int).unwrap_or(0);
        match self {
            _ if group.unsigned_abs() <= limit => Vec::new(),
            // A tree of one work-item never ends.
            Self::Sum if limit == 1 => vec![("LOCAL", 1), ("PER_ITEM", 256), ("PASSES", 2)],
            Self::Sum => vec![("LOCAL", 1 << limit.ilog2())],
            _ => Vec::new(),
        }
    }

    /// The present version.
    pub fn spec(self) -> Result<Spec> {
        let file = format!("{}.toml", self.name());
        let text = Compiled.read(Path::new(&file));
        let text = text.map_err(|error| ErrorKind::Spec.error(format!("{file}: {error}")))?;
        Spec::from_files(&file, &text, &Compiled)
    }
}

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    BuiltIn::ALL.into_iter().map(|kernel| -> &str { kernel.name() })
}

pub(crate) fn spec(name: &str) -> Option<Result<Spec>> {
    BuiltIn::named(name).map(BuiltIn::spec)
}

pub(crate) fn required(kernel: &str) -> Result<Spec> {
    spec(kernel).unwrap_or_else(|| {
        let hint = suggest::hint(kernel, names());
        Err(ErrorKind::NotFound.error(format!("no kernel `{kernel}` is built in; {hint}")))
    })
}

#[cfg(test)]
mod tests;
