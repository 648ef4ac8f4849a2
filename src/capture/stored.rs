//! The recordings that `cltune tune` keeps beside a store. Their winners are in the store, and need none of them.

use super::folder::{is_edited, stored_folders};
use super::recording::{FILE, Recording};
use crate::error::{ErrorKind, Result};
use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

pub(crate) struct StoredRecording {
    recording: Recording,
    lock: Option<File>,
}

impl StoredRecording {
    /// Those that can be read, and whose folder `tune` has named. Any other is the user's own.
    pub fn all(store: &Path) -> Vec<StoredRecording> {
        let read = stored_folders(store).into_iter().filter_map(|it| Recording::read(&it).ok());
        let is_digest = |end: &str| end.len() == 8 && end.bytes().all(|it| it.is_ascii_hexdigit());
        read.map(|recording| StoredRecording { recording, lock: None })
            .filter(|it| it.name().rsplit_once('-').is_some_and(|(_, end)| is_digest(end)))
            .collect()
    }

    /// Its folder's, which is the program's and a hash.
    pub fn name(&self) -> String {
        self.recording.folder.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn is_named(&self, name: &str) -> bool {
        let own = self.name();
        let program = Path::new(name).file_name().unwrap_or_default();
        own == name || own.rsplit_once('-').is_some_and(|(own, _)| own == program)
    }

    pub fn command_line(&self) -> String {
        self.recording.command_line()
    }

    pub fn made_at(&self) -> SystemTime {
        let about = self.recording.folder.join(FILE).metadata();
        about.and_then(|it| it.modified()).unwrap_or_else(|_| SystemTime::now())
    }

    pub fn is_edited(&self) -> bool {
        self.recording.specs().any(|spec| is_edited(&self.recording.folder, spec))
    }

    pub fn bytes(&self) -> u64 {
        bytes_in(&self.recording.folder)
    }

    /// Keeps any other cltune from recording into it. It fails if one is doing so.
    pub fn lock(&mut self) -> bool {
        self.lock = File::open(&self.recording.folder).ok();
        !matches!(self.lock.as_ref().map(File::try_lock), Some(Err(fs::TryLockError::WouldBlock)))
    }

    pub fn remove(self) -> Result<()> {
        let folder = &self.recording.folder;
        fs::remove_dir_all(folder).map_err(|why| {
            ErrorKind::Store.error(format!("cannot remove {}: {why}", folder.display()))
        })
    }
}

fn bytes_in(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let bytes = |entry: fs::DirEntry| match entry.metadata() {
        Ok(about) if about.is_dir() => bytes_in(&entry.path()),
        about => about.map_or(0, |it| it.len()),
    };
    entries.map(bytes).sum()
}
