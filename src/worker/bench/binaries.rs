//! The temporary folder in which builders leave their binaries.
//!
//! A sweep that is killed cannot remove its folder, so a later one does. It knows such a folder by
//! a file in it, which its sweep keeps locked for as long as it lives.

use crate::worker::os;
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::Path;
use tempfile::TempDir;

const PREFIX: &str = "cltune-binaries-";
const LOCK: &str = "in-use";

pub(super) struct BinariesFolder {
    /// Closed before the folder is removed, which NFS would refuse while a file in it is open.
    _lock: File,
    folder: TempDir,
}

impl BinariesFolder {
    pub fn new() -> io::Result<BinariesFolder> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        let draft = tempfile::NamedTempFile::new_in(&folder)?;
        // The file gets its name only once it is locked, so a folder in use never looks abandoned.
        let lock = match draft.as_file().try_lock() {
            Ok(()) => draft.persist(folder.path().join(LOCK))?,
            Err(_) => draft.into_file(),
        };
        Ok(BinariesFolder { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes this user's folders that no sweep is using. A failure only leaves one for the next sweep.
pub(super) fn remove_abandoned() {
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(is_abandoned) {
        let _ = fs::remove_dir_all(entry.path());
    }
}

fn is_abandoned(entry: &DirEntry) -> bool {
    let lock = || File::options().write(true).open(entry.path().join(LOCK));
    entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
        // This does not follow a link.
        && entry.metadata().is_ok_and(|found| found.is_dir() && os::is_own(&found))
        && lock().is_ok_and(|lock| lock.try_lock().is_ok())
}
