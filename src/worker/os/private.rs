//! Files and folders that only their owner may read.

use std::ffi::CString;
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

/// With those above it. One that exists is closed to others too.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// A reader finds the old content or the new, and never a part.
pub(crate) fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
    Ok(draft.persist(path).map(drop)?)
}

/// Makes a symbolic link, unless something has that name.
pub(crate) fn link(target: &Path, name: &Path) -> io::Result<()> {
    match std::os::unix::fs::symlink(target, name) {
        Err(why) if why.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        made => made,
    }
}

/// The bytes that the user may still write to this folder's disk.
pub(crate) fn free_bytes(folder: &Path) -> io::Result<u64> {
    let path = CString::new(folder.as_os_str().as_bytes())?;
    // SAFETY: all zeros is a valid `statvfs`, and the path is a C string.
    let disk = unsafe {
        let mut disk = std::mem::zeroed::<libc::statvfs>();
        if libc::statvfs(path.as_ptr(), &mut disk) != 0 {
            return Err(io::Error::last_os_error());
        }
        disk
    };
    Ok((u128::from(disk.f_bavail) * u128::from(disk.f_frsize)).try_into().unwrap_or(u64::MAX))
}
