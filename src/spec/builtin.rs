//! The files of `kernels/`, compiled into the binary. They are ordinary specs.

use super::Spec;
use super::source::Files;
use crate::error::Result;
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

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    FILES.iter().filter_map(|(name, _)| name.strip_suffix(".toml"))
}

pub(crate) fn spec(name: &str) -> Option<Result<Spec>> {
    let file = format!("{name}.toml");
    let text = Compiled.read(Path::new(&file)).ok()?;
    Some(Spec::from_files(&file, &text, &Compiled))
}
