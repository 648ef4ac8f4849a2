//! A recording's folder. A new recording replaces what an earlier one wrote there, and nothing else.

use super::recording::{Recording, SpecFile};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::digest::Digest;
use crate::worker::os::private;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Where the interceptor writes.
const RAW: &str = ".launches";
/// Beside the store.
const STORED: &str = "recordings";

pub(super) struct Folder {
    pub path: PathBuf,
    pub earlier: Option<Recording>,
    _lock: File,
}

/// `cltune record` leaves its specs in view. `cltune tune` keeps them beside its store, with a folder for
/// each command and working folder.
pub(crate) fn default_folder(command: &[OsString], store: Option<&Path>) -> PathBuf {
    let program = command.first().and_then(|it| Path::new(it).file_name()).unwrap_or_default();
    let program = program.to_string_lossy();
    let Some(store) = store else { return format!("{program}.recording").into() };
    let mut digest = Digest::default();
    for word in command.iter().chain([&std::env::current_dir().unwrap_or_default().into()]) {
        digest.bytes(word.as_encoded_bytes());
    }
    store.with_file_name(STORED).join(format!("{program}-{:.8}", digest.hex()))
}

pub(crate) fn stored_folders(store: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(store.with_file_name(STORED)).into_iter().flatten().flatten();
    let mut folders = Vec::from_iter(entries.map(|it| it.path()).filter(|it| Recording::is_in(it)));
    folders.sort();
    folders
}

impl Folder {
    pub fn open(path: &Path) -> Result<Folder> {
        let earlier = Recording::is_in(path).then(|| Recording::read(path)).transpose()?;
        let is_in_use = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some());
        if is_in_use && earlier.is_none() && !path.join(RAW).is_dir() {
            return Err(unusable(path, "it holds other files; name a new folder"));
        }
        let lock = private::make_folder(path).and_then(|()| File::open(path));
        let lock = lock.map_err(|why| unusable(path, why))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(unusable(path, "another cltune is recording into it"));
        }
        let folder = Folder { path: path.into(), earlier, _lock: lock };
        let _ = fs::remove_dir_all(folder.raw());
        private::make_folder(&folder.raw()).map_err(|why| unusable(path, why))?;
        Ok(folder)
    }

    pub fn raw(&self) -> PathBuf {
        self.path.join(RAW)
    }

    /// A spec's own file, and the folder with its source and data.
    pub fn paths(&self, name: &str) -> [PathBuf; 2] {
        paths(&self.path, name)
    }

    /// A kernel's name, with a number if that is taken.
    pub fn free_name(&self, kernel: &str) -> String {
        let kernel = kernel.replace(|it| !crate::text::c::is_word(it), "_");
        let mut names =
            [kernel.clone()].into_iter().chain((2..).map(|number| format!("{kernel}-{number}")));
        names.find(|name| !self.paths(name).iter().any(|it| it.exists())).unwrap_or_default()
    }

    pub fn digest(&self, name: &str) -> Option<String> {
        digest(&self.path, name)
    }

    pub fn is_edited(&self, spec: &SpecFile) -> bool {
        is_edited(&self.path, spec)
    }

    pub fn remove(&self, name: &str) {
        let [spec, files] = self.paths(name);
        let _ = (fs::remove_file(spec), fs::remove_dir_all(files));
    }

    pub fn cannot_write(&self, why: io::Error) -> Error {
        unusable(&self.path, why)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // The second fails unless nothing was recorded.
        let _ = (fs::remove_dir_all(self.raw()), fs::remove_dir(&self.path));
    }
}

fn paths(folder: &Path, name: &str) -> [PathBuf; 2] {
    [format!("{name}.toml"), name.into()].map(|name| folder.join(name))
}

/// Of a spec's text and its source, and of the names and lengths of its data. `None` if it is gone.
fn digest(folder: &Path, name: &str) -> Option<String> {
    let ([spec, files], mut digest) = (paths(folder, name), Digest::default());
    let mut files = Vec::from_iter(fs::read_dir(files).ok()?.flatten().map(|it| it.path()));
    files.sort();
    for file in [spec].iter().chain(&files) {
        match file.extension().is_some_and(|ending| ending == "bin") {
            true => digest.text(file.file_name()?.display()).text(file.metadata().ok()?.len()),
            false => digest.bytes(&fs::read(file).ok()?),
        };
    }
    Some(digest.hex())
}

pub(super) fn is_edited(folder: &Path, spec: &SpecFile) -> bool {
    digest(folder, &spec.name).is_some_and(|digest| digest != spec.text)
}

fn unusable(path: &Path, why: impl std::fmt::Display) -> Error {
    ErrorKind::Argument.error(format!("cannot record into {}: {why}", path.display()))
}
