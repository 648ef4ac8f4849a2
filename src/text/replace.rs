//! Writes a file so that a reader, or a failure, finds the old content or the new and never a part.
//! A file that is replaced keeps its mode.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub(crate) fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or(path.into());
    if target.exists() && !target.is_file() {
        // A device or a pipe must be written to, and not replaced.
        return fs::write(target, content);
    }
    let folder = target.parent().unwrap_or(Path::new("."));
    let builder = tempfile::Builder::new();
    let mut draft = match target.metadata() {
        Ok(old) => {
            let private = builder.tempfile_in(folder)?;
            // Some file systems have no modes, and refuse this.
            let _ = private.as_file().set_permissions(old.permissions());
            private
        }
        // With `create_new`, the draft has the mode of any new file, and not a temporary file's 0600.
        Err(_) => builder.make_in(folder, |draft| File::create_new(draft))?,
    };
    draft.write_all(content)?;
    Ok(draft.persist(target).map(drop)?)
}
