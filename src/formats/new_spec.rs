//! Puts a drafted or converted spec on disk, with paths that lead from there to its source.

use crate::error::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path from the spec's folder to `name`, which is beside `file`. Links are followed first, as
/// they will be for `..`.
pub(crate) fn seen_from(spec: Option<&Path>, file: &Path, name: &str) -> Result<String> {
    let real = |folder: &Path| {
        let refuse = |error| format!("cannot use the folder {}: {error}", folder.display());
        folder.canonicalize().map_err(|error| ErrorKind::Argument.error(refuse(error)))
    };
    let (from, to) = (real(spec.map_or(Path::new("."), folder_of))?, real(folder_of(file))?);
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let path = up.chain(to.components().skip(shared)).collect::<PathBuf>().join(name);
    path.to_str()
        .filter(|path| !path.contains('\\'))
        .map(String::from)
        .ok_or_else(|| unspellable(&path))
}

pub(crate) fn unspellable(path: &Path) -> Error {
    ErrorKind::Argument.error(format!(
        "a spec cannot name {}: it needs a file whose path is UTF-8, with no backslash",
        path.display()
    ))
}

/// Writes every file or none, and only files that are new.
pub(crate) fn create_all<'a>(files: impl IntoIterator<Item = (&'a Path, &'a str)>) -> Result<()> {
    let mut created = Vec::new();
    for (path, text) in files {
        let file = File::create_new(path).inspect(|_| created.push(path));
        let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) else {
            continue;
        };
        created.iter().for_each(|path| drop(fs::remove_file(path)));
        return Err(ErrorKind::Argument.error(match error.kind() {
            io::ErrorKind::AlreadyExists => format!(
                "{} exists, so nothing was written; delete it, or name another place",
                path.display()
            ),
            _ => format!("cannot write {}: {error}", path.display()),
        }));
    }
    Ok(())
}
